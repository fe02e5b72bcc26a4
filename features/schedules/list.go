package schedules

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const (
	listAction = "schedules"
	pageSize   = 6
)

// change is what a button under the list does.
type change struct {
	Do   string `json:"do,omitempty"`
	ID   string `json:"id,omitempty"`
	Page int    `json:"page,omitempty"`
	// Deleted is the schedule that Undo brings back.
	Deleted *Schedule `json:"deleted,omitempty"`
}

// Button makes an option whose whole state is kept with it on the server, as JSON in its Choice.
func Button(label, action string, state any) store.Option {
	arg, _ := json.Marshal(state)
	return store.Option{Label: label, Choice: store.Choice{Action: action, Arg: string(arg)}}
}

func (s *service) showList(_ context.Context, t *inbox.Turn) error {
	t.Then(func(tx *store.Tx) { s.drawList(tx, t, 0, locales.Text{}, nil) })
	return nil
}

func (s *service) changeList(_ context.Context, t *inbox.Turn) error {
	var c change
	if err := json.Unmarshal([]byte(t.Choice.Arg), &c); err != nil {
		return err
	}
	t.Then(func(tx *store.Tx) {
		var notice locales.Text
		var undo []store.Option
		if deleted, err := c.apply(tx, t.From); err != nil {
			notice = locales.Explain(err)
		} else if deleted != nil {
			notice = locales.New("schedule.deleted").Nest("What", deleted.title(s.digests))
			undo = append(undo, Button(locales.New("button.undo").Plain(t.Language()), listAction, change{"undo", c.ID, c.Page, deleted}))
		}
		s.drawList(tx, t, c.Page, notice, undo)
	})
	return nil
}

func (c change) apply(tx *store.Tx, by chat.User) (deleted *Schedule, err error) {
	job, err := editable(tx, c.ID, by)
	switch c.Do {
	case "":
		return nil, nil
	case "undo":
		if _, back := Schedules.Get(tx, c.ID); back {
			return nil, locales.New("press.used")
		}
		// Only whoever deleted it, or an owner, can press the button.
		job, err = *c.Deleted, CheckRoom(tx)
	}
	if err != nil {
		return nil, err
	}
	switch c.Do {
	case "delete":
		Delete(tx, c.ID)
		return &job, nil
	case "run":
		if job.Prompt != "" && job.Running(tx) {
			return nil, locales.New("schedule.busy")
		}
		job.Extra = true
	case "pause":
		job.Paused = true
	case "resume", "undo":
		// What was missed on purpose is not caught up.
		job.Paused = job.Paused && c.Do == "undo"
		if job.Cron != "" {
			job.Next = job.NextRun(store.Settings.Get(tx), time.Now())
		}
	}
	Save(tx, c.ID, job)
	return nil, nil
}

// drawList runs in the turn's transaction, so that it shows the change just made.
func (s *service) drawList(tx *store.Tx, t *inbox.Turn, page int, notice locales.Text, undo []store.Option) {
	lang := t.Language()
	all := List(tx)
	page = min(page, max(len(all)-1, 0)/pageSize)
	blocks := []string{locales.New("schedule.heading").Markdown(lang)}
	if len(all) == 0 {
		blocks[0] = locales.New("schedule.none").Markdown(lang)
	}
	var rows [][]store.Option
	for i := page * pageSize; i < min(len(all), (page+1)*pageSize); i++ {
		job, number := all[i].Value, locales.Number(lang, i+1)
		blocks = append(blocks, number+`\. `+job.Markdown(s.digests, t.Settings))
		option := func(label locales.Text, do string) store.Option {
			return Button(label.Plain(lang), listAction, change{Do: do, ID: all[i].Key, Page: page})
		}
		toggle := option(locales.New("schedule.pause"), "pause")
		if job.Paused {
			toggle = option(locales.New("schedule.resume"), "resume")
		}
		rows = append(rows, []store.Option{option(locales.New("schedule.run").With("N", number), "run"), toggle, option(locales.New("schedule.delete"), "delete")})
	}
	rows = append(rows, pager(page, len(all), pageSize, func(label string, to int) store.Option { return Button(label, listAction, change{Page: to}) }), undo)
	if !notice.IsZero() {
		blocks = append(blocks, notice.Markdown(lang))
	}
	msg := chat.Outgoing{Text: strings.Join(blocks, "\n\n")}
	if t.Choice != nil {
		msg.Edit = t.Ref
	}
	msg.Buttons = tx.Offer(chat.NewToken(), store.Menu{Conversation: t.Conversation, At: t.At, User: t.From.ID}, rows...)
	tx.Send(t.At, msg)
}

func pager(page, total, size int, option func(label string, page int) store.Option) (row []store.Option) {
	if page > 0 {
		row = append(row, option("◀", page-1))
	}
	if (page+1)*size < total {
		row = append(row, option("▶", page+1))
	}
	return row
}
