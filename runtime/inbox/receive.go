package inbox

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/attachments"
	"remora/store"
)

// unfetched is a turn's answer while these files have still to be downloaded. It is then handled again.
type unfetched []chat.Attachment

func (unfetched) Error() string { return "the message's files are not here yet" }

// receiver describes a turn's attachments once their downloads have ended.
type receiver struct {
	*Intake
	turn            *Turn
	fetched, failed int
}

func (t *Turn) oversized(file chat.Attachment) bool { return file.Size > t.Adapter.Limits().Download }

// outcome reports false for a file that has still to be downloaded.
func (t *Turn) outcome(file chat.Attachment) (store.Fetched, bool) {
	if file.Saved != "" {
		return store.Fetched{Path: file.Saved}, true
	}
	if fetch := t.entries[0].Value.Fetch; fetch != nil {
		if got, ended := fetch.Got[file.Ref]; ended {
			return got, true
		}
	}
	return store.Fetched{}, false
}

// missing lists the files of the turn's messages, and of those quoted, that have still to be downloaded.
func (t *Turn) missing(quoted []chat.Attachment) unfetched {
	files := slices.Clone(quoted)
	for _, msg := range t.Messages() {
		files = append(files, msg.Files...)
	}
	return slices.DeleteFunc(files, func(file chat.Attachment) bool {
		_, ended := t.outcome(file)
		return ended
	})
}

// recall returns a quote's files, pointing at the workspace's own if that is what the message carried:
// the platform's copy may be recompressed, or too big to download.
func (f *receiver) recall(ctx context.Context, quote *chat.Quote) []chat.Attachment {
	if len(quote.Files) != 1 || quote.Ref == "" || quote.Files[0].Saved != "" {
		return quote.Files
	}
	var carried store.MessageFile
	_ = f.turn.View(ctx, func(tx *store.Tx) { carried, _ = store.MessageFiles.Get(tx, store.MessageKey(f.turn.At, quote.Ref)) })
	file := quote.Files[0]
	if size, there := f.size(carried.Path); there && (size == carried.Size || f.turn.oversized(file)) {
		file.Saved = carried.Path
	}
	return []chat.Attachment{file}
}

func (f *receiver) size(path string) (size int64, there bool) {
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

// all describes the files of the message ref.
func (f *receiver) all(ctx context.Context, ref string, files []chat.Attachment) []Received {
	var received []Received
	for _, file := range files {
		got, _ := f.turn.outcome(file)
		if got.TooBig {
			problem := locales.New("intake.too_big").Code("Name", file.Name).With("Limit", Megabytes(f.turn.Adapter.Limits().Download))
			got.Problem, f.turn.Oversized = problem.Error(), append(f.turn.Oversized, file)
			if f.TooBig == nil {
				f.turn.Say(problem)
			}
		}
		if got.Path == "" {
			f.failed++
			received = append(received, Received{FileInfo: attachments.FileInfo{Path: file.Name}, Sent: file.Kind, Problem: got.Problem})
			continue
		}
		if size, there := f.size(got.Path); there && len(files) == 1 && ref != "" {
			f.turn.Then(func(tx *store.Tx) {
				store.MessageFiles.Put(tx, store.MessageKey(f.turn.At, ref), store.MessageFile{Path: got.Path, Size: size, At: time.Now()})
			})
		}
		sight, err := f.Packer.Inspect(ctx, f.turn.Workspace, got.Path)
		if err != nil {
			f.failed++
			f.turn.Say(locales.Explain(err))
			sight.Facts += "; " + err.Error()
		} else {
			f.fetched++
		}
		received = append(received, Received{FileInfo: sight, Sent: file.Kind})
	}
	return received
}

// Megabytes writes a download limit as platforms do, whose megabyte is 2²⁰ bytes.
func Megabytes(limit int64) string {
	return strings.Replace(humanize.IBytes(uint64(limit)), "i", "", 1)
}
