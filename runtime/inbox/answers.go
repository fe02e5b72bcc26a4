package inbox

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// The answers of an approval card that a word can give.
const (
	Yes = "approve"
	No  = "deny"
)

// ReadingTime is how long a card must have stood for a yes to approve it. One that comes sooner was meant for something else.
const ReadingTime = 2 * time.Second

// wordLists holds the words of every language, since people mix them.
var wordLists = sync.OnceValue(func() (lists struct{ yes, no, stop, undo, polite []string }) {
	folded := func(list locales.Text) (words []string) {
		for _, lang := range locales.Languages() {
			for word := range strings.SplitSeq(list.Plain(lang), ",") {
				words = append(words, foldAnswer(word))
			}
		}
		return words
	}
	lists.yes, lists.no = folded(locales.New("answers.yes")), folded(locales.New("answers.no"))
	lists.stop, lists.polite = folded(locales.New("answers.stop")), folded(locales.New("answers.polite"))
	lists.undo = folded(locales.New("answers.undo"))
	return lists
})

var arabicLetters = strings.NewReplacer("ي", "ی", "ك", "ک", "أ", "ا", "ё", "е", "’", "", "'", "")

// foldAnswer drops case, punctuation and the shades of an emoji. A question mark stays, since "yes?" is no answer.
func foldAnswer(text string) string {
	return strings.Join(strings.FieldsFunc(arabicLetters.Replace(strings.ToLower(text)), func(r rune) bool {
		return !strings.ContainsRune("?؟？", r) && unicode.In(r, unicode.P, unicode.White_Space, unicode.Cf, unicode.Sk, unicode.Variation_Selector)
	}), " ")
}

// longestAnswer is in characters. A longer text is none, and need not load five languages.
const longestAnswer = 30

// AnswerIn returns Yes or No if a text says that and nothing more, and otherwise "".
func AnswerIn(text string) string {
	if utf8.RuneCountInString(text) > longestAnswer {
		return ""
	}
	// No comes first, since a refusal can be made of words that agree.
	switch text = foldAnswer(text); {
	case saysOnly(text, wordLists().no):
		return No
	case saysOnly(text, wordLists().yes):
		return Yes
	}
	return ""
}

// saysOnly reports whether a folded text is one or more of some phrases, as "yep go ahead" is, with nothing else but courtesy.
func saysOnly(text string, phrases []string) bool {
	known := slices.Concat(phrases, wordLists().polite)
	var madeOf func(rest string, said bool) bool
	madeOf = func(rest string, said bool) bool {
		for i, phrase := range known {
			// A lone letter is a word in some language, so it counts only by itself.
			if after, found := strings.CutPrefix(rest, phrase+" "); found && len(phrase) > 1 && madeOf(after, said || i < len(phrases)) {
				return true
			}
		}
		return rest == "" && said
	}
	return slices.Contains(phrases, text) || madeOf(text+" ", false)
}

// saysStop reports whether a message is a word such as "stop", typed while the bot works and asks nothing by a form.
func saysStop(tx *store.Tx, msg chat.Incoming) bool {
	if !isFewWords(msg) || !saysOnly(foldAnswer(msg.Text), wordLists().stop) {
		return false
	}
	conv, _ := store.Conversations.Get(tx, msg.At.Conversation())
	_, formOpen := Forms.Get(tx, msg.At.Conversation())
	return conv.Run != nil && !formOpen
}

// saysUndo returns the Undo button that a message such as "undo that" stands for, if it comes right after files were changed.
// At any other time the words may be about something else, such as a reminder, and are the model's.
func saysUndo(tx *store.Tx, msg chat.Incoming, waiting []queued) *store.Choice {
	if !isFewWords(msg) || msg.Quote != nil || len(waiting) > 0 || !saysOnly(foldAnswer(msg.Text), wordLists().undo) {
		return nil
	}
	name := msg.At.Conversation()
	conv, _ := store.Conversations.Get(tx, name)
	_, formOpen := Forms.Get(tx, name)
	if conv.Undoable == "" || conv.Run != nil || formOpen || len(store.Events.After(tx, name, 0, 0)) > 0 {
		return nil
	}
	return &store.Choice{Action: store.ActionUndo, Arg: conv.Undoable}
}

func isFewWords(msg chat.Incoming) bool {
	return isOwnWords(msg) && utf8.RuneCountInString(msg.Text) <= longestAnswer
}

func isOwnWords(msg chat.Incoming) bool {
	return msg.Command == "" && len(msg.Files) == 0 && msg.ForwardedFrom == "" && !msg.Edited
}

