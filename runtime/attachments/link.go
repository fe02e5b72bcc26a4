package attachments

import (
	"context"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/locales"
)

// Pack returns a message that carries a private copy of the file, so that later
// changes to the workspace cannot alter what is sent. Its Text, if any, is a note
// for the person. Delivery removes the copy; Discard does if it is not sent.
// Where there are links, a file over the limit gets one, and the message may have no Files.
func (p *Packer) Pack(ctx context.Context, ws *workspace.Workspace, order Order) (chat.Outgoing, error) {
	msg, failure := p.pack(ctx, ws, order)
	for i := range msg.Files {
		msg.Files[i].Source = order.Path
	}
	if p.Link == nil || order.Unsent || ctx.Err() != nil {
		return msg, failure
	}
	in, err := ws.Open(order.Path)
	if err != nil {
		return msg, failure
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil || info.Size() <= order.Limits.Upload {
		return msg, failure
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
