package speech

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"remora/internal/chat"
	"remora/locales"
	"remora/media"
	"remora/runtime/inbox"
	"remora/store"
	"remora/tools"
)

const (
	// momentAction is that of a moment's button, and the name of the sense that finding them needs.
	momentAction = "moments"
	mostMoments  = 5
)

var momentLine = regexp.MustCompile(`(?m)(\d[\d:.]*) *[-–] *(\d[\d:.]*)\W*?\| *(\S.*)$`)

// moment is what a button cuts out of a file.
type moment struct {
	Path  string `json:"path"`
	Stamp string `json:"stamp"`
	Range string `json:"range"`
}

// offerMoments has the chat's model choose the best parts of a recording, and gives each a button.
func (e ear) offerMoments(ctx context.Context, file media.File, heard Transcript) (tools.Result, error) {
	language := e.env.Settings.Language
	answer, err := e.ask(ctx, "Choose the three to five moments of this transcript that would make the best short clips, best first. "+
		"Each must make sense alone, begin and end with a whole sentence, and last 15 to 60 seconds. Answer with a line each, as START-END|title, "+
		fmt.Sprintf("with the transcript's times and a title of up to five words in the language %q, and nothing else.", locales.Match(language)),
		timed(phrases(heard.Words, lineWidth)))
	if err != nil {
		return tools.Result{}, err
	}
	var lines []string
	var rows [][]store.Option
	for _, line := range momentLine.FindAllStringSubmatch(answer, -1) {
		from, to, err := media.Step{Start: media.Time(line[1]), End: media.Time(line[2])}.Span(file.Duration)
		if err != nil || len(rows) == mostMoments {
			continue
		}
		title := e.engine.Gate.Mask(e.env.Chat, chat.Clip(strings.Trim(line[3], " *\"\r"), 40))
		arg, _ := json.Marshal(moment{file.Name, heard.Stamp, media.Clock(from) + "-" + media.Clock(to)}) // plain data
		lines = append(lines, fmt.Sprintf("%s–%s %s", media.Clock(math.Floor(from)), media.Clock(math.Ceil(to)), title))
		rows = append(rows, []store.Option{{Label: strconv.Itoa(len(lines)) + ". " + title, Choice: store.Choice{Action: momentAction, Arg: string(arg)}}})
	}
	if rows == nil {
		return tools.Result{}, locales.New("speech.no_moments").File("Name", file.Name)
	}
	result := tools.Result{Text: "The best moments:\n" + strings.Join(lines, "\n"), Outside: true}
	if !e.env.Run.Speaks() {
		return result, nil
	}
	text := locales.New("speech.moments").Markdown(language) + "\n"
	for i, line := range lines {
		text += fmt.Sprintf("\n%d. %s", i+1, chat.Escape(line))
	}
	// The buttons of a result go after one press, and here each is to be pressed.
	menu := store.Menu{Conversation: e.env.Conversation, At: e.env.At, User: e.env.Run.Starter.ID}
	result.Final, result.Commit = true, func(tx *store.Tx) {
		tx.Send(menu.At, chat.Outgoing{Text: text, Buttons: tx.Offer(chat.NewToken(), menu, rows...)})
	}
	return result, nil
}

func cutMoment(_ context.Context, t *inbox.Turn) error {
	var m moment
	if json.Unmarshal([]byte(t.Choice.Arg), &m) != nil {
		return locales.New("press.stale")
	}
	if err := t.Workspace.CheckStamp(m.Path, m.Stamp); err != nil {
		return err
	}
	return t.Call("[Tapped: the moment "+m.Range+"]", "media_edit", struct {
		Input string `json:"input"`
		media.Preset
	}{m.Path, media.Preset{Operation: "trim", Keep: []string{m.Range}}})
}
