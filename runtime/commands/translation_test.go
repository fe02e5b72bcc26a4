package commands_test

import (
	"fmt"
	"testing"

	"remora/internal/chat"
	"remora/test/kit/rig"
)

func TestCardsFollowThePlatformsLanguageUntilItIsChanged(t *testing.T) {
	r := rig.New(t)
	russian := rig.Owner
	russian.Language = "ru-RU"
	card := func(files int, title, deny, denied string) {
		t.Helper()
		folder := fmt.Sprint("old", files)
		for i := range files {
			r.Write(fmt.Sprintf("%s/%d.txt", folder, i), "x")
		}
		r.Model.Script(rig.Calls(rig.Call("delete_file", `{"path":"`+folder+`"}`)), rig.Says("kept "+folder))
		r.Receive(chat.Incoming{From: russian, Text: "удали " + folder})
		r.TapAs(russian, r.Await(title), deny)
		r.Await(denied)
		r.Await("kept " + folder)
	}
	card(3, "Удалить папку `old3` и 3 объекта в ней?", "Отклонить", "Отклонено: Ana")
	card(11, "и 11 объектов в ней?", "Отклонить", "Отклонено: Ana")
	card(21, "и 21 объект в ней?", "Отклонить", "Отклонено: Ana")

	r.Receive(chat.Incoming{From: russian, Text: "/language"})
	r.TapAs(russian, r.Await("На каком языке"), "Español")
	r.Await("Aquí usaré el español")
	card(2, "¿Eliminar la carpeta `old2` y los 2 elementos que contiene?", "Rechazar", "Rechazado por Ana")
}
