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

// turnFiles finds a turn's attachments in the workspace, and describes them.
type turnFiles struct {
	turn   *Turn
	packer *attachments.Packer
	// hasTooBig means that Handlers.TooBig answers for files past the limit.
	hasTooBig       bool
	fetched, failed int
}

// outcome reports false for a file that has still to be downloaded.
func (f *turnFiles) outcome(file chat.Attachment) (got store.Fetched, ended bool) {
	if file.Saved != "" {
		return store.Fetched{Path: file.Saved}, true
	}
	if fetch := f.turn.entries[0].Value.Fetch; fetch != nil {
		got, ended = fetch.Got[file.Ref]
	}
	return got, ended
}

// missing lists the files of the messages, and of what the first one quotes, that have still to be downloaded.
func (f *turnFiles) missing(messages []chat.Incoming) (files unfetched) {
	if quote := messages[0].Quote; quote != nil {
		files = slices.Clone(quote.Files)
	}
	for _, msg := range messages {
		files = append(files, msg.Files...)
	}
	return slices.DeleteFunc(files, func(file chat.Attachment) bool {
		_, ended := f.outcome(file)
		return ended
	})
}

// preferOwnCopy returns a quote whose file points at the workspace's own, if that is what the quoted
// message carried: the platform's copy may be recompressed, or too big to download.
func (f *turnFiles) preferOwnCopy(ctx context.Context, quote *chat.Quote) *chat.Quote {
	if quote == nil || len(quote.Files) != 1 || quote.Ref == "" || quote.Files[0].Saved != "" {
		return quote
	}
	var carried store.MessageFile
	_ = f.turn.View(ctx, func(tx *store.Tx) { carried, _ = store.MessageFiles.Get(tx, store.MessageKey(f.turn.At, quote.Ref)) })
	own, file := *quote, quote.Files[0]
	if size, there := f.size(carried.Path); there && (size == carried.Size || file.Size > f.turn.Adapter.Limits().Download) {
		file.Saved = carried.Path
	}
	own.Files = []chat.Attachment{file}
	return &own
}

func (f *turnFiles) size(path string) (size int64, there bool) {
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

// describe inspects the files of the message ref, and tells the person of any that cannot be used.
func (f *turnFiles) describe(ctx context.Context, ref string, files []chat.Attachment) []Received {
	var received []Received
	for _, file := range files {
		got, _ := f.outcome(file)
		if got.TooBig {
			problem := locales.New("inbox.too_big").Code("Name", file.Name).With("Limit", Megabytes(f.turn.Adapter.Limits().Download))
			got.Problem = problem.Error()
			f.turn.Oversized = append(f.turn.Oversized, file)
			if !f.hasTooBig {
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
		info, err := f.packer.Inspect(ctx, f.turn.Workspace, got.Path)
		if err != nil {
			f.failed++
			f.turn.Say(locales.Explain(err))
			info.Facts += "; " + err.Error()
		} else {
			f.fetched++
		}
		received = append(received, Received{FileInfo: info, Sent: file.Kind})
	}
	return received
}

// Megabytes writes a download limit as platforms do, whose megabyte is 2²⁰ bytes.
func Megabytes(limit int64) string {
	return strings.Replace(humanize.IBytes(uint64(limit)), "i", "", 1)
}
