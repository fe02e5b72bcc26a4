package inbox

import (
	"context"
	"io"
	"testing"
	"time"

	"remora/internal/chat"
	"remora/internal/workspace"
)

type crampedAdapter struct{ chat.Adapter }

func (crampedAdapter) Limits() chat.Limits { return chat.Limits{Download: 100} }

func (crampedAdapter) Download(context.Context, chat.Attachment) (io.ReadCloser, error) {
	return nil, workspace.ErrDiskFull
}

func TestADiskThatWasFullForAMomentEndsNoDownload(t *testing.T) {
	try := download{adapter: crampedAdapter{}, ws: workspace.New(t.TempDir(), t.TempDir()), file: chat.Attachment{Size: 1}, patience: time.Minute}
	if err := try.run(t.Context()); err == nil || try.final {
		t.Errorf("after %v, final is %v", err, try.final)
	}
}