// answerTyped settles the card just shown, if a message is a plain yes or no from someone who may answer it.
func (in *Inbox) answerTyped(ctx context.Context, id chat.ID, msg chat.Incoming, addressed bool) (answered bool, err error) {
	if !isOwnWords(msg) || AnswerIn(msg.Text) == "" {
		return false, nil
	}
	var cards []store.ShownCard
	err = in.records.Read(ctx, id, func(tx *store.Tx) {
		conv := msg.At.Conversation()
		if cards = cardsInView(tx, msg, addressed); len(cards) == 0 {
			return
		}
		waiting := queueOf(tx, conv)
		form, _ := Forms.Get(tx, conv)
		_, repeat := store.Seen.Get(tx, msg.Key)
		if repeat || form.User == msg.From.ID && form.Expires.After(time.Now()) || in.secrets.decide(tx, msg, waiting).isSecret() ||
			slices.ContainsFunc(waiting, func(e queued) bool { return e.Value.Message.From.ID == msg.From.ID }) {
			cards = nil
		}
	})
	if err != nil {
		return false, err
	}
	return answerCard(ctx, in.records, id, msg, cards)
}

// overhearAnswer takes a group's yes or no that names nobody, as long as nothing else has been said since the card.
func (in *Inbox) overhearAnswer(ctx context.Context, id chat.ID, msg chat.Incoming) error {
	if answered, err := in.answerTyped(ctx, id, msg, false); answered || err != nil {
		return err
	}
	return in.talkOver(ctx, msg.At)
}

// talkOver notes that someone, with a role or without, has said something else under a group's cards.
func (in *Inbox) talkOver(ctx context.Context, at chat.Address) error {
	id, err := in.records.Resolve(ctx, at)
	if err != nil {
		return err
	}
	conv, fresh := at.Conversation(), false
	err = in.records.Read(ctx, id, func(tx *store.Tx) {
		cards, _ := store.ShownCards.Get(tx, conv)
		fresh = len(cards) > 0 && !cards[len(cards)-1].TalkedOver
	})
	if err != nil || !fresh {
		return err
	}
	return in.records.Write(ctx, id, func(tx *store.Tx) {
		tx.MarkCards(conv, func(card *store.ShownCard) { card.TalkedOver = true })
	})
}

// answerSpoken is answerTyped for a turn whose words came in a voice note, or waited behind another message.
func answerSpoken(ctx context.Context, t *Turn) (answered bool, err error) {
	own := t.Items[len(t.Items)-1]
	if len(t.entries) > 1 || t.Edited || own.Origin != "" || slices.ContainsFunc(own.Files, func(f Received) bool { return f.Sent != chat.Voice }) {
		return false, nil
	}
	msg := t.Incoming
	msg.Text, msg.Sent = own.Text, cmp.Or(t.entries[0].Value.Sent, t.entries[0].Value.Received)
	var cards []store.ShownCard
	if err := t.View(ctx, func(tx *store.Tx) { cards = cardsInView(tx, msg, true) }); err != nil {
		return false, err
	}
	return answerCard(ctx, t.records, t.Chat, msg, cards)
}

// cardsInView lists the cards that a message may be the answer to, newest first.
func cardsInView(tx *store.Tx, msg chat.Incoming, addressed bool) []store.ShownCard {
	conv := msg.At.Conversation()
	cards, _ := store.ShownCards.Get(tx, conv)
	slices.Reverse(cards)
	return slices.DeleteFunc(cards, func(card store.ShownCard) bool {
		read := card.At
		if msg.Quote == nil && AnswerIn(msg.Text) == Yes {
			read = read.Add(ReadingTime)
		}
		// Platforms give the time in whole seconds.
		early := msg.Sent.Before(read) && !msg.Sent.Equal(read.Truncate(time.Second))
		// Once the conversation has gone on, a yes may be about something else.
		passed := card.Turn != store.History.Last(tx, conv) || card.Buried || card.TalkedOver && !addressed
		return early || passed && msg.Quote == nil
	})
}

// answerCard presses the button that a message stands for, on the card that it quotes or else the first that is open.
func answerCard(ctx context.Context, records *store.Store, id chat.ID, msg chat.Incoming, cards []store.ShownCard) (answered bool, err error) {
	if len(cards) == 0 || AnswerIn(msg.Text) == "" {
		return false, nil
	}
	// The key is kept with the card, so that a message that comes twice cannot answer a second one.
	key := "typed/" + string(id) + "/" + msg.Key
	for _, card := range cards {
		var found bool
		err = records.Write(ctx, card.Chat, func(tx *store.Tx) {
			menu, there := store.Menus.Get(tx, card.Menu)
			posted, _ := store.Posts.Get(tx, msg.At.String()+"/"+card.Menu)
			_, answered = store.Seen.Get(tx, key)
			found = answered || there && !menu.Used && (msg.Quote == nil || msg.Quote.Ref == posted.Ref)
			place := func(answer string) int {
				return slices.Index(menu.Choices, store.Choice{Action: store.ActionAnswer, Arg: answer})
			}
			if found && !answered && place(Yes) >= 0 && place(No) >= 0 {
				press := chat.Press{Key: key, At: msg.At, From: msg.From, Button: key, When: msg.Sent}
				answered = buttonPress{press, tx, card.Menu, menu, place(AnswerIn(msg.Text))}.use(id).IsZero()
			}
		})
		if found || err != nil {
			break
		}
	}
	return answered, err
}
