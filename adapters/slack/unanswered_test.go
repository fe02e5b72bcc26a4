package slack_test

import (
	"errors"
	"testing"

	"remora/internal/chat"
	"remora/locales"
	"remora/test/kit/slacktest"
)

func TestOnlyAFaultThatMayHaveShownAMessageIsDoubtful(t *testing.T) {
	b := newBot(t)
	ref := b.send(home, chat.Outgoing{Text: "first"})
	for name, want := range map[string]chat.Stage{"internal_error": chat.Written, "service_unavailable": chat.Unsent, "token_revoked": chat.Unsent} {
		b.slack.Fail("chat.postMessage", slacktest.Fault{Error: name})
		if _, err := b.adapter.Send(t.Context(), home, chat.Outgoing{Text: "a"}, 0); err == nil || chat.SendErrorOf(err).Reached != want {
			t.Errorf("%s gave %#v", name, err)
		}
	}
	b.slack.Fail("chat.update", slacktest.Fault{Error: "internal_error"})
	if _, err := b.adapter.Send(t.Context(), home, chat.Outgoing{Text: "a", Edit: ref}, 0); err == nil || chat.SendErrorOf(err).Reached != chat.Unsent {
		t.Errorf("an edit gave %#v", err)
	}
}

func TestAProbeShowsNothingAndFailsWithItsCall(t *testing.T) {
	b := newBot(t)
	parts := b.adapter.Parts(t.Context(), chat.Outgoing{Text: "a", Files: make([]chat.File, 11)})
	for _, part := range parts {
		b.slack.Fail(part.Call, slacktest.Fault{Error: "internal_error"})
		if down, up := b.adapter.Probe(t.Context(), home, part.Call), b.adapter.Probe(t.Context(), home, part.Call); down == nil || up != nil {
			t.Errorf("%s gave %v and then %v", part.Call, down, up)
		}
	}
	if len(parts) != 3 || len(b.ana.Messages()) != 0 {
		t.Errorf("the parts are %+v, and the DM shows %+v", parts, b.ana.Messages())
	}
}

func TestAStreamThatMayHaveStartedIsNotFollowedByAPost(t *testing.T) {
	b := newBot(t)
	_, to := b.inThread()
	posts := len(b.slack.Calls("chat.postMessage"))
	b.slack.Fail("chat.startStream", slacktest.Fault{Error: "internal_error", Always: true})
	_, card := b.adapter.Send(t.Context(), to, chat.Outgoing{Text: "card", Steps: []chat.Step{{ID: "1", Tool: "grep", State: chat.StepRunning}}}, 0)
	preview := b.adapter.Preview(t.Context(), to, "d", "half")
	if verdict(card).Reached != chat.Written || verdict(preview).Reached != chat.Written || len(b.slack.Calls("chat.postMessage")) != posts {
		t.Errorf("the card gave %v and the preview %v", card, preview)
	}
}

func TestASignInPageIsFinalOnlyWithAGoodToken(t *testing.T) {
	b := newBot(t)
	// A text with a command is sent only after the bot has signed in.
	b.send(home, chat.Outgoing{Text: "/help"})
	file := chat.Attachment{Ref: b.slack.Host(slacktest.File{Name: "a.txt", Content: []byte("a")}).URL, Name: "a.txt"}
	b.slack.Revoke("files:read")
	b.slack.Fail("auth.test", slacktest.Fault{Error: "token_revoked"})
	for _, want := range []bool{false, true} {
		_, err := b.adapter.Download(t.Context(), file)
		if _, final := errors.AsType[locales.Text](err); err == nil || final != want {
			t.Errorf("got %#v", err)
		}
	}
}
