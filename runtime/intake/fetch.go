package intake

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/locales"
	"remora/runtime/parcel"
	"remora/store"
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

// recall returns a quote's files, pointing at the workspace's own if that is what the message carried:
// the platform's copy may be recompressed, or too big to download.
func (f *fetcher) recall(ctx context.Context, quote *chat.Quote) []chat.Attachment {
	if len(quote.Files) != 1 || quote.Ref == "" || quote.Files[0].Saved != "" {
		return quote.Files
	}
	var carried store.Carried
	_ = f.turn.View(ctx, func(tx *store.Tx) { carried, _ = store.CarriedFiles.Get(tx, store.CarrierKey(f.turn.At, quote.Ref)) })
	file := quote.Files[0]
	if size, there := f.size(carried.Path); there && (size == carried.Size || f.turn.oversized(file)) {
		file.Saved = carried.Path
	}
	return []chat.Attachment{file}
}

func (f *fetcher) size(path string) (size int64, there bool) {
	file, err := f.turn.Workspace.Open(path)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, false
	}
	return info.Size(), true
}

// all fetches the files of the message ref.
func (f *fetcher) all(ctx context.Context, ref string, files []chat.Attachment) []Received {
	var received []Received
	for _, file := range files {
		name, err := f.save(ctx, file)
		if err != nil {
			f.failed++
			problem, tooBig := f.explain(file, err), errors.Is(err, chat.ErrTooBig)
			if tooBig {
				f.turn.Oversized = append(f.turn.Oversized, file)
			}
			if !tooBig || f.TooBig == nil {
				f.turn.Say(problem)
			}
			received = append(received, Received{Sight: parcel.Sight{Path: file.Name}, Sent: file.Kind, Problem: problem.Error()})
			continue
		}
		if size, there := f.size(name); there && len(files) == 1 && ref != "" {
			f.turn.Then(func(tx *store.Tx) {
				store.CarriedFiles.Put(tx, store.CarrierKey(f.turn.At, ref), store.Carried{Path: name, Size: size, At: time.Now()})
			})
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
		return locales.New("intake.too_big").Code("Name", file.Name).With("Limit", Megabytes(f.turn.Adapter.Limits().Download))
	}
	return locales.New("intake.download_failed").Code("Name", file.Name).Nest("Reason", locales.Explain(err))
}

// Megabytes writes a download limit as platforms do, whose megabyte is 2²⁰ bytes.
func Megabytes(limit int64) string {
	return strings.Replace(humanize.IBytes(uint64(limit)), "i", "", 1)
}

func (f *fetcher) save(ctx context.Context, file chat.Attachment) (name string, err error) {
	if file.Saved != "" {
		return file.Saved, nil
	}
	if err := f.turn.Workspace.Room(file.Size); err != nil {
		return "", err
	}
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
	return Adopt(ctx, f.turn.Workspace, temp, file.Name)
}

// Adopt moves a received file among a workspace's attachments, under its sender's name for it.
func Adopt(ctx context.Context, ws *workspace.Workspace, source, name string) (saved string, err error) {
	return ws.Receive(ctx, source, path.Join(attachmentsDir, safeName(name)))
}

func (f *fetcher) download(ctx context.Context, file chat.Attachment, to string) error {
	body, err := f.turn.Adapter.Download(ctx, file)
	if err != nil {
		return err
	}
	defer body.Close()
	out, err := os.Create(to)
	if err != nil {
		return workspace.Explain(err, "")
	}
	limit := f.turn.Adapter.Limits().Download
	size, err := io.Copy(out, io.LimitReader(body, limit+1))
	if size > limit {
		err = chat.ErrTooBig
	} else if errors.Is(err, syscall.ENOSPC) {
		err = workspace.Explain(err, "")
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
