package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"strings"

	"remora/internal/chat"
	"remora/store"
)

const (
	actsAPage = 50
	// mostSearched bounds one request's work. The next page searches on.
	mostSearched = 5000
)

// place orders the calls of all chats, and marks where a page ended.
type place struct {
	at   int64
	seq  uint64
	chat chat.ID
}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.at, other.at), cmp.Compare(p.chat, other.chat), cmp.Compare(p.seq, other.seq))
}

func (p place) String() string { return fmt.Sprintf("%d %d %s", p.at, p.seq, p.chat) }

type actView struct {
	store.ActivityEntry
	Chat     chat.ID `json:"chat"`
	Summary  string  `json:"summary"`
	Approver string  `json:"approver,omitempty"`
	place    place
}

type chatView struct {
	ID       chat.ID `json:"id"`
	Platform string  `json:"platform"`
	Title    string  `json:"title"`
}

type activityPage struct {
	Acts  []actView  `json:"acts"`
	Chats []chatView `json:"chats"`
	// Next, if there is more, is the next page's "before".
	Next string `json:"next,omitempty"`
}

func readAct(tx *store.Tx, seq uint64) (actView, bool) {
	act, found := store.Activity.Get(tx, "", seq)
	return actView{ActivityEntry: act, Chat: tx.Chat(), place: place{act.At.UnixNano(), seq, tx.Chat()}}, found
}

// listActivity merges the chats' logs, newest first. It takes "chat", "search" and "before".
func (c *Console) listActivity(r *http.Request) (activityPage, error) {
	var before *place
	if text := r.FormValue("before"); text != "" {
		before = &place{}
		if _, err := fmt.Sscan(text, &before.at, &before.seq, &before.chat); err != nil {
			return activityPage{}, errMalformed
		}
	}
	chats, heads, err := c.newestActs(r.Context(), chat.ID(r.FormValue("chat")), before)
	page := activityPage{Acts: []actView{}, Chats: chats}
	search := strings.ToLower(strings.TrimSpace(r.FormValue("search")))
	order := func(a, b actView) int { return a.place.compare(b.place) }
	slices.SortFunc(heads, order)
	for seen := 0; err == nil && len(heads) > 0 && len(page.Acts) < actsAPage && seen < mostSearched; seen++ {
		act := heads[len(heads)-1]
		heads, page.Next = heads[:len(heads)-1], act.place.String()
		if strings.Contains(strings.ToLower(strings.Join([]string{act.Tool, act.By.Name, act.Args, act.Result}, "\n")), search) {
			page.Acts = append(page.Acts, act)
		}
		err = c.options.Store.View(r.Context(), act.Chat, func(tx *store.Tx) error {
			if older, found := readAct(tx, act.place.seq-1); found {
				i, _ := slices.BinarySearchFunc(heads, older, order)
				heads = slices.Insert(heads, i, older)
			}
			return nil
		})
	}
	if len(heads) == 0 {
		page.Next = ""
	}
	return page, cmp.Or(err, c.describeActs(r, page.Acts))
}

// newestActs returns the chats that have made calls, and the newest call before a place in each, or in only one.
func (c *Console) newestActs(ctx context.Context, only chat.ID, before *place) (chats []chatView, heads []actView, err error) {
	ids, err := c.options.Store.Chats(ctx)
	for i := 0; err == nil && i < len(ids); i++ {
		err = c.options.Store.View(ctx, ids[i], func(tx *store.Tx) error {
			seq := store.Activity.Last(tx, "")
			latest, found := readAct(tx, seq)
			if !found {
				return nil
			}
			settings := store.Settings.Get(tx)
			if !settings.Group {
				settings.Title = latest.By.Name
			}
			chats = append(chats, chatView{ids[i], settings.Home.Platform, cmp.Or(settings.Title, string(ids[i]))})
			if only != "" && only != ids[i] {
				return nil
			}
			if before != nil && latest.place.compare(*before) >= 0 {
				seq = uint64(sort.Search(int(seq), func(n int) bool {
					act, found := readAct(tx, uint64(n+1))
					return found && act.place.compare(*before) >= 0
				}))
			}
			if head, found := readAct(tx, seq); found {
				heads = append(heads, head)
			}
			return nil
		})
	}
	return chats, heads, err
}

// describeActs fills in what is only for showing.
func (c *Console) describeActs(r *http.Request, acts []actView) error {
	owner := c.user(r)
	return c.options.Store.View(r.Context(), store.Global, func(tx *store.Tx) error {
		for i := range acts {
			act := &acts[i]
			mask := c.options.Secrets.For(act.Chat)
			act.Args, act.Result = mask.JSON(act.Args), mask.Text(act.Result)
			act.Summary, act.Args, act.Result = chat.Summarize(act.Args), chat.Reveal(act.Args), chat.Reveal(act.Result)
			person, _ := store.People.Get(tx, act.ApprovedBy)
			known := map[chat.UserID]string{Owner: owner.Name, act.By.ID: act.By.Name}
			if act.ApprovedBy != "" {
				act.Approver = cmp.Or(known[act.ApprovedBy], person.Name, string(act.ApprovedBy))
			}
		}
		return nil
	})
}
