package office

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"remora/approvals"
	"remora/internal/panics"
	"remora/locales"
	"remora/media"
	"remora/tools"
	"remora/tools/browser"
	"remora/tools/browser/chromium"
	"remora/tools/mediajob"
	"remora/tools/office/internal/convert"
	"remora/tools/office/internal/paper"
	"remora/tools/office/internal/pdfedit"
	"remora/tools/office/internal/report"
)

// longestPrinted bounds a text, which comes to several hundred pages.
const longestPrinted = 2_000_000

type writePDFInput struct {
	Path     string   `json:"path"`
	Markdown string   `json:"markdown,omitempty" jsonschema:"headings, lists, tables, footnotes, ![caption](workspace path); a paragraph \\pagebreak breaks the page"`
	Images   []string `json:"images,omitempty" max:"200" jsonschema:"one a page"`
	Source   string   `json:"source,omitempty" jsonschema:"a .md, .txt, .tex, .html, .docx, .pptx, .xlsx, .doc, .odt or .rtf, or a site's folder"`
}

// New returns the tool that needs a browser. The others register themselves.
func New(browsers *chromium.Pool) tools.Bundle {
	return tools.Bundle{Tools: []*tools.Tool{tools.New(tools.Spec[writePDFInput]{
		Name: "write_pdf", Capability: capability, Risk: approvals.Low, Unlocked: true, Stores: true, Repeatable: true, Programs: []string{"mutool"},
		Description: "Write a PDF, in any language, from one of markdown, images and source. In markdown, " + macroHelp,
		Assess: func(_ context.Context, env *tools.Env, in writePDFInput, a *tools.Assessment) error {
			if given := []bool{in.Markdown != "", len(in.Images) > 0, in.Source != ""}; len(slices.DeleteFunc(given, func(is bool) bool { return !is })) != 1 {
				return errors.New("give exactly one of markdown, images and source; to combine them, write each and merge with pdf_edit")
			}
			rel, err := outputPath(env, in.Path, ".pdf")
			a.Subjects = []string{rel}
			if len(in.Images) == 0 {
				a.Replaces = []string{rel}
			}
			return err
		},
		Run: func(ctx context.Context, env *tools.Env, in writePDFInput) (tools.Result, error) {
			desk, err := pdfedit.NewDesk(env)
			if err != nil {
				return tools.Result{}, err
			}
			defer desk.Close()
			p := &printer{sources: sources{ctx: ctx, env: env}, browsers: browsers, desk: desk}
			return p.write(in)
		},
	})}}
}

// printer holds one call's work.
type printer struct {
	sources
	browsers *chromium.Pool
	desk     *pdfedit.Desk
	// rel is the PDF's path in the workspace.
	rel string
}

func (p *printer) write(in writePDFInput) (result tools.Result, err error) {
	if p.rel, err = outputPath(p.env, in.Path, ".pdf"); err != nil {
		return result, err
	}
	var path string
	switch {
	case len(in.Images) > 0:
		return p.album(in.Images)
	case in.Source != "":
		path, err = p.source(in.Source)
	default:
		path, err = p.text(in.Markdown, report.Markdown, ".")
	}
	if err != nil {
		return result, err
	}
	made, err := p.desk.Check(p.ctx, p.rel, path, 0)
	if err != nil {
		return result, err
	}
	file, err := os.OpenInRoot(filepath.Split(path))
	if err != nil {
		return result, err
	}
	defer file.Close()
	result = describePDF(made, p.rel)
	result.Text, result.Consumed = strings.Join(slices.Insert(p.notes, 0, result.Text), "\n"), p.used
	return result, p.env.Publish(p.ctx, func() error { return p.env.Workspace.WriteFrom(p.rel, file) })
}

// album replaces no file, since a button chooses its name.
func (p *printer) album(names []string) (result tools.Result, err error) {
	// A4 at 300 DPI. A long screenshot keeps its width.
	const shorterSide, longerSide = 2480, 3508
	job := mediajob.New(p.env)
	defer job.Close()
	photos, err := job.OpenAll(p.ctx, names)
	if err != nil {
		return result, err
	}
	var pictures []string
	var notes []locales.Text
	for _, photo := range photos {
		if photo.Kind == media.Video {
			return result, locales.New("media.not_picture").File("Name", photo.Name)
		}
		shorter, longer := min(photo.Width, photo.Height), max(photo.Width, photo.Height)
		upright, err := job.Preview(p.ctx, photo, max(longerSide, shorterSide*longer/max(shorter, 1)))
		if err != nil {
			return result, err
		}
		content, err := mediajob.Read(job, upright)
		if err != nil {
			return result, err
		}
		path, err := p.desk.Put(".jpg", bytes.NewReader(content))
		if err != nil {
			return result, err
		}
		pictures, p.used = append(pictures, path), append(p.used, photo.Name)
		if photo.Pages > 1 {
			notes = append(notes, locales.New("picture.first_page").With("Pages", strconv.Itoa(photo.Pages)))
		}
	}
	path, err := p.desk.Album(p.ctx, p.rel, pictures)
	if err != nil {
		return result, err
	}
	made, err := p.desk.Check(p.ctx, p.rel, path, len(pictures))
	if err != nil {
		return result, err
	}
	result, err = publishPDF(p.ctx, p.env, made, p.rel)
	result.Consumed = p.used
	return withNotes(p.env, result, notes...), err
}

