package commands

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/runtime/model"
	"remora/store"
)

type modelMenu struct {
	router   *model.Router
	profiles *profile.Set
}

// Model returns /model, which offers the router's models and then its Others.
func Model(router *model.Router, profiles *profile.Set) inbox.Handlers {
	m := modelMenu{router, profiles}
	handle := chooser(m.show, m.set)
	return inbox.Handlers{Commands: []inbox.Command{{Name: "model", Order: 70, Handle: handle}}, Actions: map[string]inbox.Handler{"model": handle}}
}

func (m modelMenu) show(t *inbox.Turn) error {
	if len(m.router.Order) == 0 {
		return locales.New("model.not_set")
	}
	current := cmp.Or(t.Settings.Model, m.usual(t))
	var rows [][]store.Option
	names := slices.Concat(m.router.Order, m.router.Others, []string{m.usual(t), current})
	for i, name := range names {
		if slices.Index(names, name) < i || t.From.Role != chat.Owner {
			continue
		}
		rows = append(rows, []store.Option{choice(chat.Clip(name, 60), "model", name, name == current)})
	}
	t.Say(locales.New("model.current").Code("Model", current), rows...)
	return nil
}

// usual is the model of a chat that has chosen none.
func (m modelMenu) usual(t *inbox.Turn) string {
	p, _ := m.profiles.Find(t.Settings.Profile)
	return cmp.Or(p.Model, m.router.Order[0])
}

var modelName = regexp.MustCompile(`^(\w+)/\w[\w.:/@+-]{0,150}$`)

func (m modelMenu) set(t *inbox.Turn, name string) error {
	match := modelName.FindStringSubmatch(name)
	switch {
	case t.From.Role != chat.Owner:
		return errOwnersOnly
	case len(m.router.Order) == 0:
		return locales.New("model.not_set")
	case slices.Contains(m.router.Order, name):
	case match == nil || m.router.Providers[match[1]] == nil || strings.Contains(name, ".."):
		providers := strings.Join(slices.Sorted(maps.Keys(m.router.Providers)), ", ")
		return locales.New("model.unknown").Code("Model", chat.Clip(name, 60)).With("Providers", providers)
	}
	t.Change(func(c *store.Chat) {
		// A chat on the default follows it when the operator changes it.
		c.Model = name
		if name == m.usual(t) {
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
