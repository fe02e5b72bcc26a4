package inbox

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/locales"
	"remora/store"
)

// waryLife is how long a stray value is watched for, and how long a refusal guards the next message.
const waryLife = 10 * time.Minute

type act int

const (
	pass     act = iota // it is an ordinary message
	ask                 // it names a secret to wait for
	cancel              // it ends the wait
	save                // it gives a value
	askAgain            // it names a secret to wait for, in words that may have been its value
	saveFile            // its file is the value
	refuse              // it gives a value that may not be saved
	withhold            // it may be a value that nobody waits for
	follow              // it goes the way of the message before it
)

// ruling is what becomes of a message, as far as secrets go.
type ruling struct {
	act act
	// wait is the sender's before this message, and state what a message that passes makes of it.
	wait  store.SecretWait
	state store.SecretState
	name  string
	// written is the whole message, and value its part that is to be saved after the bytes already there.
	written, value string
	after          *store.SecretPart
	why            error
}

// confidential reports whether the message must be kept nowhere.
func (r ruling) confidential() bool { return r.act >= save }

var cancelCommand = regexp.MustCompile(`(?i)^[/!]cancel(@\w+)?$`)

// rule decides on a message without changing anything. Waiting is its conversation's queue.
func (in *Inbox) rule(tx *store.Tx, msg chat.Incoming, waiting []store.Entry[store.Arrival]) ruling {
	waits := tx.SecretWaits()
	r := ruling{wait: waitOf(tx, msg, waits, waiting), written: cmp.Or(msg.Written, msg.Text)}
	r.name, r.value, r.state = r.wait.Name, strings.TrimSpace(r.written), r.wait.State
	last := r.wait.Last
	follows := last != nil && last.Length > 0 && len(msg.Files) == 0
	var split secrets.Split
	if follows {
		split = splitOf(*last, msg, waiting, in.soFar(tx.Chat(), r.name, *last))
	}
	switch {
	case msg.Command == "secret" && (strings.TrimSpace(msg.Text) != "" || len(msg.Files) > 0):
		return ruleCommand(r, msg)
	case r.wait.ID != "" && cancelCommand.MatchString(r.value):
		r.act = cancel
	case msg.Command == "stop":
		r.state = ""
	case in.Intake.Knows(msg.Command):
		if r.state != "" && r.state != store.SecretRefused {
			r.state = store.SecretWary
		}
	case last != nil && msg.Album != "" && msg.Album == last.Album:
		r.act = follow
	case follows && split.Continues(r.value):
		r.act, r.after, r.value = follow, last, r.written
		if last.Saved > 0 {
			r.act = save
		}
	case !saves(r.state) && mistyped.MatchString(r.value):
		r.act, r.why = refuse, locales.New("secret.mistyped")
	case follows && (r.state == "" || r.state == store.SecretWary) && split.MayContinue(r.value) && in.Secrets.Mask(tx.Chat(), r.value) == r.value:
		r.act = withhold
		if last.Saved > 0 {
			r.why = locales.New("secret.maybe_rest").Code("Command", "/secret "+r.name)
		}
	case r.state != "":
		return ruleAnswer(r, msg)
	case msg.Group && slices.ContainsFunc(waits, func(other store.SecretWait) bool { return answersFor(other, msg, r.value) }):
		r.act, r.why = withhold, locales.New("secret.not_asked")
	}
	return r
}

// waitOf returns the sender's wait, unless it is over.
func waitOf(tx *store.Tx, msg chat.Incoming, waits []store.SecretWait, waiting []store.Entry[store.Arrival]) (wait store.SecretWait) {
	if i := slices.IndexFunc(waits, func(w store.SecretWait) bool { return w.User == msg.From.ID }); i >= 0 {
		wait = waits[i]
	} else if form, _ := store.Forms.Get(tx, msg.At.Conversation()); form.Confidential && form.User == msg.From.ID {
		wait = store.SecretWait{ID: form.Choice.Arg, User: form.User, At: msg.At, Name: form.Choice.Arg, State: store.SecretAsked, Until: form.Expires}
	}
	// Its button may have been pressed, and not yet handled.
	ended := slices.ContainsFunc(waiting, func(e store.Entry[store.Arrival]) bool {
		choice := e.Value.Choice
		return choice != nil && choice.Arg == wait.ID && (choice.Action == store.ActionSecretCancel || choice.Action == store.ActionSecretAllow)
	})
	if ended || !saves(wait.State) && msg.Sent.After(wait.Until.Add(grace(wait.State))) {
		return store.SecretWait{}
	}
	return wait
}

