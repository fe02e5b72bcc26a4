// Package pdfedit makes PDFs of pictures, and rearranges and compresses PDFs, with qpdf and MuPDF in the sandbox.
package pdfedit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"remora/internal/programs"
	"remora/internal/sandbox"
	"remora/locales"
	"remora/tools"
	"remora/tools/office/ooxml"
)

const patience = 5 * time.Minute

// Desk is a scratch folder, which is all that the programs see. What is made in it lasts until Close.
type Desk struct {
	env   *tools.Env
	dir   string
	names int
}

// NewDesk makes an empty one.
func NewDesk(env *tools.Env) (*Desk, error) {
	dir, err := env.Workspace.Scratch()
	return &Desk{env: env, dir: dir}, err
}

// Close removes the folder.
func (d *Desk) Close() { _ = os.RemoveAll(d.dir) }

// newPath returns a path whose name needs no quoting anywhere.
func (d *Desk) newPath(extension string) string {
	d.names++
	return filepath.Join(d.dir, "f"+strconv.Itoa(d.names)+extension)
}

// Put copies content to the desk, and returns its path.
func (d *Desk) Put(extension string, content io.Reader) (string, error) {
	file, err := os.OpenFile(d.newPath(extension), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", err
	}
	_, err = d.env.Workspace.Copy(file, content)
	return file.Name(), errors.Join(err, file.Close())
}

// run returns what a program prints. If it fails, the PDF of that name is blamed.
func (d *Desk) run(ctx context.Context, name string, args ...string) ([]byte, error) {
	const usualMemory = 200 << 20
	if _, err := programs.Find(args[0]); err != nil {
		return nil, err
	}
	release, err := d.env.Sandbox.Budget.Acquire(ctx, sandbox.Cost{Memory: usualMemory}, nil)
	if err != nil {
		return nil, err
	}
	defer release()
	var out bytes.Buffer
	var chatter sandbox.OutputStart
	exit, err := d.env.Sandbox.Run(ctx, sandbox.Command{
		Args: args, Dir: d.dir, Write: []string{d.dir}, Stdout: &out, Stderr: &chatter, Timeout: patience, MaxOutput: 50_000_000,
	})
	switch {
	case err != nil || exit == 0:
		return out.Bytes(), err
	case strings.Contains(chatter.String(), "password"):
		return nil, locales.New("pdf.encrypted").File("Name", name)
	case strings.Contains(chatter.String(), "No space left"):
		return nil, locales.New("disk.full")
	}
	return nil, damaged(name)
}

func damaged(name string) error { return locales.New("pdf.damaged").File("Name", name) }

// qpdf mends small faults, such as wrong offsets, as every viewer does.
func (d *Desk) qpdf(ctx context.Context, name string, args ...string) ([]byte, error) {
	return d.run(ctx, name, append([]string{"qpdf", "--warning-exit-0", "--no-warn"}, args...)...)
}

func (d *Desk) script(ctx context.Context, name, script string, args ...string) ([]byte, error) {
	path, err := d.Put(".js", strings.NewReader(script))
	if err != nil {
		return nil, err
	}
	return d.run(ctx, name, append([]string{"mutool", "run", path}, args...)...)
}

// PDF is a copy, on the desk, of a file of the workspace.
type PDF struct {
	// Name is its path in the workspace.
	Name  string
	Size  int64
	Pages int
	// Bookmarks and Signed say what it has that an edit may lose.
	Bookmarks, Signed bool

	path string
}

// Open refuses a file that is not a whole PDF, or that needs a password.
func (d *Desk) Open(ctx context.Context, name string) (PDF, error) {
	file, info, err := d.env.Workspace.OpenInfo(name)
	if err != nil {
		return PDF{}, err
	}
	defer file.Close()
	rel, _ := d.env.Workspace.Resolve(name) // it has been opened
	p := PDF{Name: rel, Size: info.Size()}
	const tail = 64 << 10
	switch {
	case p.Size > ooxml.LargestFile:
		return p, locales.New("pdf.too_large").File("Name", rel).Size("Limit", ooxml.LargestFile)
	case !bytes.Contains(ooxml.Head(file, 1024), []byte("%PDF-")):
		return p, locales.New("pdf.not_pdf").File("Name", rel)
	}
	// The programs would piece together what is left of a file that was cut off, and say nothing of the rest.
	end := ooxml.Head(io.NewSectionReader(file, max(0, p.Size-tail), tail), tail)
	if at := bytes.LastIndex(end, []byte("%%EOF")); at < 0 || bytes.Contains(end[at:], []byte(" obj")) {
		return p, damaged(rel)
	}
	if p.path, err = d.Put(".pdf", file); err != nil {
		return p, err
	}
	return p, d.inspect(ctx, &p)
}

func (d *Desk) inspect(ctx context.Context, p *PDF) error {
	out, err := d.qpdf(ctx, p.Name, "--json", "--json-key=pages", "--json-key=outlines", "--json-key=acroform", p.path)
	if err != nil {
		return err
	}
	type field struct {
		FieldType string
		Value     json.RawMessage
	}
	var facts struct {
		Pages, Outlines []struct{}
		AcroForm        struct{ Fields []field }
	}
	if json.Unmarshal(out, &facts) != nil || len(facts.Pages) == 0 {
		return damaged(p.Name)
	}
	p.Pages, p.Bookmarks = len(facts.Pages), len(facts.Outlines) > 0
	p.Signed = slices.ContainsFunc(facts.AcroForm.Fields, func(f field) bool { return f.FieldType == "/Sig" && string(f.Value) != "null" })
	return nil
}

// Text returns the words of a PDF on the desk.
func (d *Desk) Text(ctx context.Context, name, path string) (string, error) {
	out, err := d.run(ctx, name, "mutool", "draw", "-q", "-F", "text", "-o", "-", path)
	return string(out), err
}

// Made is a file on the desk that an edit has made.
type Made struct {
	Path  string
	Size  int64
	Pages int
}

// Check reads a PDF on the desk back. With pages above zero it must have so many.
func (d *Desk) Check(ctx context.Context, name, path string, pages int) (Made, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Made{}, damaged(name)
	}
	out, err := d.run(ctx, name, "mutool", "show", path, "trailer/Root/Pages/Count")
	count, _ := strconv.Atoi(strings.TrimSpace(string(out)))
	if err == nil && (count == 0 || pages > 0 && count != pages) {
		err = damaged(name)
	}
	return Made{path, info.Size(), count}, err
}
