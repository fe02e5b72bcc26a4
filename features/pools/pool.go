// Package pools lets profiles share a folder and a message board, by role.
package pools

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/store"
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

// Pool is one section of the configuration.
type Pool struct {
	Description string   `toml:"description"`
	Chats       []string `toml:"chats"`
	Leads       []string `toml:"lead"`
	Members     []string `toml:"member"`
	Observers   []string `toml:"observer"`
}

// Roles maps each of the pool's profiles to its role.
func (p Pool) Roles() map[string]Role {
	roles := map[string]Role{}
	for role, names := range [...][]string{Observer: p.Observers, Member: p.Members, Lead: p.Leads} {
		for _, name := range names {
			roles[name] = Role(role)
		}
	}
	return roles
}

// Check names the first fault in a pool's definition.
func (p Pool) Check(name string, profiles *profile.Set) error {
	if err := profile.CheckName(name); err != nil {
		return err
	}
	all := slices.Concat(p.Leads, p.Members, p.Observers)
	if len(all) == 0 {
		return errors.New("list at least one profile under lead, member or observer")
	}
	for i, listed := range all {
		if _, err := profiles.Find(cmp.Or(listed, `""`)); err != nil {
			return err
		}
		if slices.Index(all, listed) < i {
			return fmt.Errorf("the profile %q is listed twice", listed)
		}
	}
	return nil
}

// Set is the service that holds the operator's pools.
type Set struct {
	Store *store.Store
	Pools map[string]Pool
	// Data is the data folder.
	Data string
	// Quota bounds each pool's folder, in bytes, unless it is zero.
	Quota int64
}

// Seat is a run's place in a pool.
type Seat struct {
	Pool
	Name, Profile string
	Role          Role
	// Folder keeps to what the role may write, and to the run's own deny rules.
	Folder *workspace.Workspace

	store *store.Store
}

// Seats returns a run's places, by the pool's name.
func Seats(env *tools.Env) (seats []Seat) {
	set := tools.Service[*Set](env.Services)
	for _, name := range slices.Sorted(maps.Keys(set.Pools)) {
		seat := Seat{Pool: set.Pools[name], Name: name, Profile: env.Profile.Name, store: set.Store}
		seat.Role = seat.roleOf(env)
		if seat.Role == none || !env.ListedIn(seat.Chats) || env.Run.Starter.Role == chat.Guest {
			continue
		}
		rules := env.Workspace.Denials()
		rules.Write = []string{}
		for _, dir := range seat.Writable() {
			rules.Write = append(rules.Write, "./"+dir)
		}
		dir := filepath.Join(set.Data, "pools", name)
		seat.Folder = workspace.NewPool(filepath.Join(dir, "files"), filepath.Join(dir, "private"), set.Quota).Within(rules)
		seats = append(seats, seat)
	}
	return seats
}

// Writable lists where in the folder the role may write.
func (s Seat) Writable() []string {
	return [...][]string{Member: {"shared", s.Profile}, Lead: {"."}}[s.Role]
}

// roleOf keeps an observer, or a profile outside the pool, from gaining rights by handing work to one that has them.
func (p Pool) roleOf(env *tools.Env) Role {
	roles := p.Roles()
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
func Find(env *tools.Env, name string) (Seat, error) {
	seats := Seats(env)
	var names []string
	for _, seat := range seats {
		if seat.Name == name || name == "" && len(seats) == 1 {
			return seat, nil
		}
		names = append(names, seat.Name)
	}
	if len(seats) == 0 {
		return Seat{}, fmt.Errorf("the profile %q is in no pool in this chat; the operator lists a pool's profiles and chats under [pools] in remora.toml", env.Profile.Name)
	}
	return Seat{}, fmt.Errorf("%q is not one of your pools: %s", name, strings.Join(names, ", "))
}
