package commands

import (
	"strings"

	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

type profileMenu struct{ profiles *profile.Set }

func (m profileMenu) show(t *inbox.Turn) error {
	current, err := m.profiles.Find(t.Settings.Profile)
	heading := locales.New("profile.current")
	if err != nil {
		heading = locales.New("profile.gone")
	}
	lines := []string{heading.Code("Profile", current.Name).Markdown(t.Language()) + "\n"}
	var rows [][]store.Option
	switch all := m.profiles.All(); {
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
	return nil
}

func (m profileMenu) set(t *inbox.Turn, name string) error {
	name = strings.ToLower(name)
	if t.From.Role != chat.Owner {
		return errOwnersOnly
	}
	p, err := m.profiles.Find(name)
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
	t.Show(locales.New("profile.set").Code("Profile", p.Name).With("Mode", string(modeUnder(t, p))).Markdown(t.Language()))
	return nil
}
