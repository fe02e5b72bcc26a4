package inbox

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/locales"
	"remora/store"
)

// A secret goes to the vault before its message is acknowledged, and the message goes on without
// its text. The database never holds it, since freed pages keep what was deleted.

// soFar returns the parts of a value that have been saved. A part that was saved before a crash is left out, since it comes again.
func (in *Inbox) soFar(id chat.ID, name string, last store.SecretPart) string {
	if last.Saved == 0 {
		return ""
	}
	value, _ := in.Secrets.Get(id, name)
	return string(value[:min(len(value), last.Saved)])
}

// saveValue carries out a ruling to save. Its value becomes the whole of what was saved.
func (in *Inbox) saveValue(id chat.ID, msg chat.Incoming, r ruling) ruling {
	if r.after != nil {
		r.value = secrets.Split{Value: in.soFar(id, r.name, *r.after), Length: r.after.Length}.Join(r.value)
	}
	r.why = in.Secrets.PutAs(msg.From.Role, id, r.name, []byte(r.value))
	if r.why != nil && r.after != nil {
		// Half of a key must not pass for the key.
		r.why = errors.Join(r.why, in.Secrets.Remove(id, r.name))
	}
	return r
}

// settle writes what a ruling other than pass comes to.
func (in *Inbox) settle(tx *store.Tx, msg chat.Incoming, r ruling, waiting []store.Entry[store.Arrival]) {
	language := in.settings(tx, msg).Language
	if form, _ := store.Forms.Get(tx, msg.At.Conversation()); form.User == msg.From.ID {
		store.Forms.Delete(tx, msg.At.Conversation())
	}
	if msg.Ref != "" && r.act != cancel {
		store.SecretMessages.Put(tx, store.MessageKey(msg.At, msg.Ref), time.Now())
	}
	switch r.act {
	case ask:
		in.prompt(tx, msg, r, language)
	case askAgain:
		firstSight(tx, secretKey(msg))
		in.prompt(tx, msg, r, language)
		in.queue(tx, store.Arrival{Message: emptied(msg), Choice: &store.Choice{Action: store.ActionSecretTaken}}, waiting)
	case cancel:
		tx.SetSecretWait(msg.From.ID, store.SecretWait{})
		conclude(tx, r.wait, msg.At, locales.New("secret.cancelled"))
	default:
		firstSight(tx, secretKey(msg))
		in.queue(tx, takeOut(tx, msg, r, language), waiting)
	}
}

// secretKey is seen once a message has given a secret.
func secretKey(msg chat.Incoming) string { return "secret/" + msg.Key }

func (in *Inbox) prompt(tx *store.Tx, msg chat.Incoming, r ruling, language string) {
	name := r.name
	wait := store.SecretWait{ID: chat.NewToken(), User: msg.From.ID, At: msg.At, Name: name, State: store.SecretAsked, Until: time.Now().Add(store.SecretAskedLife)}
	text, field := locales.New("secret.prompt"), chat.NoField
	if adapter, ok := in.Intake.Adapters[msg.At.Platform].(chat.FieldAdapter); ok {
		field = adapter.SecretField()
	}
	switch {
	case field == chat.DialogField:
		text, wait.State = locales.New("secret.prompt_dialog"), store.SecretInvited
	case field == chat.InlineField:
		text = locales.New("secret.prompt_field")
	case msg.Group:
		text = locales.New("secret.prompt_group")
	}
	buttons := tx.Offer(chat.NewToken(), store.Menu{Conversation: msg.At.Conversation(), At: msg.At, User: msg.From.ID}, []store.Option{
		{Label: locales.New("secret.cancel").Plain(language), Choice: store.Choice{Action: store.ActionSecretCancel, Arg: wait.ID}},
	})
	wait.Field = field != chat.NoField
	if wait.Field {
		buttons = slices.Insert(buttons, 0, []chat.Button{{Label: locales.New("secret.enter").Plain(language), ID: name, Secret: name, Style: chat.Positive}})
	}
	tx.SetSecretWait(msg.From.ID, wait)
	said := text.Code("Name", name).Markdown(language)
	if r.why != nil {
		said = locales.Explain(r.why).Markdown(language) + "\n\n" + said
	}
	tx.SendNamed(msg.At, wait.ID, chat.Outgoing{Text: said, Buttons: buttons})
}

// conclude says how a wait ended: in place of its field if it has one, and else at an address.
func conclude(tx *store.Tx, wait store.SecretWait, at chat.Address, text locales.Text) {
	out := chat.Outgoing{Text: text.Markdown(store.Settings.Get(tx).Language)}
	if wait.Field {
		tx.SendNamed(wait.At, wait.ID, out)
	} else {
		tx.Send(at, out)
	}
}

// emptied is a confidential message with only what it takes to delete it.
func emptied(msg chat.Incoming) chat.Incoming {
	return chat.Incoming{Key: msg.Key, At: msg.At, From: msg.From, Group: msg.Group, Title: msg.Title, Ref: msg.Ref, Command: "secret"}
}

