package download

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"remora/internal/ctxio"
	"remora/internal/sandbox"
	"remora/locales"
)

const (
	memoryCost = 200 << 20
	mostOutput = 32 << 20
)

// job is one request under way.
type job struct {
	*Downloader
	Request
	venv venv
	// login holds the options for cookies, which both programs spell alike.
	login   []string
	release func()
}

func (d *Downloader) begin(ctx context.Context, req Request) (j *job, err error) {
	j = &job{Downloader: d, Request: req}
	if j.Progress == nil {
		j.Progress = func(locales.Text) {}
	}
	if j.venv, err = d.newest(); err != nil {
		return nil, err
	}
	if err := d.checkAddress(ctx, req.URL); err != nil {
		return nil, err
	}
	if req.Browser != "" {
		j.login = []string{"--cookies-from-browser", req.Browser + ":" + req.Profile}
	} else if req.Cookies != nil {
		j.login = []string{"--cookies", filepath.Join(req.Dir, "cookies.txt")}
		if err := saveCookies(j.login[1], req.Cookies); err != nil {
			return nil, err
		}
	}
	j.release, err = d.sandbox.Budget.Acquire(ctx, sandbox.Cost{Memory: memoryCost}, func(place int) {
		j.Progress(locales.New("media.queued").With("Place", strconv.Itoa(place)))
	})
	return j, err
}

// saveCookies adds the heading that yt-dlp insists on and some exporters leave out.
func saveCookies(path string, content []byte) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || bytes.Count(text, []byte("\t")) < 6 {
		return locales.New("download.bad_cookies")
	}
	return os.WriteFile(path, append([]byte("# Netscape HTTP Cookie File\n"), text...), 0o600)
}

// run runs one of the venv's modules. What it says on failing comes back as a sentence.
func (j *job) run(ctx context.Context, stdin []byte, stdout io.Writer, module string, args ...string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var complaints bytes.Buffer
	c := sandbox.Command{
		Args: append([]string{j.venv.program("python"), "-I", "-X", "utf8", "-m", module}, args...),
		Read: []string{j.venv.dir}, Network: true, MaxOutput: mostOutput,
		Stdin: bytes.NewReader(stdin), Stdout: stdout, Stderr: &complaints,
	}
	if j.Profile != "" {
		c.Read = append(c.Read, j.Profile)
	}
	if j.Dir != "" {
		c.Dir, c.Write = j.Dir, []string{j.Dir}
		go watchDisk(ctx, j.Dir, cancel)
	}
	exit, err := j.sandbox.Run(ctx, c)
	if err == nil && exit != 0 {
		err = explain(strings.NewReplacer(j.venv.dir, "", cmp.Or(j.Dir, j.venv.dir), "").Replace(complaints.String()))
	}
	return err
}

// watchDisk stops a download that has no end: the programs heed only sizes that a server declares.
func watchDisk(ctx context.Context, dir string, stop context.CancelCauseFunc) {
	for ctxio.Sleep(ctx, time.Second) {
		entries, _ := os.ReadDir(dir)
		total := int64(0)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		if total > mostDisk {
			stop(tooLarge(mostDisk))
		}
	}
}

// savedFile returns the file in Dir that a program named, if it is there.
func (j *job) savedFile(printed string) (string, bool) {
	path := filepath.Join(j.Dir, filepath.Base(printed))
	info, err := os.Lstat(path)
	return path, err == nil && info.Mode().IsRegular() && filepath.Base(path) != "cookies.txt"
}

// lineWriter passes on what is written to it a line at a time.
type lineWriter struct {
	visit func(string)
	rest  []byte
}

func (l *lineWriter) Write(data []byte) (int, error) {
	l.rest = append(l.rest, data...)
	for {
		line, rest, found := bytes.Cut(l.rest, []byte("\n"))
		if !found {
			return len(data), nil
		}
		l.rest = rest
		l.visit(strings.TrimSpace(string(line)))
	}
}
