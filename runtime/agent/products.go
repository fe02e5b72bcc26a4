package agent

import (
	"slices"

	"remora/internal/chat"
	"remora/runtime/gate"
	"remora/store"
)

const albumSize = 10

// takeProducts holds a call's files until the run ends or waits for a person,
// since a later call may yet build on them.
func (t *turn) takeProducts(tx *store.Tx, out gate.Outcome) {
	run := t.conv.Run
	for _, path := range out.Consumed {
		t.dropProduct(path)
	}
	for i, product := range out.Products {
		sentBefore := func(p store.ResultFile) bool { return p.Sent && p.Source == product.Source && p.Stamp == product.Stamp }
		if slices.ContainsFunc(run.Products, sentBefore) {
			t.discard = append(t.discard, product.Message)
			continue
		}
		t.dropProduct(product.Source)
		run.Products = append(run.Products, product)
		if out.Files[i].Now {
			t.sendProduct(tx, len(run.Products)-1)
		}
	}
}

func (t *turn) dropProduct(source string) {
	t.conv.Run.Products = slices.DeleteFunc(t.conv.Run.Products, func(p store.ResultFile) bool {
		drop := !p.Sent && p.Source == source
		if drop {
			t.discard = append(t.discard, p.Message)
		}
		return drop
	})
}

// sendProducts sends the files still held, and reports whether the run has sent any at all.
func (t *turn) sendProducts(tx *store.Tx) bool {
	for i, product := range t.conv.Run.Products {
		if !product.Sent {
			t.sendProduct(tx, i)
		}
	}
	return len(t.conv.Run.Products) > 0
}

// sendProduct sends one product, with those of its album that follow it.
func (t *turn) sendProduct(tx *store.Tx, first int) {
	products := t.conv.Run.Products
	lead := products[first]
	msg := chat.Outgoing{Text: lead.Message.Text}
	for i := first; i < len(products) && len(msg.Files) < albumSize; i++ {
		if i == first || lead.Album != "" && products[i].Album == lead.Album && !products[i].Sent {
			msg.Files = append(msg.Files, products[i].Message.Files...)
			products[i] = store.ResultFile{Source: products[i].Source, Stamp: products[i].Stamp, Sent: true}
		}
	}
	if t.conv.Run.Terms.Origin == store.FromAPI {
		t.discard = append(t.discard, msg)
		return
	}
	t.send(tx, msg, lead.Choices...)
}