// grace is how long after a refusal's guard has ended a lone key is still withheld.
func grace(state store.SecretState) time.Duration {
	if state == store.SecretRefused {
		return store.SecretAskedLife
	}
	return 0
}

func saves(state store.SecretState) bool {
	return state == store.SecretAsked || state == store.SecretInvited
}

func splitOf(last store.SecretPart, next chat.Incoming, waiting []store.Entry[store.Arrival], soFar string) secrets.Split {
	unanswered := slices.ContainsFunc(waiting, func(e store.Entry[store.Arrival]) bool { return e.Value.Message.Album == last.Album })
	return secrets.Split{Value: soFar, Length: last.Length, Gap: next.Sent.Sub(last.Sent), Answered: !unanswered || last.Album == ""}
}

// ruleCommand decides on /secret, with a name, a value or a file after it.
func ruleCommand(r ruling, msg chat.Incoming) ruling {
	written := strings.TrimSpace(msg.Text)
	name, value, unclear := splitName(written)
	r.value = value
	r.name, r.why = maySave(msg, name)
	switch {
	case r.why != nil:
		r.act = refuse
	case unclear && !hasDocument(msg):
		r.act, r.why = askAgain, locales.New("secret.unclear")
	case value == "" && len(msg.Files) == 0:
		r.act = ask
		if strings.Contains(written, " ") {
			r.act = askAgain
		}
	default:
		r.act = saving(msg, r.value)
	}
	return r
}

// maySave lets anyone set up their own private chat, and only owners a group.
func maySave(msg chat.Incoming, written string) (name string, err error) {
	switch {
	case msg.From.Role == chat.Stranger, msg.Group && msg.From.Role != chat.Owner:
		return "", locales.New("intake.owners_only")
	case secrets.IsRandom(written):
		// The name was forgotten, and this is the value.
		return "", locales.New("secret.bad_name")
	}
	return secrets.Name(written)
}

func hasDocument(msg chat.Incoming) bool {
	return slices.ContainsFunc(msg.Files, func(file chat.Attachment) bool { return file.Kind == chat.Document && file.Size <= secrets.Largest })
}

// saving prefers a document to its caption, and a caption to its picture.
func saving(msg chat.Incoming, value string) act {
	if len(msg.Files) > 0 && (value == "" || msg.Files[0].Kind == chat.Document) {
		return saveFile
	}
	return save
}

// mayBeValue is false only for what is plainly meant for the model.
func mayBeValue(msg chat.Incoming, text string) bool {
	if len(msg.Files) > 0 {
		return hasDocument(msg) || secrets.HoldsKey(text)
	}
	return !secrets.IsSentence(text)
}

// ruleAnswer decides on a message from someone who has been asked for a secret, or refused one.
func ruleAnswer(r ruling, msg chat.Incoming) ruling {
	// What was asked for outside any thread may come in one, as a reply to the prompt.
	here := r.wait.At.Thread == "" || r.wait.At == msg.At
	late := msg.Sent.After(r.wait.Until)
	// The bot has said that it will not read this message, so nothing is guessed.
	warned := !late && (r.state == store.SecretRefused || r.state == store.SecretInvited && here && !mayBeValue(msg, r.value))
	switch {
	case warned:
		if r.value != "" || hasDocument(msg) {
			r.act = withhold
		}
		return r
	case !saves(r.state) || !here:
		if !onlyKey(r.value) {
			return r
		}
	case late && !mayBeValue(msg, r.value):
		r.state = store.SecretWary
		return r
	}
	switch {
	case !saves(r.state):
		r.act, r.why = withhold, locales.New("secret.not_asked")
	case late:
		r.act, r.why = withhold, locales.New("secret.too_late")
	default:
		// The sender may have stopped being an owner.
		_, r.why = maySave(msg, r.name)
		if r.why != nil {
			r.act = refuse
		} else {
			r.act = saving(msg, r.value)
		}
	}
	return r
}

// answersFor reports whether a message looks like the value that someone else was asked for.
func answersFor(other store.SecretWait, msg chat.Incoming, text string) bool {
	if !saves(other.State) || other.At != msg.At || msg.Sent.After(other.Until) {
		return false
	}
	if msg.Quote != nil && msg.Quote.Own && strings.Contains(msg.Quote.Text, other.Name) {
		return mayBeValue(msg, text)
	}
	return onlyKey(text)
}

// onlyKey also takes a long text with a key in it, as a pasted file is.
func onlyKey(text string) bool {
	return secrets.OnlyKey(text) || secrets.Length(text) >= secrets.MaybeSplit && secrets.HoldsKey(text)
}
