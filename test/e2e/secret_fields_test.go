package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"remora/test/kit/consoletest"
	"remora/test/kit/slacktest"
)

func TestOnSlackASecretIsTypedIntoAModal(t *testing.T) {
	t.Parallel()
	for name, webhook := range map[string]bool{"by Socket Mode": false, "by the Events API": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			slack := slacktest.New(t)
			bot := newSecretBot(t, nil, append(slack.Env(), "REMORA_OWNERS=slack:U1", "REMORA_MEMBERS=slack:U2")...)
			start := slackStarter(bot.Bot, slack, webhook)
			start()
			ana := slack.User("U1", "Ana")
			ana.Slash("secret api-key")
			if problem := ana.Submit("ab"); !strings.Contains(problem, "4 characters") {
				t.Errorf("a short value was answered with %q", problem)
			}
			ana.Submit(plumSecret)
			bot.Kill()
			bot.wantSaved("slack-U1/API_KEY", plumSecret)
			slack.Disconnect()
			start()
			if saved := ana.Await("Saved"); len(saved.Buttons) > 0 {
				t.Errorf("the prompt kept %v", saved.Buttons)
			}

			// A message has no trigger, so it leads to a button.
			asked := ana.In("C1", "team").Say(slacktest.Mention + " !secret DEPLOY")
			owner, member, key := ana.Under(asked), slack.User("U2", "Ben").Under(asked), secretPEM(2400)
			prompt := owner.AwaitButton("Enter secret")
			member.Tap(prompt, "Enter secret")
			member.AwaitNotice("Only an owner")
			if _, open := member.Modal(); open {
				t.Error("a member got the form")
			}
			slack.Fail("views.open", slacktest.Fault{Error: "expired_trigger_id"})
			owner.Tap(prompt, "Enter secret")
			owner.AwaitNotice("press the button again")
			owner.Tap(prompt, "Enter secret")
			owner.Submit(key[:3000], key[3000:])
			owner.Await("Saved")
			bot.wantSaved("slack-C1/DEPLOY", key)

			ana.Say("!secret TYPED")
			ana.Await("enter TYPED")
			typed := ana.Say("!typed-4409")
			ana.Await("delete it yourself")
			bot.wantSaved("slack-U1/TYPED", "!typed-4409")
			ana.Edit(typed, "edited-5510")
			ana.Await("edited message")
			ana.Slash("secret CLOSED")
			ana.Await("will not read your next message")
			ana.Say("open the pod bay doors")
			ana.Await("did not read that")
			ana.Say("hello there")
			ana.Await("re: hello there")

			bot.wantHidden(plumSecret, key[100:140], "typed-4409", "edited-5510", "pod bay")
			if posted := fmt.Sprint(slack.Calls("chat.postMessage"), slack.Calls("chat.update"), slack.Calls("chat.postEphemeral")); strings.Contains(posted, "Quince") {
				t.Errorf("it was posted: %s", posted)
			}
		})
	}
}

func TestInTheConsoleASecretIsNeverAMessage(t *testing.T) {
	t.Parallel()
	bot := newSecretBot(t, nil)
	address := bot.Start().AwaitOutput(consoletest.Printed)[1]
	page := consoletest.Open(t, address)
	page.Send("/secret FIELD")
	page.Enter(page.AwaitButton("Enter secret"), []byte(plumSecret))
	if saved := page.Await("Saved FIELD"); saved.Buttons != nil {
		t.Errorf("the field stayed: %v", saved.Buttons)
	}
	page.Send("/key OTHER other-3368")
	page.Await("/key")
	for range 2 {
		page.SendAs("same", "/secret INLINE inline-8120")
		page.SendAs("refused", "/secret PATH refused-6634")
	}
	page.Await("choose another name")
	page.Send("/secrets TYPO typo-2257")
	page.Await("Did you mean")
	page.Send("/secret BOX")
	page.Send("/Boxed9921")
	page.Send("/secret FILE")
	page.Send("", consoletest.Upload{Name: "key.txt", Content: []byte("uploaded-3018")})
	page.Await("Saved FILE")
	page.Send("use " + plumSecret)
	page.Await("re: use [secret FIELD]")
	for name, value := range map[string]string{"FIELD": plumSecret, "INLINE": "inline-8120", "BOX": "/Boxed9921", "FILE": "uploaded-3018"} {
		bot.wantSaved("console-owner/"+name, value)
	}
	bot.wantHidden(plumSecret, "inline-8120", "refused-6634", "Boxed9921", "uploaded-3018", "typo-2257", "other-3368")

	t.Run("on a phone", func(t *testing.T) {
		tab := consoletest.Browse(t, address)
		tab.Do(chromedp.EmulateViewport(360, 720))
		page.Send("/secret TYPED")
		tab.Until(`document.activeElement.matches(".secret input[type=password]")`)
		tab.Type("typed-7745")
		tab.Shoot("secret-field")
		tab.Type("\r")
		tab.See(".reply", "Saved TYPED")
		bot.wantSaved("console-owner/TYPED", "typed-7745")

		key := secretPEM(200)
		page.Send("/secret PASTED")
		tab.Until(`document.activeElement.placeholder == "PASTED"`)
		tab.Run(fmt.Sprintf(`{ const clipboardData = new DataTransfer(); clipboardData.setData("text/plain", %q);
			document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true })) }`, key))
		tab.Click(".secret button", "Save")
		tab.See(".reply", "Saved PASTED")
		bot.wantSaved("console-owner/PASTED", key)

		page.Send("/secret CHOSEN")
		tab.Until(`document.activeElement.placeholder == "CHOSEN"`)
		tab.Run(`{ const chosen = new DataTransfer(), picker = document.querySelector(".secret input[type=file]");
			chosen.items.add(new File(["chosen-1156\r\n"], "key.txt")); picker.files = chosen.files; picker.dispatchEvent(new Event("change")) }`)
		tab.See(".reply", "Saved CHOSEN")
		bot.wantSaved("console-owner/CHOSEN", "chosen-1156\r\n")
		bot.wantHidden("typed-7745", key[40:80], "chosen-1156")
	})
}
