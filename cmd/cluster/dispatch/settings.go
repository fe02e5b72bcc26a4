package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"remora/app/config"
)

// Role is a part of the bot that a process runs.
type Role string

// The roles.
const (
	Front  Role = "front"  // takes the platforms' events
	Worker Role = "worker" // runs conversations, delivery and schedules
	Media  Role = "media"  // runs the media tools
)

// Settings are one process's.
type Settings struct {
	Roles []Role
	// Address, Namespace, APIKey and TLS say how to reach Temporal.
	Address, Namespace, APIKey string
	TLS                        bool
	// Slots and MediaSlots are how many conversations a worker advances at once.
	Slots, MediaSlots int
	// Drain is how long steps in flight get to finish at shutdown.
	Drain time.Duration
}

// LoadSettings reads the environment.
func LoadSettings() (s Settings, err error) {
	s.Address = cmp.Or(config.Get("TEMPORAL_ADDRESS"), "127.0.0.1:7233")
	s.Namespace, s.APIKey = cmp.Or(config.Get("TEMPORAL_NAMESPACE"), "default"), config.Get("TEMPORAL_API_KEY")
	var errs [6]error
	var seconds int
	s.Roles, errs[0] = parseRoles(config.List("REMORA_ROLES"))
	s.TLS, errs[1] = config.Switch("TEMPORAL_TLS", s.APIKey != "")
	s.Slots, errs[2] = config.Number("REMORA_SLOTS", 64)
	s.MediaSlots, errs[3] = config.Number("REMORA_MEDIA_SLOTS", max(2, runtime.GOMAXPROCS(0)))
	seconds, errs[4] = config.Number("REMORA_DRAIN_SECONDS", 20)
	s.Drain = time.Duration(seconds) * time.Second
	if strings.Contains(s.Address, "://") {
		errs[5] = errors.New("TEMPORAL_ADDRESS is HOST:PORT, with no scheme; for TLS, set TEMPORAL_TLS=on")
	}
	return s, errors.Join(errs[:]...)
}

func parseRoles(names []string) ([]Role, error) {
	all := []Role{Front, Worker, Media}
	if len(names) == 0 {
		return all, nil
	}
	var roles []Role
	for _, name := range names {
		role := Role(strings.ToLower(name))
		if !slices.Contains(all, role) {
			return nil, fmt.Errorf("REMORA_ROLES: %q is not front, worker or media", name)
		}
		roles = append(roles, role)
	}
	return roles, nil
}

// Has reports whether the process has a role.
func (s Settings) Has(role Role) bool { return slices.Contains(s.Roles, role) }
