// Package media probes, plans and runs edits of pictures, video and sound. An
// edit is planned as data from a probe and a request, and then run by a program
// in the sandbox: the bot itself reads headers and never holds a decoded picture.
// The operations are listed in clip_operations.go and picture_operations.go.
package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"remora/internal/panics"
	"remora/internal/sandbox"
	"remora/internal/transcript"
	"remora/internal/workspace"
	"remora/locales"
)

// Job is a piece of work on a workspace's files, for one goroutine. It changes
// nothing in the workspace: what it makes lies in a scratch folder until Close.
type Job struct {
	Sandbox   *sandbox.Sandbox
	Workspace *workspace.Workspace
	// For is the person whose work it is, since the queue is fair between people. By default the workspace counts as one.
	For string
	// Progress, if set, is told the place in line and how far long work has come. It must not block.
	Progress func(locales.Text)
	// Upload is the most bytes that the place where results go takes, if it has a limit, and PlaysHEVC whether HEVC plays there.
	Upload    int64
	PlaysHEVC bool
	Senses
	// Paid is what its senses have paid for.
	Paid transcript.Usage

	// handles are open for the sake of the samples that an index points to.
	handles []*os.File
	opened  []string
	folder  scratch
	leftOut []string
	// stops end the work that runs beside its own.
	stops []func()
}

// File is a file that a Job has opened or made. It is valid until the Job closes.
type File struct {
	Info
	// Name is what messages call it, and Path is where it is on disk.
	Name, Path string

	leftOut []string
	// notes say what it lost in the making.
	notes []locales.Text
	// upright means that its tags are known not to turn it.
	upright bool
}

// Close removes everything that the job made.
func (j *Job) Close() {
	for _, stop := range j.stops {
		stop()
	}
	for _, handle := range j.handles {
		_ = handle.Close()
	}
	_ = os.RemoveAll(j.folder.dir)
}

// beside starts work on the job's workspace files, for a core that its own work leaves idle.
// It returns a function that waits for the result.
func beside[T any](ctx context.Context, j *Job, work func(context.Context, *Job) (T, error)) func() (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	other := &Job{Sandbox: j.Sandbox, Workspace: j.Workspace, For: j.For, Senses: Senses{Eye: j.Eye}, opened: slices.Clone(j.opened)}
	wait := sync.OnceValues(func() (made T, err error) {
		err = panics.Catch(func() (err error) {
			made, err = work(ctx, other)
			return err
		})
		return made, err
	})
	go func() { _, _ = wait() }()
	j.stops = append(j.stops, func() {
		cancel()
		_, _ = wait()
		other.Close()
	})
	return wait
}

func (j *Job) scratch() *scratch {
	j.folder.workspace = j.Workspace
	return &j.folder
}

// Open probes a workspace file. One that is not media has no Kind, and starts no process.
func (j *Job) Open(ctx context.Context, path string) (File, error) {
	handle, file, err := j.openFile(path)
	if err != nil {
		return File{}, err
	}
	return j.probe(ctx, handle, file)
}

func (j *Job) openFile(path string) (*os.File, File, error) {
	handle, err := j.Workspace.Open(path)
	// Models and people name an upload without its folder.
	if errors.Is(err, locales.New("workspace.missing")) && filepath.Base(path) == path {
		upload := filepath.Join(workspace.Attachments, path)
		if found, missing := j.Workspace.Open(upload); missing == nil {
			handle, path, err = found, upload, nil
		}
	}
	if err != nil {
		return nil, File{}, err
	}
	j.handles = append(j.handles, handle)
	name, err := j.Workspace.Resolve(path)
	if err != nil {
		return nil, File{}, err
	}
	// If the path is replaced by a link meanwhile, the sandbox still keeps programs from following it out.
	file := File{Name: name, Path: filepath.Join(j.Workspace.Dir(), name)}
	j.opened = append(j.opened, file.Path)
	return handle, file, nil
}

// OpenAll is Open for several files.
func (j *Job) OpenAll(ctx context.Context, paths []string) ([]File, error) {
	files := make([]File, len(paths))
	for i, path := range paths {
		var err error
		if files[i], err = j.Open(ctx, path); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Import is Open for content that is not in the workspace, such as a page of a PDF.
func (j *Job) Import(ctx context.Context, name string, content io.Reader) (File, error) {
	copied := j.scratch().newName("")
	if err := j.scratch().write(copied, content); err != nil {
		return File{}, err
	}
	return j.reopen(ctx, copied, name)
}

// made returns a file that a program wrote, of which all but the size is known.
func (j *Job) made(scratchName, name string, info Info) (File, error) {
	path := j.scratch().path(scratchName)
	stat, err := os.Lstat(path)
	if err != nil {
		return File{}, err
	}
	if !stat.Mode().IsRegular() {
		return File{}, fmt.Errorf("the result %s is not an ordinary file", scratchName)
	}
	info.Size, info.stat = stat.Size(), stat
	return File{Name: name, Path: path, Info: info, leftOut: j.leftOut}, nil
}

// reopen probes a file in the scratch folder.
func (j *Job) reopen(ctx context.Context, made, name string) (File, error) {
	return j.reopenAs(ctx, made, File{Name: name})
}

// reopenAs is reopen for a file of which something is known.
func (j *Job) reopenAs(ctx context.Context, made string, f File) (File, error) {
	handle, err := j.scratch().open(made, os.O_RDONLY)
	if err != nil {
		return File{}, err
	}
	j.handles = append(j.handles, handle)
	f.Path, f.leftOut = j.scratch().path(made), j.leftOut
	return j.probe(ctx, handle, f)
}

// scratch is the folder in which a job's programs run and write. It is made when first needed.
// A program may leave anything there, so the bot follows no link out of it.
type scratch struct {
	workspace *workspace.Workspace
	dir       string
	names     int
}

func (s *scratch) create() (err error) {
	if s.dir == "" {
		s.dir, err = s.workspace.Scratch()
	}
	return err
}

func (s *scratch) path(name string) string { return filepath.Join(s.dir, name) }

// newName returns a file name that needs no quoting anywhere.
func (s *scratch) newName(format string) string {
	s.names++
	return "f" + strconv.Itoa(s.names) + "." + cmp.Or(format, "bin")
}

func (s *scratch) open(name string, flag int) (*os.File, error) {
	if err := s.create(); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, flag, 0o666)
}

func (s *scratch) write(name string, content io.Reader) error {
	out, err := s.open(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}

// link gives a name in the folder to a file elsewhere.
func (s *scratch) link(target, name string) error {
	if err := s.create(); err != nil {
		return err
	}
	return os.Symlink(target, s.path(name))
}
