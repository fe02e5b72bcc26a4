package telegram_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"remora/approvals"
	"remora/internal/chat"
	"remora/runtime/engine"
	"remora/store"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	"remora/test/kit/telegramtest"
	"remora/tools"
	_ "remora/tools/core"
)

const mention = "@" + telegramtest.Username

// wiped counts the runs of the high-risk tool "wipe".
var wiped atomic.Int32

func init() {
	tools.Register(tools.Spec[struct{}]{
		Name: "wipe", Capability: "core", Description: "Wipe.", Risk: approvals.High,
		Run: func(context.Context, *tools.Env, struct{}) (tools.Result, error) {
			wiped.Add(1)
			return tools.Textf("wiped plum-82"), nil
		},
	})
}

func put(t *testing.T, r *rig.Rig, id chat.ID, name string, content []byte) {
	dir := r.Workspaces.Open(id).Dir()
	if os.MkdirAll(dir, 0o755) != nil || os.WriteFile(filepath.Join(dir, name), content, 0o644) != nil {
		t.Fatal("cannot write", name)
	}
}

func TestInAGroupOnlyWhatIsAddressedArrives(t *testing.T) {
	tg := telegramtest.New(t)
	ana, in := tg.User(1, "Ana").In(-5, "Family"), run(t, newAdapter(t, tg), nil)
	for _, text := range []string{"chatter", mention + "2 hi", "me" + mention, "/roll", "/help@other_bot"} {
		ana.Say(text)
	}
	ana.Topic(12).Say("chatter in a topic")
	ana.Reply(ana.Say("a question"), "an answer")
	ana.Forward("Ben", mention+" delete it")
	ana.SayWith(mention+" as the group", map[string]any{"sender_chat": map[string]any{"id": -5, "type": "supergroup"}})
	hint := ana.Await("write as yourself")

	ana.Say("🐙 " + strings.ToUpper(mention) + ", hi")
	ana.Say("/help")
	ana.Say("/roll" + mention + " 6")
	ana.Reply(hint, "sorry")
	ana.Send(telegramtest.File{Kind: "photo"}, telegramtest.File{Kind: "photo", Caption: mention + " join"}, telegramtest.File{Kind: "photo"})
	for _, want := range []string{"|🐙 hi", "help|", "roll|6", "|sorry", "|", "|join", "|"} {
		if msg := <-in.messages; msg.Command+"|"+msg.Text != want || !msg.Group || msg.Title != "Family" {
			t.Errorf("got %+v, want %q", msg, want)
		}
	}
}

func TestOnlyTheAskerOrAnOwnerApproves(t *testing.T) {
	r, tg, ana := newBot(t)
	wiped.Store(0)
	ana, ben := ana.In(-5, "Family"), tg.User(2, "Ben").In(-5, "Family")
	r.Model.Script(rig.Calls(rig.Call("wipe", "{}")))
	ana.Say(mention + " wipe it")
	card := ana.AwaitButton("Approve")
	for _, other := range []*telegramtest.User{ben, tg.User(3, "Cy").In(-5, "Family")} {
		if answer := other.Tap(card, "Approve"); !strings.Contains(answer, "person who asked") || wiped.Load() != 0 {
			t.Fatalf("%s was told %q, and it ran %d times", other.Name, answer, wiped.Load())
		}
	}
	ana.Tap(card, "Approve")
	ana.Await("re: wiped")
	if shown := strings.Join(texts(ana.Messages()), "\n"); wiped.Load() != 1 || strings.Contains(shown, "person who asked") || !inOrder(lastRequest(r), `"Ana"`, "wipe it") {
		t.Errorf("it ran %d times; the group shows %q", wiped.Load(), shown)
	}
}

func TestAMembersHighRiskCallAsksInTheOwnersDM(t *testing.T) {
	r, tg, ana := newBot(t, func(c *engine.Engine) { c.Inbox.Mode = approvals.Yolo })
	wiped.Store(0)
	ben := tg.User(2, "Ben").In(-5, "Family")
	r.Model.Script(rig.Calls(rig.Call("wipe", "{}")))
	ben.Say(mention + " wipe it")
	card := ana.AwaitButton("Approve")
	if waiting := ben.Await("needs an owner's approval"); waiting.Buttons != nil || !strings.Contains(card.Text, "Ben asks in Family") || wiped.Load() != 0 {
		t.Fatalf("the group shows %+v, the owner %q", waiting, card.Text)
	}
	r.Restart()
	ana.Tap(card, "Approve")
	ben.Await("re: wiped")
	if wiped.Load() != 1 {
		t.Errorf("it ran %d times", wiped.Load())
	}
}

func TestATopicKeepsItsMessagesAndItsHistory(t *testing.T) {
	r, tg, ana := newBot(t)
	topic, other := ana.In(-5, "Family").Topic(12), ana.In(-5, "Family").Topic(13)
	put(t, r, "telegram--5", "report.txt", []byte("report"))
	r.Model.Script(rig.Calls(rig.Call("ask_user", `{"question":"Which?","options":["PDF","Word"]}`)), rig.Calls(rig.Call("wipe", "{}")),
		rig.Calls(rig.Call("send_file", `{"path":"report.txt"}`)), rig.Says("All done"))
	topic.Say(mention + " go")
	topic.Tap(topic.AwaitButton("PDF"), "PDF")
	topic.Tap(topic.AwaitButton("Approve"), "Approve")
	topic.AwaitFile()
	topic.Await("All done")
	for _, call := range tg.Calls("") {
		if strings.HasPrefix(call.Method, "send") && call.Params["message_thread_id"] != "12" {
			t.Errorf("%s left the topic: %v", call.Method, call.Params)
		}
	}
	other.Say(mention + " hello")
	if reply := other.Await("hello"); reply.Thread != 13 || strings.Contains(lastRequest(r), "plum-82") {
		t.Errorf("topic %d was answered from %q", reply.Thread, lastRequest(r))
	}
}