// takeOut moves the sender's wait on, and returns what is left of a confidential message for intake.
func takeOut(tx *store.Tx, msg chat.Incoming, r ruling, language string) store.Arrival {
	next := store.SecretWait{ID: chat.NewToken(), User: msg.From.ID, At: msg.At, Name: r.name, Until: time.Now().Add(waryLife)}
	part := store.SecretPart{Sent: msg.Sent, Album: msg.Album, Choice: store.Choice{Action: store.ActionSecretTaken}}
	left := emptied(msg)
	length, answersField := secrets.Length(r.written), r.wait.Field && r.wait.Name == r.name
	var text locales.Text
	switch {
	case r.act == follow:
		next, part.Choice = r.wait, r.wait.Last.Choice
	case r.act == withhold:
		next.State, part.Choice = store.SecretWary, store.Choice{Action: store.ActionSecretWithheld, Arg: next.ID}
		text = locales.New("secret.unread")
		if r.why != nil {
			text = locales.New("secret.withheld").Nest("Reason", locales.Explain(r.why))
		}
	case r.why != nil:
		next.State, part.Choice.Arg = store.SecretRefused, next.ID
		problem := locales.New("secret.not_saved").Nest("Reason", locales.Explain(r.why))
		text = locales.New("secret.guarding").Nest("Problem", problem)
		if r.act == save && r.after == nil && errors.Is(r.why, locales.New("secret.bad_size")) {
			next.State, next.Until = store.SecretAsked, time.Now().Add(store.SecretAskedLife)
			text = locales.New("secret.send_again").Nest("Problem", problem).Code("Name", r.name)
		}
	case r.act == saveFile:
		part.Choice = (store.Choice{Action: store.ActionSecretFile, Arg: r.name})
		if answersField {
			conclude(tx, r.wait, msg.At, locales.New("secret.got_file"))
		}
		if r.value != "" {
			text = locales.New("secret.caption")
		}
	default:
		part.Saved, part.Count = len(r.value), 1
		if r.after != nil {
			part.Count += r.after.Count
		}
		text = savedText(r.name, part.Count, length)
		if answersField {
			conclude(tx, r.wait, msg.At, text)
			text = locales.Text{}
		}
	}
	if r.after != nil && r.why == nil {
		part.Album = r.after.Album
	}
	if len(msg.Files) == 0 {
		part.Length = length
		if length >= secrets.MaybeSplit || part.Saved > 0 && msg.Command != "secret" && !answersField {
			// As an album, the parts are answered together, once no more come.
			part.Album = cmp.Or(part.Album, next.ID)
		}
	}
	next.Last = nil
	if part.Length > 0 || msg.Album != "" {
		next.Last = &part
	} else if next.State == "" {
		next = store.SecretWait{}
	}
	tx.SetSecretWait(msg.From.ID, next)
	left.Album = part.Album
	if part.Choice.Action == store.ActionSecretFile {
		left.Files = msg.Files
	}
	if !text.IsZero() {
		left.Text = text.Markdown(language)
	}
	return store.Arrival{Message: left, Choice: &part.Choice}
}

func savedText(name string, parts, lastLength int) locales.Text {
	text := locales.New("secret.saved").Code("Name", name)
	if parts > 1 {
		text = locales.New("secret.joined").Nest("Saved", text).With("Parts", strconv.Itoa(parts))
	}
	if lastLength >= secrets.Full {
		text = locales.New("secret.maybe_cut").Nest("Saved", text)
	}
	return text
}

// passOn updates the wait of someone whose message is an ordinary one, and reports whether that ended a request for a secret.
func passOn(tx *store.Tx, msg chat.Incoming, r ruling) (ended bool) {
	wait := r.wait
	if wait.ID == "" || wait.State == r.state && wait.Last == nil {
		return false
	}
	ended = saves(wait.State) && r.state == ""
	if ended && wait.Field {
		conclude(tx, wait, msg.At, locales.New("secret.cancelled"))
	}
	if wait.State != r.state {
		wait.State, wait.Until = r.state, time.Now().Add(waryLife)
	}
	wait.Last = nil
	if wait.State == "" {
		wait = store.SecretWait{}
	}
	tx.SetSecretWait(msg.From.ID, wait)
	return ended
}

// mask hides the secrets in an ordinary message.
func (in *Inbox) mask(id chat.ID, msg chat.Incoming) chat.Incoming {
	private := id
	if adapter := in.Intake.Adapters[msg.At.Platform]; adapter != nil {
		private = adapter.Direct(msg.From.ID).Mint()
	}
	mask := in.Secrets.ForSender(id, private, msg.From.Role)
	hidden := mask.Incoming(msg)
	hidden.Written = mask.Text(msg.Written)
	if msg.Command != "" && !in.Intake.Knows(msg.Command) {
		// What follows an unknown command is never read, and may be a value after a mistyped /secret.
		hidden.Text = ""
		if hidden.Written != msg.Written {
			hidden.Command, hidden.Text = "", hidden.Written
		} else {
			hidden.Written = "/" + msg.Command
		}
	}
	return hidden
}