// source prints a file of the workspace, and returns the PDF's path on the desk.
func (p *printer) source(name string) (path string, err error) {
	rel, err := p.env.Workspace.Resolve(name)
	if err != nil {
		return "", err
	}
	p.used = append(p.used, rel)
	switch extension := strings.ToLower(filepath.Ext(rel)); extension {
	case ".md", ".txt", ".tex":
		d, text, err := openDocument(p.ctx, p.env, rel)
		if err != nil {
			return "", err
		}
		return p.text(strings.TrimPrefix(text, "\uFEFF"), d.syntax, filepath.Dir(rel))
	case ".docx", ".pptx", ".xlsx", ".doc", ".odt", ".rtf":
		if path, err = p.office(rel, extension[1:]); err != nil {
			return "", fmt.Errorf("%s: %w", rel, err)
		}
		return path, nil
	case ".html", ".htm", ".svg", "":
		return p.receive(func(out io.Writer) error {
			notes, err := browser.Print(p.ctx, p.env, p.browsers, rel, out)
			p.notes = append(p.notes, notes...)
			return err
		})
	}
	return "", fmt.Errorf("%s cannot be a source. Give pictures as images and a PDF to pdf_edit; read anything else, and give it as markdown", rel)
}

// receive puts what the browser prints on the desk.
func (p *printer) receive(produce func(io.Writer) error) (string, error) {
	from, to := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		to.CloseWithError(panics.Catch(func() error { return produce(to) }))
	}()
	path, err := p.desk.Put(".pdf", from)
	from.Close()
	<-done
	return path, err
}

// text prints Markdown, LaTeX or plain text, whose pictures are found from a folder.
func (p *printer) text(text string, syntax report.Syntax, folder string) (path string, err error) {
	if len(text) > longestPrinted {
		return "", fmt.Errorf("the text is over the limit of %d MB; print it in parts, and merge those with pdf_edit", longestPrinted/1_000_000)
	}
	// Once it is in a PDF, a secret can no longer be masked.
	text = p.env.Secrets.Mask(p.env.Chat, text)
	var body string
	switch syntax {
	case report.Markdown:
		if text, err = p.expandMacros(text, syntax, func(source string) (string, error) { return "<" + source + ">", nil }); err == nil {
			body, err = paper.FromMarkdown(text)
		}
	case report.LaTeX:
		var note string
		body, note, err = convert.LaTeX(p.ctx, p.env, text)
		p.notes = append(p.notes, note)
	default:
		body = paper.FromText(text)
	}
	if err != nil {
		return "", err
	}
	title := strings.TrimSuffix(filepath.Base(p.rel), filepath.Ext(p.rel))
	document, err := paper.New(body, title, func(source string) (paper.Picture, error) { return p.figure(folder, source) })
	if err != nil {
		return "", err
	}
	return p.receive(func(out io.Writer) error {
		visit := chromium.Visit{URL: paper.URL, Site: document, Width: 1123, Height: 800, Still: true}
		return p.browsers.Visit(p.ctx, p.env.Chat, visit, func(page *chromium.Page) error { return page.Print(out) })
	})
}

// figure looks for a picture beside its document, and then from the top of the workspace.
func (p *printer) figure(folder, source string) (paper.Picture, error) {
	if file, err := p.env.Workspace.Open(filepath.Join(folder, source)); err == nil {
		file.Close()
		source = filepath.Join(folder, source)
	}
	if strings.EqualFold(filepath.Ext(source), ".svg") && !strings.Contains(source, "://") {
		content, err := readWhole(p.env, source, longestPrinted)
		return paper.Picture{Content: content, Type: "image/svg+xml"}, err
	}
	picture, err := p.picture(source)
	return paper.Picture{Content: picture.Content, Type: "image/" + picture.Format}, err
}
