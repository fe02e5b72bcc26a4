package studio

import (
	"context"
	"encoding/json"
	"fmt"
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
		Name: "ocr_image", Capability: capability, Repeatable: true, Programs: append([]string{"tesseract"}, media.PicturePrograms...),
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
	text, err := readPages(ctx, job, picture, in.Languages)
	if err != nil {
		return tools.Result{}, err
	}
	if text == "" {
		none := locales.New("media.no_text").File("Name", picture.Name)
		return tools.Result{Text: none.Error(), Say: none.Markdown(env.Settings.Language)}, nil
	}
	// A block keeps the lines as they were, and is copied with one tap.
	return tools.Result{Text: text, Say: chat.Fence("", text), Outside: true}, nil
}

// readPages reads a picture or, under a heading each, the first pages of a TIFF.
func readPages(ctx context.Context, job *media.Job, picture media.File, languages []string) (string, error) {
	const mostPages = 20
	if picture.Pages < 2 {
		return job.OCR(ctx, picture, languages)
	}
	var pages []string
	for number := 1; number <= min(picture.Pages, mostPages); number++ {
		text, err := job.OCRPage(ctx, picture, number, languages)
		if err != nil {
			return "", err
		}
		pages = append(pages, fmt.Sprintf("## Page %d\n%s", number, text))
	}
	if picture.Pages > mostPages {
		pages = append(pages, fmt.Sprintf("(Pages %d to %d were not read.)", mostPages+1, picture.Pages))
	}
	return strings.Join(pages, "\n\n"), nil
}
