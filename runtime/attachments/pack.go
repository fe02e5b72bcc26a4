// Package attachments readies a workspace file for sending to a chat,
// and describes a received one to the model.
package attachments

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/internal/sandbox"
	"remora/internal/secrets"
	"remora/internal/workspace"
	"remora/locales"
	"remora/media"
)

// Packer is safe for concurrent use.
type Packer struct {
	Sandbox *sandbox.Sandbox
	// Secrets, if set, are masked in the copies of text files.
	Secrets *secrets.Vault
	// Link, if set, is used for files over a platform's limit.
	Link Linker
}

// Linker offers a chat a file for download, and returns its address.
type Linker func(id chat.ID, name string, content io.Reader) (string, error)

func (p *Packer) job(ws *workspace.Workspace) *media.Job {
	return &media.Job{Sandbox: p.Sandbox, Workspace: ws}
}

// PackRequest asks for a workspace file to be made ready for sending.
type PackRequest struct {
	Chat       chat.ID
	Path       string
	AsDocument bool
	Limits     chat.Limits
	Language   string
	// CheckOnly means that no chat will get the file, so it is checked but not copied.
	CheckOnly bool
	// Progress, if set, hears about the encode that fits a file to the limit.
	Progress func(locales.Text)
}

// Pack returns a message that carries a private copy of the file, so that later
// changes to the workspace cannot alter what is sent. Its Text, if any, is a note
// for the person. The outbox removes the copy; Discard does if it is not sent.
// Where there are links, a file over the limit gets one, and the message may have no Files.
func (p *Packer) Pack(ctx context.Context, ws *workspace.Workspace, order PackRequest) (chat.Outgoing, error) {
	mask := &masking{Masker: p.Secrets.For(order.Chat)}
	if rel, ok := folderAt(ws, order.Path); ok {
		return packFolder(ctx, ws, rel, order, mask)
	}
	in, err := ws.Open(order.Path)
	if err != nil {
		return chat.Outgoing{}, err
	}
	defer in.Close()
	info, err := in.Stat()
	switch {
	case err != nil:
		return chat.Outgoing{}, err
	case info.Size() == 0:
		return chat.Outgoing{}, locales.New("attachment.empty").Code("Name", order.Path)
	}
	msg, err := p.packFile(ctx, ws, in, info.Size(), order, mask)
	if p.Link == nil || order.CheckOnly || ctx.Err() != nil || info.Size() <= order.Limits.Upload {
		return msg, err
	}
	name := filepath.Base(order.Path)
	link, err := p.Link(order.Chat, name, in)
	if err != nil {
		Discard(msg)
		return chat.Outgoing{}, err
	}
	if msg.Text != "" {
		msg.Text += "\n\n"
	}
	note := locales.New("links.download").Code("Name", name).With("Size", humanize.Bytes(uint64(info.Size())))
	msg.Text += note.Markdown(order.Language) + "\n<" + link + ">"
	return msg, nil
}

// packFile copies a file that is within the platform's limit, and shrinks one that is not. Only the copying reads in.
func (p *Packer) packFile(ctx context.Context, ws *workspace.Workspace, in *os.File, size int64, order PackRequest, mask *masking) (chat.Outgoing, error) {
	job := p.job(ws)
	job.Progress = order.Progress
	defer job.Close()
	// What cannot be read as media still goes out, as a document.
	source, err := job.Open(ctx, order.Path)
	if err != nil {
		source = media.File{Info: media.Info{Size: size}}
	}
	var msg chat.Outgoing
	var file chat.File
	sent := source.Info
	switch {
	case order.CheckOnly:
		file = chat.File{Name: filepath.Base(order.Path), Kind: chat.Document, Size: size, Source: order.Path}
		describeInline(&file, sent, order.AsDocument)
		return chat.Outgoing{Files: []chat.File{file}}, nil
	case size <= order.Limits.Upload:
		var content io.Reader
		if content, err = mask.read(in); err == nil {
			file, err = Spool(ws, filepath.Base(order.Path), content)
		}
		msg.Text = mask.note(order.Language)
	default:
		file, sent, err = fit(ctx, job, source, order)
		msg.Text = oversized(locales.New("attachment.fitted"), order, size).Markdown(order.Language)
	}
	if err != nil {
		return chat.Outgoing{}, err
	}
	describeInline(&file, sent, order.AsDocument)
	addThumbnail(ctx, job, source, &file)
	file.Source = order.Path
	msg.Files = []chat.File{file}
	if err := ctx.Err(); err != nil {
		Discard(msg)
		return chat.Outgoing{}, err
	}
	return msg, nil
}

// masking hides secrets in the text files of one message.
type masking struct {
	secrets.Masker
	hid bool
}

func (m *masking) read(file *os.File) (io.Reader, error) {
	hidden, err := m.File(file)
	if hidden == "" {
		return file, err
	}
	m.hid = true
	return strings.NewReader(hidden), nil
}

func (m *masking) note(language string) string {
	if !m.hid {
		return ""
	}
	return locales.New("secret.hidden_in_file").Markdown(language)
}

// Spool saves content as a document for the outbox.
func Spool(ws *workspace.Workspace, name string, content io.Reader) (chat.File, error) {
	dir, err := ws.Private("outbox")
	if err != nil {
		return chat.File{}, err
	}
	out, err := os.CreateTemp(dir, "")
	if err != nil {
		return chat.File{}, err
	}
	size, err := ws.Copy(out, content)
	if err = errors.Join(err, out.Sync(), out.Close()); err != nil {
		_ = os.Remove(out.Name())
		return chat.File{}, err
	}
	return chat.File{Path: out.Name(), Name: name, Kind: chat.Document, Size: size}, nil
}

// Discard removes a message's spooled files.
func Discard(msg chat.Outgoing) {
	for _, file := range msg.Files {
		_ = os.Remove(file.Path)
		_ = os.Remove(file.Thumbnail)
	}
}
