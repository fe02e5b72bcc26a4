package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// apply does something to each place that words name.
func (s *shell) apply(words []word, do func(place) error) error {
	places, err := s.expand(words)
	for i := 0; i < len(places) && err == nil; i++ {
		err = places[i].explain(cmp.Or(s.halted(), do(places[i])))
	}
	return err
}

func (s *shell) mkdir(o options) error {
	return s.apply(o.rest, func(p place) error {
		if err := p.ws.Room(0); err != nil {
			return err
		}
		return p.root.MkdirAll(p.rel, 0o755)
	})
}

func (s *shell) touch(o options) error {
	return s.apply(o.rest, func(p place) error {
		if p.exists() {
			return nil
		}
		if err := p.ws.Room(0); err != nil {
			return err
		}
		return p.ws.Write(p.rel, nil)
	})
}

func (s *shell) rm(o options) error {
	return s.apply(o.rest, func(p place) error {
		info, err := p.root.Lstat(p.rel)
		switch {
		case errors.Is(err, fs.ErrNotExist) && o.has("f"):
			return nil
		case err != nil:
			return err
		case p.rel == ".":
			return fmt.Errorf("%s itself cannot be removed", cmp.Or(p.prefix, home))
		case info.IsDir() && !o.has("rR"):
			return fmt.Errorf("%s is a folder; add -r", p)
		}
		return p.root.RemoveAll(p.rel)
	})
}

// move is a source and where it goes.
type move struct{ from, to place }

// moves pairs each source of cp or mv with its destination.
func (m *mounts) moves(args []word) (moves []move, err error) {
	last := args[len(args)-1].text
	target, err := m.locate(last)
	if err != nil {
		return nil, err
	}
	sources, err := m.expand(args[:len(args)-1])
	for _, from := range sources {
		to := target
		if len(sources) > 1 || strings.HasSuffix(last, "/") || target.isDir() {
			to = target.join(path.Base(from.rel))
		}
		if from.prefix == to.prefix && (from.rel == "." || strings.HasPrefix(to.real()+"/", from.real()+"/")) {
			return nil, fmt.Errorf("%s cannot go into itself", from)
		}
		moves = append(moves, move{from, to})
	}
	return moves, err
}

func (s *shell) cp(o options) error {
	moves, err := s.moves(o.rest)
	for i := 0; i < len(moves) && err == nil; i++ {
		if moves[i].from.isDir() && !o.has("rR") {
			return fmt.Errorf("%s is a folder; add -r", moves[i].from)
		}
		err = s.copy(moves[i])
	}
	return err
}

func (s *shell) copy(m move) error {
	var size int64
	err := m.from.walk(func(from place, _ fs.FileInfo) error {
		// A link is copied as what it leads to.
		if info, err := from.root.Stat(from.rel); err == nil {
			size += info.Size()
		}
		return s.halted()
	})
	if err := cmp.Or(err, m.to.ws.Room(size)); err != nil {
		return err
	}
	return m.from.walk(func(from place, info fs.FileInfo) error {
		rel, _ := filepath.Rel(m.from.rel, from.rel)
		to := m.to.join(rel)
		if info.IsDir() {
			return to.explain(to.root.MkdirAll(to.rel, 0o755))
		}
		return s.read(from, func(content io.Reader) error { return to.ws.WriteFrom(to.rel, content) })
	})
}

func (s *shell) mv(o options) error {
	moves, err := s.moves(o.rest)
	for i := 0; i < len(moves) && err == nil; i++ {
		err = s.move(moves[i])
	}
	return err
}

func (s *shell) move(m move) error {
	from, to := m.from, m.to
	// The survey fails unless all of the source may be removed, so nothing is copied in vain.
	if _, err := from.ws.Survey(s.ctx, "", from.rel); err != nil || from.rel == "." {
		return cmp.Or(err, errors.New("a whole mount cannot be moved"))
	}
	if from.prefix == to.prefix && (place{to.ws, to.root, to.prefix, path.Dir(to.rel)}).isDir() {
		return to.explain(from.root.Rename(from.rel, to.rel))
	}
	if err := s.copy(m); err != nil {
		return err
	}
	return from.explain(from.root.RemoveAll(from.rel))
}

// redirect puts a command's output in a file.
func (s *shell) redirect(name string, appending bool) error {
	p, err := s.locate(name)
	if err != nil {
		return err
	}
	if err := p.ws.Room(int64(s.out.text.Len())); err != nil {
		return err
	}
	if !appending || !p.exists() {
		return p.ws.WriteFrom(p.rel, &s.out.text)
	}
	// One write at the end, since another chat may be appending to a pool's file too.
	file, err := p.root.OpenFile(p.rel, os.O_WRONLY|os.O_APPEND|syscall.O_NONBLOCK, 0)
	if err != nil {
		return p.explain(err)
	}
	_, err = file.Write(s.out.text.Bytes())
	return p.explain(cmp.Or(err, file.Sync(), file.Close()))
}
