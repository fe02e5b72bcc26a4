package adapters_test

import (
	"testing"

	"remora/adapters/slack"

	"remora/adapters"
	"remora/adapters/telegram"
)

func TestAPersonsIDIsCheckedByItsPlatform(t *testing.T) {
	all := []adapters.Platform{telegram.Platform(), slack.Platform()}
	for _, id := range []string{"telegram:1", "telegram:*", "slack:U2", "slack:*"} {
		check(t, adapters.CheckPerson(all, id))
	}
	for _, id := range []string{"@ana", "telegram", "telegram:", "telegram:U2", "telegram:-5", "slack:u2", "slack:U2:x", "console:owner"} {
		want := `"` + id + `" is not a person's id such as telegram:123 or slack:U456; the bot tells a stranger theirs`
		if err := adapters.CheckPerson(all, id); err == nil || err.Error() != want {
			t.Errorf("%s gave %v", id, err)
		}
	}
}
