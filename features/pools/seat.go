package pools

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/tools"
)

// Role is what a profile may do in a pool. A higher one may do more.
type Role int

// The roles.
const (
	none Role = iota
	Observer
	Member
	Lead
)

func (r Role) String() string { return [...]string{"none", "observer", "member", "lead"}[r] }

// roles maps each of the pool's profiles to its role.
func (p Pool) roles() map[string]Role {
	roles := map[string]Role{}
	for role, names := range [...][]string{Observer: p.Observers, Member: p.Members, Lead: p.Leads} {
		for _, name := range names {
			roles[name] = Role(role)
		}
	}
	return roles
}

// Seat is a run's place in a pool.
type Seat struct {
	Pool
	Name, Profile string
	Role          Role
}

// seats returns a run's places, in order of the pool's name.
func (s *Set) seats(env *tools.Env) (seats []Seat) {
	for _, name := range slices.Sorted(maps.Keys(s.pools)) {
		pool := s.pools[name]
		if role := pool.roleOf(env); role != none && env.ListedIn(pool.Chats) && env.Run.Starter.Role != chat.Guest {
			seats = append(seats, Seat{Pool: pool, Name: name, Profile: env.Profile.Name, Role: role})
		}
	}
	return seats
}

// Names lists the pools that a run is in.
func (s *Set) Names(env *tools.Env) (names []string) {
	for _, seat := range s.seats(env) {
		names = append(names, seat.Name)
	}
	return names
}

// Folder opens a pool's folder for a run, which keeps to what its role may write and to its own deny rules.
func (s *Set) Folder(env *tools.Env, name string) (*workspace.Workspace, error) {
	seat, err := s.Find(env, name)
	if err != nil {
		return nil, err
	}
	rules := env.Workspace.Denials()
	rules.Write = []string{}
	for _, dir := range seat.writable() {
		rules.Write = append(rules.Write, "./"+dir)
	}
	dir := filepath.Join(s.data, "pools", seat.Name)
	return workspace.NewPool(filepath.Join(dir, "files"), filepath.Join(dir, "private"), s.quota).Within(rules), nil
}

// writable lists where in the folder the role may write.
func (s Seat) writable() []string {
	return [...][]string{Member: {"shared", s.Profile}, Lead: {"."}}[s.Role]
}

// roleOf returns the lowest role of a run's profile and those that started it, so that nobody gains rights by handing work on.
func (p Pool) roleOf(env *tools.Env) Role {
	roles := p.roles()
	role := roles[env.Profile.Name]
	for _, name := range env.Run.Terms.Within {
		role = min(role, roles[name])
	}
	// The operator may choose any profile, whatever the chat's is.
	if above, listed := roles[cmp.Or(env.Settings.Profile, profile.Default)]; listed || env.Run.Starter.ID.Platform() != "cli" {
		role = min(role, above)
	}
	return role
}

// Find returns a run's place in a pool, which needs no name if there is only one.
func (s *Set) Find(env *tools.Env, name string) (Seat, error) {
	seats := s.seats(env)
	for _, seat := range seats {
		if seat.Name == name || name == "" && len(seats) == 1 {
			return seat, nil
		}
	}
	if len(seats) == 0 {
		return Seat{}, fmt.Errorf("the profile %q is in no pool in this chat; the operator lists a pool's profiles and chats under [pools] in remora.toml", env.Profile.Name)
	}
	return Seat{}, fmt.Errorf("%q is not one of your pools: %s", name, strings.Join(s.Names(env), ", "))
}
