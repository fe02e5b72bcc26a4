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

func addMode(in *inbox.Intake, profiles *profile.Set) {
	in.AddCommand(inbox.Command{Name: "mode", Order: 60, Handle: func(_ context.Context, t *inbox.Turn) error {
		if name := strings.ToLower(strings.TrimSpace(t.Text)); name != "" {
			return setMode(t, profiles, name)
		}
		showModes(t, profiles)
		return nil
	}})
	in.AddAction("mode", func(_ context.Context, t *inbox.Turn) error { return setMode(t, profiles, t.Choice.Arg) })
}

func describeMode(key string, mode approvals.Mode) locales.Text {
	return locales.New(key).With("Mode", string(mode)).Nest("Meaning", locales.New("mode."+string(mode)))
}

func showModes(t *inbox.Turn, profiles *profile.Set) {
	p, _ := profiles.Find(t.Settings.Profile)
	current := cmp.Or(approvals.Mode(t.Settings.Mode), approvals.Auto).AtMost(approvals.Mode(p.Mode))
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
}

func setMode(t *inbox.Turn, profiles *profile.Set, name string) error {
	if t.From.Role != chat.Owner {
		return locales.New("intake.owners_only")
	}
	mode, err := approvals.ParseMode(name)
	if err != nil {
		return locales.New("mode.unknown").Code("Mode", chat.Clip(name, 40))
	}
	if p, _ := profiles.Find(t.Settings.Profile); mode.AtMost(approvals.Mode(p.Mode)) != mode {
		return locales.New("profile.holds_mode").Code("Profile", p.Name).With("Mode", p.Mode)
	}
	t.Change(func(c *store.Chat) { c.Mode = string(mode) })
	t.Show(describeMode("mode.set", mode).Markdown(t.Language()))
	return nil
}
