package slack

import (
	"encoding/json"
	"testing"
	"time"

	"remora/test/kit/samples"
)

func TestPacingKeepsWithinSlacksTiers(t *testing.T) {
	var tiers map[string]string
	if err := json.Unmarshal(samples.Read(t, "services/slack/rate_limit_tiers.json"), &tiers); err != nil {
		t.Fatal(err)
	}
	// The list lacks this one, whose tier is assumed.
	tiers["agents.sessions.setStatus"] = "Tier3"
	allowed := map[string]int{"Tier2": 20, "Tier3": 50, "Tier4": 100}
	for method := range perMinute {
		if _, rate := limit(method, ""); rate.Burst+int(time.Minute/rate.Every) > allowed[tiers[method]] {
			t.Errorf("%s is of %q, and paced at %+v", method, tiers[method], rate)
		}
	}
}
