package inbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/locales"
)

const (
	longestName = 200 // bytes
	// A download that stands still is begun again: soon at first, and later with patience for a bad line.
	firstStall, laterStall = 15 * time.Second, 2 * time.Minute
	impatientTries         = 20
	// A platform may itself fetch a file over bigFile before it answers, at slowestRelay bytes a second.
	bigFile, slowestRelay = 20 << 20, 50_000
)

var errStalled = errors.New("the download stalled")

// download is one try at bringing an attachment into a workspace.
type download struct {
	adapter chat.Adapter
	ws      *workspace.Workspace
	file    chat.Attachment
	// patience is how long it may stand still.
	patience time.Duration

	// moved is when it began or last got any bytes.
	moved time.Time
	body  io.Reader
	stall *time.Timer

	// The rest is how it went. Final means that no later try would succeed, and noRoom that one would on a disk with room.
	saved         string
	failure       error
	final, noRoom bool
}

func (d *download) run(ctx context.Context) error {
	d.saved, d.failure = d.save(ctx)
	// A failure that is known to last comes as a sentence. So does a full disk, which others may free, or already have.
	_, known := errors.AsType[locales.Text](d.failure)
	d.noRoom = known && (workspace.IsDiskFull(d.failure) || d.ws.Spare() <= d.file.Size) && d.file.Size <= d.adapter.Limits().Download
	d.final = known && !d.noRoom
	return d.failure
}

func (d *download) save(ctx context.Context) (saved string, err error) {
	d.moved = time.Now()
	if err := d.ws.Room(d.file.Size); err != nil {
		return "", err
	}
	if d.file.Size > d.adapter.Limits().Download {
		return "", chat.ErrTooBig
	}
	scratch, err := d.ws.Scratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	temp := filepath.Join(scratch, "download")
	if err := d.copyTo(ctx, temp); err != nil {
		return "", err
	}
	return SaveAttachment(ctx, d.ws, temp, d.file.Name)
}

func (d *download) copyTo(ctx context.Context, path string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	wait := d.patience
	if d.file.Size > bigFile {
		wait += time.Duration(d.file.Size/slowestRelay) * time.Second
	}
	d.stall = time.AfterFunc(wait, func() { cancel(errStalled) })
	defer d.stall.Stop()
	body, err := d.adapter.Download(ctx, d.file)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer body.Close()
	out, err := os.Create(path)
	if err != nil {
		return workspace.Explain(err, "")
	}
	limit := d.adapter.Limits().Download
	d.body = io.LimitReader(body, limit+1)
	size, err := d.ws.Copy(out, d)
	if size > limit {
		err = chat.ErrTooBig
	}
	return errors.Join(err, out.Close())
}

func (d *download) Read(p []byte) (int, error) {
	d.stall.Reset(d.patience)
	n, err := d.body.Read(p)
	if n > 0 {
		d.moved = time.Now()
	}
	return n, err
}

// SaveAttachment moves a received file among a workspace's attachments, under its sender's name for it.
func SaveAttachment(ctx context.Context, ws *workspace.Workspace, source, name string) (saved string, err error) {
	return ws.Receive(ctx, source, path.Join(workspace.Attachments, safeName(name)))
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
