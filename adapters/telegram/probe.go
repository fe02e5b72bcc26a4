package telegram

import (
	"context"
	"net/url"

	"remora/internal/chat"
)

// Probe implements chat.Remote. It sends "typing", since a Bot API server answers getMe even when cut off from Telegram.
func (s *sender) Probe(ctx context.Context, to chat.Address, call string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if call != "" {
		// No chat has this id.
		if err := unanswered(s.client.call(ctx, call, url.Values{"chat_id": {"0"}, "text": {"."}}, nil)); err != nil {
			return err
		}
	}
	return unanswered(s.typing(ctx, s.moves.place(to)))
}

// unanswered returns nil if the server answered, even with a refusal.
func unanswered(err error) error {
	refusal := refusalOf(err)
	if err == nil || refusal.Code/100 == 4 && refusal.retryAfter() == 0 {
		return nil
	}
	return &chat.SendError{Err: bare(err), RetryAfter: refusal.retryAfter()}
}
