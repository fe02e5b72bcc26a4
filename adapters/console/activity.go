package console

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"sort"
	"strings"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/internal/transcript"
	"remora/store"
)

const (
	callsAPage = 50
	// mostSearched bounds one request's work. The next page searches on.
	mostSearched = 5000
)

// activityView serves the Activity tab: every chat's tool calls, with secrets masked.
type activityView struct {
	*server
	vault *secrets.Vault
}

// position orders the calls of all chats, and marks where a page ended.
type position struct {
	at   int64
	seq  uint64
	chat chat.ID
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.at, other.at), cmp.Compare(p.chat, other.chat), cmp.Compare(p.seq, other.seq))
}

func (p position) String() string { return fmt.Sprintf("%d %d %s", p.at, p.seq, p.chat) }

type callView struct {
	store.ActivityEntry
	Chat     chat.ID `json:"chat"`
	Summary  string  `json:"summary"`
	Approver string  `json:"approver,omitempty"`
	position position
}

type chatView struct {
	ID       chat.ID `json:"id"`
	Platform string  `json:"platform"`
	Title    string  `json:"title"`
}

type activityPage struct {
	Acts  []callView `json:"acts"`
	Chats []chatView `json:"chats"`
	// Next, if there is more, is the next page's "before".
	Next string `json:"next,omitempty"`
}

func readCall(tx *store.Tx, seq uint64) (callView, bool) {
	act, found := store.Activity.Get(tx, "", seq)
	return callView{ActivityEntry: act, Chat: tx.Chat(), position: position{act.At.UnixNano(), seq, tx.Chat()}}, found
}

// list merges the chats' logs, newest first. It takes "chat", "search" and "before".
func (v activityView) list(r *http.Request) (activityPage, error) {
	before := position{at: math.MaxInt64}
	if text := r.FormValue("before"); text != "" {
		if _, err := fmt.Sscan(text, &before.at, &before.seq, &before.chat); err != nil {
			return activityPage{}, errMalformed
		}
	}
	chats, heads, err := v.newestCalls(r.Context(), chat.ID(r.FormValue("chat")), before)
	page := activityPage{Acts: []callView{}, Chats: chats}
	search := strings.ToLower(strings.TrimSpace(r.FormValue("search")))
	order := func(a, b callView) int { return a.position.compare(b.position) }
	slices.SortFunc(heads, order)
	for seen := 0; err == nil && len(heads) > 0 && len(page.Acts) < callsAPage && seen < mostSearched; seen++ {
		act := heads[len(heads)-1]
		heads = heads[:len(heads)-1]
		page.Next = act.position.String()
		if strings.Contains(strings.ToLower(strings.Join([]string{act.Tool, act.By.Name, act.Args, act.Result}, "\n")), search) {
			page.Acts = append(page.Acts, act)
		}
		err = v.store.Read(r.Context(), act.Chat, func(tx *store.Tx) {
			if older, found := readCall(tx, act.position.seq-1); found {
				i, _ := slices.BinarySearchFunc(heads, older, order)
				heads = slices.Insert(heads, i, older)
			}
		})
	}
	if len(heads) == 0 {
		page.Next = ""
	}
	return page, cmp.Or(err, v.describe(r, page.Acts))
}

// newestCalls returns the chats that have made calls, and the newest call before a position in each, or in only one.
func (v activityView) newestCalls(ctx context.Context, only chat.ID, before position) (chats []chatView, heads []callView, err error) {
	ids, err := v.store.Chats(ctx)
	for i := 0; err == nil && i < len(ids); i++ {
		err = v.store.Read(ctx, ids[i], func(tx *store.Tx) {
			seq := store.Activity.Last(tx, "")
			latest, found := readCall(tx, seq)
			if !found {
				return
			}
			settings := store.Settings.Get(tx)
			if !settings.Group {
				settings.Title = latest.By.Name
			}
			chats = append(chats, chatView{ids[i], settings.Home.Platform, cmp.Or(settings.Title, string(ids[i]))})
			if only != "" && only != ids[i] {
				return
			}
			if latest.position.compare(before) >= 0 {
				seq = uint64(sort.Search(int(seq), func(n int) bool {
					act, found := readCall(tx, uint64(n+1))
					return found && act.position.compare(before) >= 0
				}))
			}
			if head, found := readCall(tx, seq); found {
				heads = append(heads, head)
			}
		})
	}
	return chats, heads, err
}

// describe fills in what is only for showing.
func (v activityView) describe(r *http.Request, acts []callView) error {
	owner := v.user(r)
	return v.store.Read(r.Context(), store.Global, func(tx *store.Tx) {
		for i := range acts {
			act := &acts[i]
			mask := v.vault.For(act.Chat)
			act.Args, act.Result = mask.JSON(act.Args), mask.Text(act.Result)
			act.Summary, act.Args, act.Result = chat.Summarize(act.Args), chat.Reveal(act.Args), chat.Reveal(act.Result)
			person, _ := store.People.Get(tx, act.ApprovedBy)
			known := map[chat.UserID]string{Owner: owner.Name, act.By.ID: act.By.Name}
			if act.ApprovedBy != "" {
				act.Approver = cmp.Or(known[act.ApprovedBy], person.Name, string(act.ApprovedBy))
			}
		}
	})
}

// turnReach is how many messages are shown on each side of the one asked for.
const turnReach = 80

// historyView leaves out the provider's own data.
type historyView struct {
	Seq     uint64              `json:"seq"`
	Role    transcript.Role     `json:"role"`
	Model   string              `json:"model,omitempty"`
	Text    string              `json:"text,omitempty"`
	HTML    string              `json:"html,omitempty"`
	Calls   []transcript.Call   `json:"calls,omitempty"`
	Results []transcript.Result `json:"results,omitempty"`
}

// turn returns the history around the entry "turn": from the request before it up to the next.
func (v activityView) turn(r *http.Request) ([]historyView, error) {
	conversation, seq := chat.ConversationID(r.FormValue("conversation")), parseRef(r.FormValue("turn"))
	var entries []store.Entry[transcript.Message]
	err := v.store.Read(r.Context(), chat.ID(r.FormValue("chat")), func(tx *store.Tx) {
		entries = store.History.After(tx, conversation, seq-min(seq, turnReach), 2*turnReach)
	})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(entries, func(e store.Entry[transcript.Message]) bool { return e.Seq == seq }) {
		return nil, errGone
	}
	var views []historyView
	mask := v.vault.For(chat.ID(r.FormValue("chat")))
	for _, e := range entries {
		if e.Value.Role == transcript.User {
			if e.Seq > seq {
				break
			}
			views = nil
		}
		views = append(views, presentHistory(e.Seq, e.Value, mask))
	}
	return views, nil
}

func presentHistory(seq uint64, msg transcript.Message, mask secrets.Masker) historyView {
	view := historyView{Seq: seq, Role: msg.Role, Model: msg.Model, Calls: msg.Calls, Results: msg.Results}
	if msg.Role == transcript.Assistant {
		view.HTML = render(mask.Text(msg.Text()))
	} else {
		view.Text = mask.Text(msg.Text())
	}
	for i := range view.Calls {
		view.Calls[i].Args = chat.Reveal(mask.JSON(view.Calls[i].Args))
	}
	for i := range view.Results {
		view.Results[i].Text = chat.Reveal(mask.Text(view.Results[i].Text))
	}
	return view
}
