package intake

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/parcel"
)

const (
	attachmentsDir   = "attachments"
	downloadAttempts = 3
	longestName      = 200 // bytes
)

// fetcher brings a turn's attachments into the workspace, and tells the person of those it cannot.
type fetcher struct {
	*Intake
	turn            *Turn
	fetched, failed int
}

func (t *Turn) oversized(file chat.Attachment) bool { return file.Size > t.Adapter.Limits().Download }

func (t *Turn) hasOversized() bool {
	return slices.ContainsFunc(t.Messages(), func(msg chat.Incoming) bool { return slices.ContainsFunc(msg.Files, t.oversized) })
}

func (f *fetcher) all(ctx context.Context, files []chat.Attachment) []Received {
	var received []Received
	for _, file := range files {
		name, err := f.save(ctx, file)
		if err != nil {
			f.failed++
			problem := f.explain(file, err)
			f.turn.Say(problem)
			received = append(received, Received{Sight: parcel.Sight{Path: file.Name}, Sent: file.Kind, Problem: problem.Error()})
			continue
		}
		sight, err := f.Post.Look(ctx, f.turn.Workspace, name)
		if err != nil {
			f.failed++
			f.turn.Say(locales.Explain(err))
			sight.Facts += "; " + err.Error()
		} else {
			f.fetched++
		}
		received = append(received, Received{Sight: sight, Sent: file.Kind})
	}
	return received
}

func (f *fetcher) explain(file chat.Attachment, err error) locales.Text {
	if errors.Is(err, chat.ErrTooBig) {
		limit := humanize.IBytes(uint64(f.turn.Adapter.Limits().Download))
		return locales.New("intake.too_big").Code("Name", file.Name).With("Limit", strings.Replace(limit, "i", "", 1))
	}
	return locales.New("intake.download_failed").Code("Name", file.Name).Nest("Reason", locales.Explain(err))
}

func (f *fetcher) save(ctx context.Context, file chat.Attachment) (name string, err error) {
	if f.turn.oversized(file) {
		return "", chat.ErrTooBig
	}
	scratch, err := f.turn.Workspace.Scratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	temp := filepath.Join(scratch, "download")
	for attempt := 1; ; attempt++ {
		err = f.download(ctx, file, temp)
		// An adapter gives a sentence for a failure that it knows will not pass.
		if _, final := errors.AsType[locales.Text](err); err == nil || final || errors.Is(err, chat.ErrTooBig) || attempt == downloadAttempts {
			break
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(time.Duration(attempt) * 500 * time.Millisecond):
		}
	}
	if err != nil {
		return "", err
	}
	_, err = f.turn.Workspace.Record(ctx, "", func() error {
		name, err = f.turn.Workspace.Adopt(temp, path.Join(attachmentsDir, safeName(file.Name)))
		return err
	})
	return name, err
}

func (f *fetcher) download(ctx context.Context, file chat.Attachment, to string) error {
	body, err := f.turn.Adapter.Download(ctx, file)
	if err != nil {
		return err
	}
	defer body.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	limit := f.turn.Adapter.Limits().Download
	size, err := io.Copy(out, io.LimitReader(body, limit+1))
	if size > limit {
		err = chat.ErrTooBig
	}
	return errors.Join(err, out.Close())
}

// safeName keeps a sender's file name as far as it is one plain name.
func safeName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, name)
	if len(name) > longestName {
		ext := path.Ext(name)
		ext = ext[:min(len(ext), 16)]
		name = strings.ToValidUTF8(name[:longestName-len(ext)]+ext, "")
	}
	if strings.Trim(name, ". ") == "" {
		return "file"
	}
	return name
}
