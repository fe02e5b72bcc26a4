// Package attachments carries files across the chat's edge: it readies a workspace
// file for sending, and describes a received one to the model.
package attachments

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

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

// Order asks for a workspace file to be made ready for sending.
type Order struct {
	Chat       chat.ID
	Path       string
	AsDocument bool
	Limits     chat.Limits
	Language   string
	// Unsent means that no chat will get the file, so it is checked but not copied.
	Unsent bool
	// Progress, if set, hears about the encode that fits a file to the limit.
	Progress func(locales.Text)
}

// pack is Pack without links.
func (p *Packer) pack(ctx context.Context, ws *workspace.Workspace, order Order) (chat.Outgoing, error) {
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
		return chat.Outgoing{}, locales.New("parcel.empty").Code("Name", order.Path)
	}
	job := p.job(ws)
	job.Progress = order.Progress
	defer job.Close()
	// What cannot be read as media still goes out, as a document.
	source, err := job.Open(ctx, order.Path)
	if err != nil {
		source = media.File{Info: media.Info{Size: info.Size()}}
	}
	var msg chat.Outgoing
	var file chat.File
	sent := source.Info
	switch {
	case order.Unsent:
		file = chat.File{Name: filepath.Base(order.Path), Kind: chat.Document, Size: info.Size()}
		present(&file, sent, order.AsDocument)
		return chat.Outgoing{Files: []chat.File{file}}, nil
	case info.Size() <= order.Limits.Upload:
		var content io.Reader
		if content, err = mask.read(in); err == nil {
			file, err = Spool(ws, filepath.Base(order.Path), content)
		}
		msg.Text = mask.note(order.Language)
	default:
		file, sent, err = fit(ctx, job, source, order)
		msg.Text = oversized(locales.New("parcel.fitted"), order, info.Size()).Markdown(order.Language)
	}
	if err != nil {
		return chat.Outgoing{}, err
	}
	present(&file, sent, order.AsDocument)
	addThumbnail(ctx, job, source, &file)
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
