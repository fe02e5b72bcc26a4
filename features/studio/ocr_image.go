package studio

import (
	"context"
	"encoding/json"
	"strings"

	"remora/internal/chat"
	"remora/locales"
	"remora/media"
	"remora/tools"
	"remora/tools/mediajob"
)

type ocrInput struct {
	Path      string    `json:"path"`
	Languages languages `json:"languages,omitempty" types:"array,string" jsonschema:"eng, fas, rus, chi_sim; default: the chat's and eng"`
}

// languages are given as a list or, as tesseract takes them, "fas+eng".
type languages []string

func (l *languages) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) != nil {
		return json.Unmarshal(data, (*[]string)(l))
	}
	*l = strings.FieldsFunc(joined, func(r rune) bool { return r == '+' || r == ',' || r == ' ' })
	return nil
}

func ocrImageTool() *tools.Tool {
	return tools.New(tools.Spec[ocrInput]{
		Name: "ocr_image", Capability: capability, Repeatable: true, Programs: []string{"ffmpeg", "tesseract"},
		Description: "Read the text in a picture.",
		Run:         mediajob.Run(ocrImage),
	})
}

func ocrImage(ctx context.Context, env *tools.Env, job *media.Job, in ocrInput) (tools.Result, error) {
	picture, err := job.Open(ctx, in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	if len(in.Languages) == 0 {
		in.Languages = media.OCRLanguages(env.Settings.Language)
	}
	text, err := job.OCR(ctx, picture, in.Languages)
	if err != nil {
		return tools.Result{}, err
	}
	if text == "" {
		none := locales.New("media.no_text").Code("Name", picture.Name)
		return tools.Result{Text: none.Error(), Say: none.Markdown(env.Settings.Language)}, nil
	}
	// A block keeps the lines as they were, and is copied with one tap.
	return tools.Result{Text: text, Say: chat.Fence("", text), Outside: true}, nil
}
