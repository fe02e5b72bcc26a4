package commands

import (
	"cmp"
	"strings"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

type modeMenu struct{ profiles *profile.Set }

// modeUnder is the chat's mode, as far as a profile allows it.
func modeUnder(t *inbox.Turn, p profile.Profile) approvals.Mode {
	return cmp.Or(approvals.Mode(t.Settings.Mode), approvals.Auto).AtMost(approvals.Mode(p.Mode))
}

func describeMode(key string, mode approvals.Mode) locales.Text {
	return locales.New(key).With("Mode", string(mode)).Nest("Meaning", locales.New("mode."+string(mode)))
}

func (m modeMenu) show(t *inbox.Turn) error {
	p, _ := m.profiles.Find(t.Settings.Profile)
	current := modeUnder(t, p)
	lines := []string{locales.New("mode.current").With("Mode", string(current)).Markdown(t.Language()) + "\n"}
	var row []store.Option
	for _, mode := range approvals.Modes() {
		lines = append(lines, "- "+describeMode("mode.line", mode).Markdown(t.Language()))
		row = append(row, choice(string(mode), "mode", string(mode), mode == current))
	}
	var rows [][]store.Option
	if t.From.Role == chat.Owner {
		rows = append(rows, row)
	}
	t.Show(strings.Join(lines, "\n"), rows...)
	return nil
}

func (m modeMenu) set(t *inbox.Turn, name string) error {
	name = strings.ToLower(name)
	if t.From.Role != chat.Owner {
		return errOwnersOnly
	}
	mode, err := approvals.ParseMode(name)
	if err != nil {
		return locales.New("mode.unknown").Code("Mode", chat.Clip(name, 40))
	}
	if p, _ := m.profiles.Find(t.Settings.Profile); mode.AtMost(approvals.Mode(p.Mode)) != mode {
		return locales.New("profile.holds_mode").Code("Profile", p.Name).With("Mode", p.Mode)
	}
	t.Change(func(c *store.Chat) { c.Mode = string(mode) })
	t.Show(describeMode("mode.set", mode).Markdown(t.Language()))
	return nil
}
