package parcel

import (
	"context"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/internal/workspace"
)

// Sight is what a received file turned out to be, by its bytes.
type Sight struct {
	Path string
	Kind chat.Kind
	// Facts describe it to the model: "video, 4 s, 720x1280, 15 MB".
	Facts string
	// Image is set for a picture that the model can be shown.
	Image *transcript.Image
	// Load names the capabilities that deal with it.
	Load []string
}

// Look examines a workspace file. With an error, the Sight still names the file,
// and the error is worth telling the person.
func (p *Post) Look(_ context.Context, ws *workspace.Workspace, path string) (Sight, error) {
	sight := Sight{Path: path, Kind: chat.Document}
	file, err := ws.Open(path)
	if err != nil {
		return sight, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return sight, err
	}
	sight.Facts = humanize.Bytes(uint64(info.Size()))
	return sight, nil
}

// Picture returns the bytes of an Image from Look.
func Picture(ws *workspace.Workspace, image transcript.Image) ([]byte, error) {
	dir, err := ws.Private("pictures")
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, filepath.Base(image.Name)))
}
