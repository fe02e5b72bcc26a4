package studio

import (
	"context"
	"encoding/json"
	"slices"

	"remora/internal/chat"
	"remora/locales"
	"remora/media"
	"remora/runtime/inbox"
	"remora/store"
	"remora/tools"
)

// A menu shows the likeliest buttons at first, and the rest after a tap on More.
const buttonsInARow, likeliest = 3, 6

// NextEdits returns the buttons for a file's edits. It is the mediajob.NextEdits of every feature that makes media.
func NextEdits(env *tools.Env, path string, info media.Info) [][]store.Option {
	return editsBut(nil, env, path, info)
}

func editsBut(done []string, env *tools.Env, path string, info media.Info) [][]store.Option {
	about := describe(env.Workspace, path, info)
	about.Done = done
	about.Senses = env.Senses.OfferedTo(env.Run.Starter)
	return firstPage(env.Settings.Language, about, nil)
}

// options lists the buttons for a file or an album. Those that only an odd file gets are apart, so that they push no other aside.
func options(language string, about subject) (usual, special []store.Option) {
	for _, b := range allButtons() {
		option := store.Option{Label: b.Label.Plain(language), Choice: press{subject: about, Button: b.ID}.choice()}
		switch {
		case !b.suits(about):
		case b.NeedsHEVC:
			special = append(special, option)
		default:
			usual = append(usual, option)
		}
	}
	return usual, special
}

// firstPage returns the likeliest buttons, and under them a row of the extra ones and More, which keeps the steps of Same again.
func firstPage(language string, about subject, steps []json.RawMessage, extra ...store.Option) [][]store.Option {
	usual, special := options(language, about)
	last := slices.Concat(extra, special)
	// More would only take the place of a seventh.
	if len(usual) > likeliest+1 {
		usual = usual[:likeliest]
		last = append(last, store.Option{Label: locales.New("edit.more").Plain(language), Choice: press{subject: about, Button: moreButton, Steps: steps}.choice()})
	}
	return append(rows(usual), rows(last)...)
}

// showMore unfolds a menu in place. Under a file, whose message cannot be rewritten, it sends the rest as a new one.
func showMore(t *inbox.Turn, about subject, steps []json.RawMessage) {
	usual, special := options(t.Language(), about)
	if !about.InMenu {
		t.Say(locales.New("edit.more_for").Code("Name", about.name()), rows(usual[min(likeliest, len(usual)):])...)
		return
	}
	text, again := offerAgain(t.Language(), locales.New("edit.single").Markdown(t.Language()), about, steps)
	t.Show(text, append(rows(usual), rows(slices.Concat(again, special))...)...)
}

func rows(list []store.Option) [][]store.Option {
	return slices.Collect(slices.Chunk(list, buttonsInARow))
}

func onlyFiles(msg chat.Incoming) bool {
	return !msg.Group && msg.Text == "" && len(msg.Files) > 0
}

// offerMenu answers files that came with no words with their buttons. It reports whether it did.
func (m menus) offerMenu(ctx context.Context, t *inbox.Turn) (bool, error) {
	var files []inbox.Received
	for _, item := range t.Items {
		// A reply, a voice note or a sticker is part of the conversation.
		spoken := slices.ContainsFunc(item.Files, func(f inbox.Received) bool { return f.Sent == chat.Voice || f.Sent == chat.Sticker })
		if item.Text != "" || item.Quoted || spoken {
			return false, nil
		}
		files = append(files, item.Files...)
	}
	// So is a file that comes while the model is at work, which may have asked for it.
	busy := false
	err := t.View(ctx, func(tx *store.Tx) {
		conv, _ := store.Conversations.Get(tx, t.Conversation)
		busy = conv.Run != nil && !conv.Run.Direct && conv.Run.Outage == nil
	})
	if err != nil || busy {
		return false, err
	}
	buttons, text := m.pdfChoices(t, files)
	if len(buttons) == 0 && len(files) == 1 {
		buttons, text, err = m.fileMenu(ctx, t, files[0])
	} else if len(buttons) == 0 {
		buttons, text, err = m.albumMenu(ctx, t, files)
	}
	if err != nil || len(buttons) == 0 {
		return false, err
	}
	t.Note()
	t.Send(chat.Outgoing{Text: text}, buttons...)
	return true, nil
}

func (m menus) fileMenu(ctx context.Context, t *inbox.Turn, file inbox.Received) (buttons [][]store.Option, markdown string, err error) {
	about := describe(t.Workspace, file.Path, file.Media)
	about.InMenu, about.Senses = true, m.senses.OfferedTo(t.From)
	steps, err := repeatable(ctx, t, file.Media)
	markdown, again := offerAgain(t.Language(), locales.New("edit.single").Markdown(t.Language()), about, steps)
	return firstPage(t.Language(), about, steps, again...), markdown, err
}

func (m menus) albumMenu(ctx context.Context, t *inbox.Turn, files []inbox.Received) (buttons [][]store.Option, markdown string, err error) {
	markdown = locales.New("edit.album").Markdown(t.Language())
	paths := map[media.Kind][]string{}
	for _, file := range files {
		kind := file.Media.Kind
		if kind == media.Animation {
			kind = media.Video
		}
		paths[kind] = append(paths[kind], file.Path)
	}
	var list []store.Option
	for _, kind := range []media.Kind{media.Image, media.Video, media.Audio} {
		if len(paths[kind]) < 2 {
			continue
		}
		about := newSubject(t.Workspace, kind, paths[kind]...)
		about.Senses = m.senses.OfferedTo(t.From)
		usual, _ := options(t.Language(), about)
		if kind == media.Image {
			steps, err := repeatable(ctx, t, media.Info{Kind: kind})
			if err != nil {
				return nil, "", err
			}
			var again []store.Option
			markdown, again = offerAgain(t.Language(), markdown, about, steps)
			usual = append(slices.Insert(usual, min(2, len(usual)), albumPDF(t, paths[kind])...), again...)
		}
		// Two buttons that both say Join could not be told apart.
		if list = append(list, usual...); kind == media.Video {
			break
		}
	}
	return rows(list), markdown, nil
}
