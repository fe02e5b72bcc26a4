package commands

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

// chooser handles a command that sets one thing, and its buttons. With no value typed or pressed, it shows the choices.
func chooser(show func(*inbox.Turn) error, may func(*inbox.Turn) bool, set func(t *inbox.Turn, value string) error) inbox.Handler {
	return func(_ context.Context, t *inbox.Turn) error {
		switch typed := strings.TrimSpace(t.Text); {
		case t.Choice == nil && typed == "":
			return show(t)
		case !may(t):
			return errOwnersOnly
		case t.Choice != nil:
			return set(t, t.Choice.Arg)
		default:
			return set(t, typed)
		}
	}
}

// choice is one of several buttons that set the same thing. Not every app shows styles, so the present one is ticked too.
func choice(label, action, arg string, present bool) store.Option {
	option := store.Option{Label: label, Choice: store.Choice{Action: action, Arg: arg}}
	if present {
		option.Label, option.Style = "✓ "+label, chat.Positive
	}
	return option
}

// modeUnder is the chat's mode, as far as a profile allows it.
func modeUnder(t *inbox.Turn, p profile.Profile) approvals.Mode {
	return cmp.Or(approvals.Mode(t.Settings.Mode), approvals.Auto).AtMost(approvals.Mode(p.Mode))
}

func describeMode(key string, mode approvals.Mode) locales.Text {
	return locales.New(key).With("Mode", string(mode)).Nest("Meaning", locales.New("mode."+string(mode)))
}

func (b bot) showModes(t *inbox.Turn) error {
	p, _ := b.profiles.Find(t.Settings.Profile)
	current := modeUnder(t, p)
	lines := []string{locales.New("mode.current").With("Mode", string(current)).Markdown(t.Language()) + "\n"}
	var row []store.Option
	for _, mode := range approvals.Modes() {
		lines = append(lines, "- "+describeMode("mode.line", mode).Markdown(t.Language()))
		row = append(row, choice(string(mode), "mode", string(mode), mode == current))
	}
	var rows [][]store.Option
	if isOwner(t) {
		rows = append(rows, row)
	}
	t.Show(strings.Join(lines, "\n"), rows...)
	return nil
}

func (b bot) setMode(t *inbox.Turn, name string) error {
	name = strings.ToLower(name)
	mode, err := approvals.ParseMode(name)
	if err != nil {
		return locales.New("mode.unknown").Code("Mode", chat.Clip(name, 40))
	}
	if p, _ := b.profiles.Find(t.Settings.Profile); mode.AtMost(approvals.Mode(p.Mode)) != mode {
		return locales.New("profile.holds_mode").Code("Profile", p.Name).With("Mode", p.Mode)
	}
	t.Change(func(c *store.Chat) { c.Mode = string(mode) })
	t.Show(describeMode("mode.set", mode).Markdown(t.Language()))
	return nil
}

// showModels offers the router's models, and then its Others.
func (b bot) showModels(t *inbox.Turn) error {
	if len(b.router.Order) == 0 {
		return locales.New("model.not_set")
	}
	current := cmp.Or(t.Settings.Model, b.usualModel(t))
	var rows [][]store.Option
	names := slices.Concat(b.router.Order, b.router.Others, []string{b.usualModel(t), current})
	for i, name := range names {
		if slices.Index(names, name) == i && isOwner(t) {
			rows = append(rows, []store.Option{choice(chat.Clip(name, 60), "model", name, name == current)})
		}
	}
	t.Say(locales.New("model.current").Code("Model", current), rows...)
	return nil
}

// usualModel is the model of a chat that has chosen none.
func (b bot) usualModel(t *inbox.Turn) string {
	p, _ := b.profiles.Find(t.Settings.Profile)
	return cmp.Or(p.Model, b.router.Order[0])
}

var modelName = regexp.MustCompile(`^(\w+)/\w[\w.:/@+-]{0,150}$`)

func (b bot) setModel(t *inbox.Turn, name string) error {
	match := modelName.FindStringSubmatch(name)
	switch {
	case len(b.router.Order) == 0:
		return locales.New("model.not_set")
	case slices.Contains(b.router.Order, name):
	case match == nil || b.router.Providers[match[1]] == nil || strings.Contains(name, ".."):
		providers := strings.Join(slices.Sorted(maps.Keys(b.router.Providers)), ", ")
		return locales.New("model.unknown").Code("Model", chat.Clip(name, 60)).With("Providers", providers)
	}
	t.Change(func(c *store.Chat) {
		// A chat on the default follows it when the operator changes it.
		c.Model = name
		if name == b.usualModel(t) {
			c.Model = ""
		}
	})
	// A request that waits for the old model need wait no longer.
	t.Then(func(tx *store.Tx) {
		for _, row := range store.Conversations.All(tx) {
			if run := row.Value.Run; run != nil && run.Outage != nil {
				tx.Wake(store.KindAdvance, string(row.Key), time.Now())
			}
		}
	})
	t.Show(locales.New("model.set").Code("Model", name).Markdown(t.Language()))
	return nil
}

func (b bot) showProfiles(t *inbox.Turn) error {
	current, err := b.profiles.Find(t.Settings.Profile)
	heading := locales.New("profile.current")
	if err != nil {
		heading = locales.New("profile.gone")
	}
	lines := []string{heading.Code("Profile", current.Name).Markdown(t.Language()) + "\n"}
	var options []store.Option
	switch all := b.profiles.All(); {
	case !isOwner(t):
		lines = append(lines, chat.Escape(current.Description))
	case len(all) == 1 && err == nil:
		lines = append(lines, locales.New("profile.only_default").Markdown(t.Language()))
	default:
		for _, p := range all {
			lines = append(lines, strings.TrimSuffix("- **"+chat.Escape(p.Name)+"**: "+chat.Escape(p.Description), ": "))
			options = append(options, choice(p.Name, "profile", p.Name, p.Name == current.Name))
		}
	}
	t.Show(strings.TrimSpace(strings.Join(lines, "\n")), slices.Collect(slices.Chunk(options, 2))...)
	return nil
}

func (b bot) setProfile(t *inbox.Turn, name string) error {
	name = strings.ToLower(name)
	p, err := b.profiles.Find(name)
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

func languageName(code string) string { return locales.New("language.own_name").Plain(code) }

func askLanguage(t *inbox.Turn) error { return showLanguages(t, locales.New("language.choose")) }

func showLanguages(t *inbox.Turn, heading locales.Text) error {
	var options []store.Option
	for _, code := range locales.Languages() {
		options = append(options, choice(languageName(code), "language", code, code == locales.Match(t.Language())))
	}
	t.Show(heading.Markdown(t.Language()), slices.Collect(slices.Chunk(options, 3))...)
	return nil
}

// setLanguage takes a code such as "es-MX", or a language's name in itself.
func setLanguage(t *inbox.Turn, written string) error {
	base, _, _ := strings.Cut(strings.ReplaceAll(written, "_", "-"), "-")
	for _, code := range locales.Languages() {
		if strings.EqualFold(base, code) || strings.EqualFold(written, languageName(code)) {
			t.Change(func(c *store.Chat) { c.Language = code })
			t.Show(locales.New("language.set").Markdown(code))
			return nil
		}
	}
	return showLanguages(t, locales.New("language.unknown").Code("Language", chat.Clip(written, 40)))
}