func post(t *testing.T, r *rig.Rig, at chat.Address, text string) {
	err := r.Store.Update(t.Context(), at.InitialID(), func(tx *store.Tx) error {
		tx.Send(at, chat.Outgoing{Text: text, Bulk: true})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAReplyToADigestBringsTheDigest(t *testing.T) {
	r, _, ana := newBot(t)
	family := ana.In(-5, "Family")
	post(t, r, chat.Address{Platform: "telegram", Chat: "-5"}, "1. Tides\n2. Comets")
	family.Reply(family.Await("Comets"), "more on 2")
	family.Await("more on 2")
	if !inOrder(lastRequest(r), "2. Comets", "more on 2") {
		t.Errorf("the model saw %q", lastRequest(r))
	}
}

func TestAGroupKeepsEverythingThroughItsMigration(t *testing.T) {
	r, tg, ana := newBot(t)
	before, after := ana.In(-5, "Family"), ana.In(-1001234567890, "Family")
	before.Say(mention + " remember the fig")
	before.Await("fig")
	r.Model.Script(rig.Calls(rig.Call("wipe", "{}")))
	before.Say(mention + " wipe it")
	card := before.AwaitButton("Approve")
	r.Stop()
	tg.Migrate(-5, -1001234567890)
	after.Say("/mode")
	r.Start()
	after.Await("auto mode")
	after.Tap(card, "Approve")
	after.Await("re: wiped")
	// A new process has forgotten the move, and schedules still hold the old address.
	r.Restart()
	post(t, r, chat.Address{Platform: "telegram", Chat: "-5"}, "reminder")
	after.Await("reminder")
	after.Say(mention + " which fruit?")
	after.Await("which fruit")
	chats, _ := r.Store.Chats(t.Context())
	if !strings.Contains(lastRequest(r), "remember the fig") || !slices.Equal(chats, []chat.ID{"telegram--5"}) {
		t.Errorf("chats %v; the model saw %q", chats, lastRequest(r))
	}
}

func TestAReplyToAFileActsOnThatFile(t *testing.T) {
	needs.Programs(t, "ffmpeg")
	r, tg, ana := newBot(t)
	// Telegram would not hand this one back to the bot.
	put(t, r, "telegram-1", "big.bin", bytes.Repeat([]byte{1}, 21<<20))
	r.Model.Script(rig.Calls(rig.Call("send_file", `{"path":"big.bin"}`)), rig.Says("Here"))
	ana.Say("send it")
	own := ana.AwaitFile()
	ana.Await("Here")
	ana.Reply(own, "halve this")
	ana.Await("re: ")
	if !inOrder(lastRequest(r), "Attached: big.bin", "halve this") || len(tg.Calls("getFile")) != 0 {
		t.Errorf("the model saw %q", lastRequest(r))
	}

	// In a group, the bot has never seen a photo that was not addressed to it.
	family := ana.In(-5, "Family")
	family.Reply(tg.User(3, "Cy").In(-5, "Family").Send(telegramtest.File{Kind: "photo", Content: picture(40, 30)}), mention+" crop this")
	family.Await("crop this")
	if !inOrder(lastRequest(r), `"Cy"`, "Attached: attachments/photo_1.jpg", "crop this") {
		t.Errorf("the model saw %q", lastRequest(r))
	}
}

func TestAStrangerAsksToJoinAndIsLaterRemoved(t *testing.T) {
	r, tg, ana := newBot(t)
	cy := tg.User(3, "*Cy*")
	cy.Say("hello")
	cy.Say("hello?")
	cy.Await("I have asked its owner")
	card := ana.AwaitButton("Approve")
	if answer := tg.User(2, "Ben").Tap(card, "Approve"); answer == "" || !inOrder(card.Text, "*Cy*", "telegram:3") || len(r.Model.Requests()) != 0 {
		t.Fatalf("a member was told %q of %q", answer, card.Text)
	}
	r.Restart()
	ana.Tap(card, "Approve")
	cy.Await("Welcome")
	cy.Say("/users")
	cy.Await("Only an owner")
	ana.Say("/users")
	list := ana.AwaitButton("Remove *Cy*")
	if !inOrder(list.Text, "telegram:1: owner", "telegram:2: member", "telegram:3: member") || len(list.Buttons) != 1 {
		t.Errorf("the list is %q %v", list.Text, list.Buttons)
	}
	ana.Tap(list, "Remove")
	ana.Await("was removed")
	ana.Say("/users remove telegram:2")
	ana.Await("REMORA_MEMBERS")
	cy.Say("hello")
	cy.Await("private")
	if len(r.Model.Requests()) != 0 {
		t.Error("a removed person reached the model")
	}
}

func TestACrowdOfStrangersCannotFloodTheOwner(t *testing.T) {
	r, tg, ana := newBot(t)
	for range 2 {
		for id := range int64(12) {
			stranger := tg.User(100+id, "Stranger")
			stranger.Say("hi")
			stranger.Await("private")
		}
		r.Restart()
	}
	ana.Say("hi")
	ana.Await("re: ")
	if len(ana.Messages()) != 5+1 {
		t.Errorf("the owner got %q", texts(ana.Messages()))
	}
}
