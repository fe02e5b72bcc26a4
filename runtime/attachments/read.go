package attachments

import (
	"context"
	"os"
	"path/filepath"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/internal/workspace"
	"remora/media"
)

// longestReading is in characters.
const longestReading = 6000

// ReadOut returns the text in an Image from Look, for a model without vision.
// The text is kept, since the picture comes again with every step.
func (p *Packer) ReadOut(ctx context.Context, ws *workspace.Workspace, image transcript.Image, language string) (string, error) {
	readings, err := ws.Private("readings")
	if err != nil {
		return "", err
	}
	pictures, err := ws.Private("pictures")
	if err != nil {
		return "", err
	}
	name, kept := filepath.Base(image.Name), workspace.New(readings, filepath.Dir(readings))
	reading := name + "." + language + ".txt"
	if text, err := os.ReadFile(filepath.Join(readings, filepath.Base(reading))); err == nil {
		return string(text), nil
	}
	// A job sees one folder, which here is that of the kept pictures.
	job := p.job(workspace.New(pictures, filepath.Dir(pictures)))
	defer job.Close()
	file, err := job.Open(ctx, name)
	if err != nil {
		return "", err
	}
	text, err := job.OCR(ctx, file, media.OCRLanguages(language))
	if err != nil {
		return "", err
	}
	text = chat.Clip(text, longestReading)
	return text, kept.Write(reading, []byte(text))
}
