package billing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const daysShown = 30

// Handlers returns /usage, and the buttons that raise a cap and continue a request.
func (a *Accounts) Handlers() inbox.Handlers {
	return inbox.Handlers{
		Commands: []inbox.Command{{Name: "usage", Order: 140, Handle: a.showUsage}},
		Actions:  map[string]inbox.Handler{raiseAction: a.raiseCap, continueAction: continueRequest},
	}
}

type totals struct {
	today, month transcript.Usage
	people       map[string]transcript.Usage // over the month
}

func (a *Accounts) total(ctx context.Context, chats ...chat.ID) (totals, error) {
	sum := totals{people: map[string]transcript.Usage{}}
	for _, id := range chats {
		err := a.Store.Read(ctx, id, func(tx *store.Tx) {
			for _, row := range store.Spending.All(tx) {
				sum.add(row.Value)
			}
		})
		if err != nil {
			return sum, err
		}
	}
	return sum, nil
}

func (t *totals) add(spent store.Spent) {
	age := today().Sub(spent.Day)
	if age >= daysShown*store.Day || spent.Usage.Empty() {
		return
	}
	if age == 0 {
		t.today.Add(spent.Usage)
	}
	t.month.Add(spent.Usage)
	name := cmp.Or(spent.Name, string(spent.Person))
	theirs := t.people[name]
	theirs.Add(spent.Usage)
	t.people[name] = theirs
}

func (a *Accounts) showUsage(ctx context.Context, t *inbox.Turn) error {
	here, err := a.total(ctx, t.Chat)
	if err != nil {
		return err
	}
	blocks := []string{here.markdown(locales.New("money.this_chat"), t.Language())}
	// Other chats' figures are for an owner's eyes only.
	if t.From.Role == chat.Owner && !t.Settings.Group {
		chats, err := a.Store.Chats(ctx)
		if err != nil {
			return err
		}
		all, err := a.total(ctx, chats...)
		if err != nil {
			return err
		}
		if all.month != here.month {
			blocks = append(blocks, all.markdown(locales.New("money.all_chats"), t.Language()))
		}
	}
	t.Show(strings.Join(blocks, "\n\n"))
	return nil
}

const peopleShown = 10

func (t totals) markdown(heading locales.Text, lang string) string {
	lines := []string{
		heading.Markdown(lang) + "\n",
		"- " + locales.New("money.today").Nest("Usage", describe(t.today)).Markdown(lang),
		"- " + locales.New("money.month").Nest("Usage", describe(t.month)).Markdown(lang),
	}
	names := slices.SortedFunc(maps.Keys(t.people), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.people[b].Dollars, t.people[a].Dollars), cmp.Compare(t.people[b].Tokens(), t.people[a].Tokens()), cmp.Compare(a, b))
	})
	for i := 0; len(names) > 1 && i < min(len(names), peopleShown); i++ {
		lines = append(lines, "  - "+chat.Escape(names[i])+": "+describe(t.people[names[i]]).Markdown(lang))
	}
	return strings.Join(lines, "\n")
}

func describe(usage transcript.Usage) locales.Text {
	text := locales.New("money.priced")
	switch {
	case usage.Assumed > 0:
		text = locales.New("spending.assumed")
	case usage.Unpriced == 0:
	case usage.Dollars == 0:
		text = locales.New("money.unpriced")
	default:
		text = locales.New("money.part_priced")
	}
	dollars := fmt.Sprintf("$%.2f", usage.Dollars)
	if usage.Dollars > 0 && usage.Dollars < 1 {
		dollars = fmt.Sprintf("$%.4f", usage.Dollars)
	}
	return text.With("Input", humanize.Comma(usage.Input)).With("Output", humanize.Comma(usage.Output)).With("Cost", dollars)
}
