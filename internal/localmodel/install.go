package localmodel

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/internal/filelock"
	"remora/internal/programs"
	"remora/internal/sandbox"
	"remora/locales"
)

// fetch is given the repository, a folder and the files. The hub's client checks each, and skips those that have come.
const fetch = `import sys, huggingface_hub
for name in sys.argv[3:]:
    huggingface_hub.hf_hub_download(sys.argv[1], name, local_dir=sys.argv[2])`

func (e Environment) mark() string { return fmt.Sprint(e.Packages) }

func (m *Model) downloadDir() string { return m.weightsDir() + ".download" }

// Install fetches what the models lack, and tells progress the share that is done.
// One that was cut short leaves nothing that counts as installed, and the next goes on from there.
func (l *Library) Install(ctx context.Context, models []*Model, progress func(done float64)) error {
	if err := os.MkdirAll(l.dir, 0o755); err != nil {
		return installFailed(ctx, err)
	}
	unlock, err := filelock.Take(ctx, filepath.Join(l.dir, filelock.Folder, "install"))
	if err != nil {
		return installFailed(ctx, err)
	}
	defer unlock()
	total, done := float64(max(1, Missing{models}.Download())), 0.0
	// A step's progress is read from how much its folder has grown.
	step := func(dir string, size, download int64, work func(context.Context) error) error {
		watching, stop := context.WithCancel(ctx)
		var watcher sync.WaitGroup
		watcher.Go(func() {
			for watching.Err() == nil {
				progress(min(0.99, (done+float64(download)*min(1, float64(sizeOf(dir))/float64(max(1, size))))/total))
				select {
				case <-watching.Done():
				case <-time.After(time.Second):
				}
			}
		})
		err := work(ctx)
		stop()
		watcher.Wait()
		done += float64(download)
		return err
	}
	for _, m := range models {
		if !m.hasEnvironment() {
			err = step(m.environmentDir(), m.Environment.Download+m.Environment.Size, m.Environment.Download, m.installEnvironment)
		}
		if err == nil && !m.hasWeights() {
			err = step(m.downloadDir(), m.Weights.Download, m.Weights.Download, m.installWeights)
		}
		if err != nil {
			return installFailed(ctx, err)
		}
	}
	return nil
}

var errNoDownload = locales.New("models.no_download")

func installFailed(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if errors.Is(err, errNoDownload) {
		return err
	}
	return locales.New("models.failed").Code("Detail", chat.Clip(err.Error(), 200))
}

func (m *Model) installEnvironment(ctx context.Context) error {
	python, err := programs.Find("python3")
	if err != nil {
		return err
	}
	dir := m.environmentDir()
	if err := programs.Install(ctx, nil, python, "-I", "-m", "venv", "--clear", dir); err != nil {
		return err
	}
	// On a small server the usual temporary folder may be in memory.
	scratch := filepath.Join(dir, "tmp")
	if err := os.Mkdir(scratch, 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	pip := []string{m.python(), "-I", "-m", "pip", "install", "-q", "--no-cache-dir", "--no-compile", "--disable-pip-version-check", "--only-binary", ":all:"}
	for _, packages := range m.Environment.Packages {
		args := slices.Clone(pip)
		for _, arg := range packages {
			args = append(args, strings.ReplaceAll(arg, "{dir}", dir))
		}
		if err := programs.Install(ctx, []string{"TMPDIR=" + scratch}, args...); err != nil {
			return err
		}
	}
	if err := programs.Install(ctx, nil, m.python(), "-I", "-c", "import "+strings.Join(m.Environment.Modules, ", ")); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ready), []byte(m.Environment.mark()), 0o644)
}

func (m *Model) installWeights(ctx context.Context) error {
	dir, source := m.weightsDir(), m.Weights.Folder
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if source == "" {
		source = m.downloadDir()
		args := slices.Concat([]string{m.python(), "-I", "-c", fetch, m.Weights.Repository, source}, m.Weights.Files)
		// The client's other transport takes gigabytes of memory.
		if err := programs.Install(ctx, []string{"HF_HUB_DISABLE_XET=1", "HF_HUB_DISABLE_TELEMETRY=1", "HF_HOME=" + filepath.Join(source, ".cache")}, args...); err != nil {
			return m.downloadFailed(ctx, err)
		}
	}
	var err error
	if m.Weights.Convert == "" {
		err = os.Rename(source, dir)
	} else {
		err = m.convert(ctx, source, dir)
	}
	// Files that would not convert are not worth keeping for the next try.
	if ctx.Err() == nil {
		_ = os.RemoveAll(m.downloadDir())
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ready), []byte(weightsMark(dir)), 0o644)
}

// downloadFailed keeps the hub client's exception for the log, and leaves no folder that would pass for half a download.
func (m *Model) downloadFailed(ctx context.Context, err error) error {
	const worthKeeping = 1 << 20
	if sizeOf(m.downloadDir()) < worthKeeping {
		_ = os.RemoveAll(m.downloadDir())
	}
	if ctx.Err() != nil || strings.Contains(err.Error(), "No space left") {
		return err
	}
	slog.Warn("a model was not downloaded", "model", m.Name, "error", err)
	return errNoDownload.Nest("Title", m.Title)
}

func (m *Model) convert(ctx context.Context, source, dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	box := m.library.sandbox
	release, err := box.Budget.Acquire(ctx, sandbox.Cost{Memory: m.Memory}, nil)
	if err != nil {
		return err
	}
	defer release()
	var said strings.Builder
	exit, err := box.Run(ctx, sandbox.Command{
		Args: []string{m.python(), "-I", "-c", m.Weights.Convert, source, dir}, Dir: dir,
		Read: []string{m.environmentDir(), source}, Write: []string{dir}, Memory: 2 * m.Memory, Stderr: &said,
	})
	if err == nil && exit != 0 {
		return programs.LastLine(said.String())
	}
	return err
}
