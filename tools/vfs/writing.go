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

	"remora/tools/fs/place"
)

// change is each for a command that changes files.
func (s *shell) change(words []word, do func(place.Place) error) error {
	return s.each(words, func(p place.Place) error {
		if err := s.halted(); err != nil {
			return p.Explain(err)
		}
		return p.Explain(do(p))
	})
}

func (s *shell) mkdir(o options) error {
	return s.change(o.rest, func(p place.Place) error {
		if err := p.Workspace.Room(0); err != nil {
			return err
		}
		return p.MakeFolder()
	})
}

func (s *shell) touch(o options) error {
	return s.change(o.rest, func(p place.Place) error {
		if p.Exists() {
			return nil
		}
		if err := p.Workspace.Room(0); err != nil {
			return err
		}
		return p.Workspace.Write(p.Rel, nil)
	})
}

func (s *shell) rm(o options) error {
	return s.change(o.rest, func(p place.Place) error {
		info, err := p.Root.Lstat(p.Rel)
		switch {
		case errors.Is(err, fs.ErrNotExist) && o.has("f"):
			return nil
		case err != nil:
			return err
		case p.Rel == ".":
			return fmt.Errorf("%s itself cannot be removed", cmp.Or(p.Mount, home))
		case info.IsDir() && !o.has("rR"):
			return fmt.Errorf("%s is a folder; add -r", p)
		}
		return p.Remove()
	})
}

// move is a source and where it goes.
type move struct{ from, to place.Place }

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
		if len(sources) > 1 || strings.HasSuffix(last, "/") || target.IsDir() {
			to = target.Join(path.Base(from.Rel))
		}
		if from.Mount == to.Mount && (from.Rel == "." || strings.HasPrefix(to.Real()+"/", from.Real()+"/")) {
			return nil, fmt.Errorf("%s cannot go into itself", from)
		}
		moves = append(moves, move{from, to})
	}
	return moves, err
}

func (s *shell) cp(o options) error {
	moves, err := s.moves(o.rest)
	for i := 0; i < len(moves) && err == nil; i++ {
		if moves[i].from.IsDir() && !o.has("rR") {
			return fmt.Errorf("%s is a folder; add -r", moves[i].from)
		}
		err = s.copy(moves[i])
	}
	return err
}

func (s *shell) copy(m move) error {
	var size int64
	err := walk(m.from, func(from place.Place, _ fs.FileInfo) error {
		// A link is copied as what it leads to.
		if info, err := from.Root.Stat(from.Rel); err == nil {
			size += info.Size()
		}
		return s.halted()
	})
	if err := cmp.Or(err, m.to.Workspace.Room(size)); err != nil {
		return err
	}
	return walk(m.from, func(from place.Place, info fs.FileInfo) error {
		rel, _ := filepath.Rel(m.from.Rel, from.Rel)
		to := m.to.Join(rel)
		if info.IsDir() {
			return to.MakeFolder()
		}
		return s.read(from, func(_ string, content io.Reader) error { return to.Workspace.WriteFrom(to.Rel, content) })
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
	if _, err := from.Workspace.Survey(s.ctx, "", from.Rel); err != nil || from.Rel == "." {
		return cmp.Or(err, errors.New("a whole mount cannot be moved"))
	}
	if from.Mount == to.Mount && to.Join("..").IsDir() {
		return to.Explain(from.Root.Rename(from.Rel, to.Rel))
	}
	if err := s.copy(m); err != nil {
		return err
	}
	return from.Remove()
}

// redirect puts a command's output in a file.
func (s *shell) redirect(name string, appending bool) error {
	p, err := s.locate(name)
	if err != nil {
		return err
	}
	if err := p.Workspace.Room(int64(s.out.text.Len())); err != nil {
		return err
	}
	if !appending || !p.Exists() {
		return p.Workspace.WriteFrom(p.Rel, &s.out.text)
	}
	// One write at the end, since another chat may be appending to a pool's file too.
	file, err := p.Root.OpenFile(p.Rel, os.O_WRONLY|os.O_APPEND|syscall.O_NONBLOCK, 0)
	if err != nil {
		return p.Explain(err)
	}
	_, err = file.Write(s.out.text.Bytes())
	return p.Explain(cmp.Or(err, file.Sync(), file.Close()))
}
