package dispatch_test

import (
	"flag"
	"strings"
	"testing"

	"remora/cmd/cluster/dispatch"
	"remora/internal/setting"
	"remora/test/kit/process"
)

var servers = flag.Bool("servers", false, "run the tests that start PostgreSQL and Temporal")

func TestMain(m *testing.M) { process.Main(m) }

func needServers(t *testing.T) {
	t.Helper()
	if !*servers {
		t.Skip("`make test-cluster` runs it")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSettings(t *testing.T) {
	t.Setenv("REMORA_ROLES", " Front, media ")
	t.Setenv("TEMPORAL_API_KEY", "a-key")
	if s, err := dispatch.ReadSettings(setting.Environment()); err != nil || !s.Has(dispatch.Front) || !s.Has(dispatch.Media) || s.Has(dispatch.Worker) || !s.TLS {
		t.Errorf("got %+v, %v", s, err)
	}
	for name, bad := range map[string]string{"REMORA_ROLES": "workers", "REMORA_SLOTS": "0", "TEMPORAL_ADDRESS": "http://temporal:7233"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, bad)
			if _, err := dispatch.ReadSettings(setting.Environment()); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("got %v", err)
			}
		})
	}
}
