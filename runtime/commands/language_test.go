package commands_test

import (
	"testing"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
	"remora/test/kit/rig"
)

func TestLanguage(t *testing.T) {
	r := rig.New(t)
	for _, code := range locales.Languages() {
		r.Say("/language")
		name := locales.New("language.own_name").Plain(code)
		r.Tap(r.AwaitButton(name), name)
		r.Await(locales.New("language.set").Plain(code))
		r.Records(func(tx *store.Tx) {
			if got := store.Settings.Get(tx).Language; got != code {
				t.Errorf("%s set %q", name, got)
			}
		})
	}
	r.Say("/language EN_gb")
	r.Await("I will use English")
	r.Say("/language Klingon")
	r.Await("I do not know the language `Klingon`")
	r.Receive(chat.Incoming{At: chat.Address{Platform: "test", Chat: "group"}, Group: true, From: rig.Member, Text: "/language en"})
	r.Await("Only an owner")
}
