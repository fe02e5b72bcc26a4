package inbox

import (
	"context"
	"maps"
	"regexp"
	"strings"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

const (
	// lobby is the scope of hints to strangers, who get no chat of their own.
	lobby     chat.ID = "lobby"
	hintEvery         = 10 * time.Minute
	mostHints         = 200 // in that time, to all strangers together
)

// codeShape is a pairing code, give or take a slip in copying it.
var codeShape = regexp.MustCompile(`^\s*[[:alnum:]]{14,18}\s*$`)

type strangers struct {
	mu     sync.Mutex
	hinted map[chat.UserID]time.Time
}

func (s *strangers) due(user chat.UserID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.hinted, func(_ chat.UserID, at time.Time) bool { return time.Since(at) > hintEvery })
	if _, recent := s.hinted[user]; recent || len(s.hinted) >= mostHints {
		return false
	}
	if s.hinted == nil {
		s.hinted = map[chat.UserID]time.Time{}
	}
	s.hinted[user] = time.Now()
	return true
}

func (in *Inbox) turnAway(ctx context.Context, msg chat.Incoming) error {
	hint, whom := locales.New("inbox.stranger"), msg.From.ID
	// A wrong code usually follows the hint, so it is counted apart.
	if codeShape.MatchString(msg.Text) && strings.ContainsAny(msg.Text, "0123456789") {
		hint, whom = locales.New("inbox.wrong_code"), whom+"/code"
	}
	if !in.strangers.due(whom) {
		return nil
	}
	if asked, err := in.askOwners(ctx, msg); err != nil {
		return err
	} else if asked {
		hint = locales.New("users.asked")
	}
	hint = hint.Code("ID", string(msg.From.ID))
	return in.Store.Update(ctx, lobby, func(tx *store.Tx) error {
		tx.Send(msg.At, chat.Outgoing{Text: hint.Markdown(msg.From.Language)})
		return nil
	})
}
