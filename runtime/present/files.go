package present

import (
	"slices"

	"remora/internal/chat"
	"remora/store"
)

const albumSize = 10

// A call's files are held until the run ends or waits for a person, since a later call may yet build on them.
func (e FilesMade) show(p *Presenter) {
	run := p.conv.Run
	for _, path := range e.Outcome.Consumed {
		p.dropFile(path)
	}
	for i, file := range e.Outcome.Products {
		sentBefore := func(f store.ResultFile) bool { return f.Sent && f.Source == file.Source && f.Stamp == file.Stamp }
		if slices.ContainsFunc(run.Products, sentBefore) {
			p.discard = append(p.discard, file.Message)
			continue
		}
		p.dropFile(file.Source)
		run.Products = append(run.Products, file)
		if e.Outcome.Files[i].Now {
			p.sendFile(len(run.Products) - 1)
		}
	}
}

func (p *Presenter) dropFile(source string) {
	p.conv.Run.Products = slices.DeleteFunc(p.conv.Run.Products, func(f store.ResultFile) bool {
		drop := !f.Sent && f.Source == source
		if drop {
			p.discard = append(p.discard, f.Message)
		}
		return drop
	})
}

// sendFiles sends the files still held.
func (p *Presenter) sendFiles() {
	for i, file := range p.conv.Run.Products {
		if !file.Sent {
			p.sendFile(i)
		}
	}
}

// sendFile sends one file, with those of its album that follow it.
func (p *Presenter) sendFile(first int) {
	files := p.conv.Run.Products
	lead := files[first]
	msg := chat.Outgoing{Text: lead.Message.Text}
	for i := first; i < len(files) && len(msg.Files) < albumSize; i++ {
		if i == first || lead.Album != "" && files[i].Album == lead.Album && !files[i].Sent {
			msg.Files = append(msg.Files, files[i].Message.Files...)
			files[i] = store.ResultFile{Source: files[i].Source, Stamp: files[i].Stamp, Sent: true}
		}
	}
	if p.conv.Run.Terms.Origin == store.FromAPI {
		p.discard = append(p.discard, msg)
		return
	}
	p.send(msg, lead.Choices...)
}
