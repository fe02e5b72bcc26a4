package commands

import (
	"cmp"
	"context"
	"strings"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

func addProfile(in *inbox.Intake, profiles *profile.Set) {
	in.AddCommand(inbox.Command{Name: "profile", Order: 75, Handle: func(_ context.Context, t *inbox.Turn) error {
		if name := strings.ToLower(strings.TrimSpace(t.Text)); name != "" {
			return setProfile(t, profiles, name)
		}
		showProfiles(t, profiles)
		return nil
	}})
	in.AddAction("profile", func(_ context.Context, t *inbox.Turn) error { return setProfile(t, profiles, t.Choice.Arg) })
}

func showProfiles(t *inbox.Turn, profiles *profile.Set) {
	current, err := profiles.Find(t.Settings.Profile)
	heading := locales.New("profile.current")
	if err != nil {
		heading = locales.New("profile.gone")
	}
	lines := []string{heading.Code("Profile", current.Name).Markdown(t.Language()) + "\n"}
	var rows [][]store.Option
	switch all := profiles.All(); {
	case t.From.Role != chat.Owner:
		lines = append(lines, chat.Escape(current.Description))
	case len(all) == 1 && err == nil:
		lines = append(lines, locales.New("profile.only_default").Markdown(t.Language()))
	default:
		for i, p := range all {
			lines = append(lines, strings.TrimSuffix("- **"+chat.Escape(p.Name)+"**: "+chat.Escape(p.Description), ": "))
			if i%2 == 0 {
				rows = append(rows, nil)
			}
			rows[i/2] = append(rows[i/2], choice(p.Name, "profile", p.Name, p.Name == current.Name))
		}
	}
	t.Show(strings.TrimSpace(strings.Join(lines, "\n")), rows...)
}

func setProfile(t *inbox.Turn, profiles *profile.Set, name string) error {
	if t.From.Role != chat.Owner {
		return locales.New("intake.owners_only")
	}
	p, err := profiles.Find(name)
	if err != nil {
		return locales.New("profile.unknown").Code("Profile", chat.Clip(name, 40))
	}
	// The chat's own mode is left alone, so that it holds again once a stricter profile is gone.
	t.Change(func(c *store.Chat) {
		c.Profile = p.Name
		if p.Name == profile.Default {
			c.Profile = ""
		}
		if p.Model != "" {
			c.Model = ""
		}
	})
	mode := cmp.Or(approvals.Mode(t.Settings.Mode), approvals.Auto).AtMost(approvals.Mode(p.Mode))
	t.Show(locales.New("profile.set").Code("Profile", p.Name).With("Mode", string(mode)).Markdown(t.Language()))
	return nil
}
