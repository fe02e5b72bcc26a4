package vfs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"remora/internal/ctxio"
	"remora/tools"
	"remora/tools/fs/place"
)

// mostOutput bounds what one command prints, which is held in memory.
const mostOutput = 8 << 20

// command is a file command that runs inside the bot.
type command struct {
	usage string
	// letters are its flags, and valued those that take a value.
	letters string
	valued  []string
	// least is how many other arguments it needs.
	least int
	// literal commands take an unknown flag as text.
	literal, writes bool
	run             func(*shell, options) error
}

var commands = map[string]command{
	"ls":    {usage: "ls [-la] [PATH…]", letters: "la1hF", run: (*shell).ls},
	"find":  {usage: "find [PATH…] [-name GLOB] [-type f|d]", valued: []string{"-name", "-type"}, run: (*shell).find},
	"cat":   {usage: "cat FILE…", run: (*shell).cat},
	"head":  {usage: "head [-n LINES] FILE…", valued: []string{"-n"}, run: (*shell).head},
	"tail":  {usage: "tail [-n LINES] FILE…", valued: []string{"-n"}, run: (*shell).tail},
	"wc":    {usage: "wc [-lwc] FILE…", letters: "lwc", run: (*shell).wc},
	"grep":  {usage: "grep [-rinvlF] REGEXP PATH…", letters: "rRinvlFE", least: 1, run: (*shell).grep},
	"echo":  {usage: "echo [-n] TEXT…", letters: "n", literal: true, run: (*shell).echo},
	"mkdir": {usage: "mkdir FOLDER…", letters: "p", least: 1, writes: true, run: (*shell).mkdir},
	"touch": {usage: "touch FILE…", least: 1, writes: true, run: (*shell).touch},
	"cp":    {usage: "cp [-r] FROM… TO", letters: "rRf", least: 2, writes: true, run: (*shell).cp},
	"mv":    {usage: "mv FROM… TO", letters: "f", least: 2, writes: true, run: (*shell).mv},
	"rm":    {usage: "rm [-rf] PATH…", letters: "rRf", least: 1, writes: true, run: (*shell).rm},
}

// shell is what one command runs in: its folders, its input and its output.
type shell struct {
	*mounts
	ctx context.Context
	in  io.Reader // nil unless it follows a pipe
	out output
}

// output remembers that it overflowed, so that commands need not check each write.
type output struct {
	text bytes.Buffer
	full bool
	turn *bulkyTurn
}

// bulkyTurn is taken when a call first holds much in memory, and kept until it ends.
type bulkyTurn struct {
	ctx  context.Context
	done func()
}

func (t *bulkyTurn) hold(size int) (err error) {
	if size > tools.Bulky && t.done == nil {
		t.done, err = tools.TakeBulkyTurn(t.ctx)
	}
	return err
}

func (t *bulkyTurn) end() {
	if t.done != nil {
		t.done()
	}
}

var errFull = errors.New("it printed over 8 MiB; use cp for a whole file, or head, tail or grep")

func (o *output) Write(p []byte) (int, error) {
	o.full = o.full || o.text.Len()+len(p) > mostOutput
	if o.full {
		return 0, errFull
	}
	if err := o.turn.hold(o.text.Len() + len(p)); err != nil {
		return 0, err
	}
	return o.text.Write(p)
}

// halted returns why a long command should stop.
func (s *shell) halted() error {
	if s.out.full {
		return errFull
	}
	return s.ctx.Err()
}

func (s *shell) read(p place.Place, use func(name string, content io.Reader) error) error {
	file, err := p.Workspace.Open(p.Rel)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(p.String(), ctxio.Reader(s.ctx, file))
}

// each does something to every place that words name, and stops at the first failure.
func (s *shell) each(words []word, do func(place.Place) error) error {
	places, err := s.expand(words)
	for i := 0; i < len(places) && err == nil; i++ {
		err = do(places[i])
	}
	return err
}

// walk visits a place and all under it, following no link.
func walk(top place.Place, visit func(place.Place, fs.FileInfo) error) error {
	describe := func(p place.Place, _ []fs.DirEntry, unreadable error) error {
		info, err := p.Root.Lstat(p.Rel)
		if err == nil {
			err = visit(p, info)
		}
		return p.Explain(cmp.Or(err, unreadable))
	}
	if info, err := top.Root.Lstat(top.Rel); err != nil || !info.IsDir() {
		return describe(top, nil, nil)
	}
	return top.Walk(describe)
}
