package slack

import (
	"context"
	"slices"

	"github.com/slack-go/slack"
)

// writer posts, edits, deletes and streams single messages.
type writer struct {
	*client
	session *session
	threads *threads
}

func inThread(at place) slack.MsgOption {
	if at.thread == "" {
		return slack.MsgOptionCompose()
	}
	return slack.MsgOptionTS(at.thread)
}

// write posts or updates. If Slack finds fault with the blocks, the same words go in simpler ones.
func (w *writer) write(ctx context.Context, method string, at place, pg page, p priority, how slack.MsgOption) (ts string, err error) {
	send := func(ctx context.Context, blocks []slack.Block) (err error) {
		_, ts, _, err = w.api.SendMessageContext(ctx, at.channel, how, slack.MsgOptionText(pg.text, false), slack.MsgOptionBlocks(blocks...),
			slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
		return err
	}
	err = w.call(ctx, method, at.channel, p, func(ctx context.Context) error {
		err := send(ctx, slices.Concat(pg.blocks, pg.buttons))
		if among(code(err), "invalid_blocks invalid_blocks_format msg_blocks_too_long") {
			w.log.Info("Slack refused a message's layout, so it goes as plain text", "error", err)
			return send(ctx, pg.simplified())
		}
		return err
	})
	return ts, err
}

func (w *writer) post(ctx context.Context, at place, pg page, p priority) (ts string, err error) {
	return w.write(ctx, postMessage, at, pg, p, slack.MsgOptionCompose(slack.MsgOptionPost(), inThread(at)))
}

func (w *writer) update(ctx context.Context, at place, ts string, pg page, p priority) error {
	_, err := w.write(ctx, "chat.update", at, pg, p, slack.MsgOptionUpdate(ts))
	// A stream that was open when the bot last ended is still open.
	if code(err) == "streaming_state_conflict" {
		if err = w.stopStream(ctx, at, ts); err == nil {
			_, err = w.write(ctx, "chat.update", at, pg, p, slack.MsgOptionUpdate(ts))
		}
	}
	return err
}

func (w *writer) deletion(at place, ts string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, _, err := w.api.DeleteMessageContext(ctx, at.channel, ts)
		return err
	}
}
