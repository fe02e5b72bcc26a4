package office

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"remora/internal/sandbox"
	"remora/locales"
	"remora/media"
	"remora/tools"
	"remora/tools/mediajob"
	"remora/tools/office/ooxml"
)

type pdfInput struct {
	Path      string   `json:"path"`
	MaxChars  int      `json:"max_chars,omitempty" default:"20000" min:"1" max:"2000000"`
	Pages     pageList `json:"pages,omitempty" types:"string,integer,array" items:"integer" jsonschema:"such as 1-3,7 or 10-; default: all"`
	Languages []string `json:"languages,omitempty" jsonschema:"of a scan: eng, fas, rus, chi_sim; default: the chat's and eng"`
}

// pageList is ranges with commas between. In JSON it may be a string, a number or a list.
type pageList string

func (p *pageList) UnmarshalJSON(data []byte) error {
	*p = pageList(strings.NewReplacer(" ", "", "–", "-").Replace(strings.Trim(string(data), `"[]`)))
	return nil
}

// mostScans is how many pages one call recognises, at a few seconds each.
const mostScans = 20

func init() {
	tools.Register(tools.Spec[pdfInput]{
		Name: "read_pdf", Capability: capability, Repeatable: true, Programs: []string{"pdftotext", "pdfinfo", "pdftoppm"},
		Description: "Read a PDF's page count and text. Scanned pages are read by OCR.",
		Run:         readPDF,
	})
}

type pdf struct {
	env  *tools.Env
	in   pdfInput
	file *os.File
	size int64
	// batch is the text of the pages from first on.
	batch        []string
	first, scans int
}

func readPDF(ctx context.Context, env *tools.Env, in pdfInput) (tools.Result, error) {
	file, info, err := env.Workspace.OpenInfo(in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	defer file.Close()
	p := &pdf{env: env, in: in, file: file, size: info.Size()}
	text, err := p.read(ctx)
	if err != nil {
		return tools.Result{}, fmt.Errorf("%s: %w", in.Path, err)
	}
	return tools.Result{Text: text, Outside: true}, nil
}

func (p *pdf) read(ctx context.Context) (string, error) {
	count, err := p.pageCount(ctx)
	if err != nil {
		return "", err
	}
	pages, err := p.in.Pages.numbers(count)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	fmt.Fprintf(&out, "PDF, pages: %d", count)
	room := p.in.MaxChars
	for _, page := range pages {
		if room == 0 || p.scans == mostScans {
			fmt.Fprintf(&out, "\n\n[Stopped before page %d; go on with pages.]", page)
			break
		}
		text, label, err := p.page(ctx, page)
		if err != nil {
			return "", err
		}
		letters := []rune(text)
		fmt.Fprintf(&out, "\n\n## Page %d%s\n%s", page, label, string(letters[:min(room, len(letters))]))
		room -= len(letters)
		if room < 0 {
			fmt.Fprintf(&out, "\n[Cut at max_chars, inside page %d; go on with pages, or raise it.]", page)
			break
		}
	}
	return out.String(), nil
}

func (p pageList) numbers(count int) (pages []int, err error) {
	if p == "" || p == "all" {
		p = "1-"
	}
	seen := map[int]bool{}
	for span := range strings.SplitSeq(string(p), ",") {
		from, to, ranged := strings.Cut(span, "-")
		if !ranged {
			to = from
		}
		first, err1 := strconv.Atoi(from)
		last, err2 := strconv.Atoi(cmp.Or(to, strconv.Itoa(count)))
		if err1 != nil || err2 != nil || first < 1 || first > min(last, count) {
			return nil, fmt.Errorf("%q is not among its pages, 1-%d", span, count)
		}
		for page := first; page <= min(last, count); page++ {
			if !seen[page] {
				seen[page] = true
				pages = append(pages, page)
			}
		}
	}
	return pages, nil
}

func (p *pdf) pageCount(ctx context.Context) (int, error) {
	head := make([]byte, 1024)
	_, _ = p.file.ReadAt(head, 0) // a short file fails the test below
	switch {
	case p.size > ooxml.LargestFile:
		return 0, fmt.Errorf("the file is too large: the limit is %d MB", ooxml.LargestFile/1_000_000)
	case !bytes.Contains(head, []byte("%PDF-")):
		return 0, errors.New("this is not a PDF; read_file says what it is")
	}
	info, err := p.poppler(ctx, "pdfinfo", "-")
	// The last match, since the title comes earlier and may say anything.
	if m := regexp.MustCompile(`(?s).*\nPages: +(\d{1,6})\n`).FindStringSubmatch("\n" + info); m != nil {
		return strconv.Atoi(m[1])
	}
	return 0, cmp.Or(err, errBadPDF)
}

var errBadPDF = errors.New("the PDF is truncated or damaged; ask for it to be sent again")

// poppler runs a program that sees nothing but the PDF, on its standard input.
func (p *pdf) poppler(ctx context.Context, args ...string) (string, error) {
	var out, stderr strings.Builder
	exit, err := p.env.Sandbox.Run(ctx, sandbox.Command{
		Args: args, Stdin: io.NewSectionReader(p.file, 0, p.size), Stdout: &out, Stderr: &stderr, Timeout: 2 * time.Minute, MaxOutput: 30_000_000,
	})
	switch {
	case err != nil || exit == 0:
		return out.String(), err
	case strings.Contains(stderr.String(), "password"):
		return "", errors.New("the PDF is encrypted; ask for a copy saved without a password")
	}
	return "", errBadPDF
}

// page returns a page's text, and a label if it is not simply the text layer.
func (p *pdf) page(ctx context.Context, number int) (text, label string, err error) {
	const batch, enoughText = 50, 40
	if number < p.first || number >= p.first+len(p.batch) {
		all, err := p.poppler(ctx, "pdftotext", "-enc", "UTF-8", "-layout", "-f", strconv.Itoa(number), "-l", strconv.Itoa(number+batch-1), "-", "-")
		if err != nil {
			return "", "", err
		}
		p.first, p.batch = number, strings.Split(strings.TrimSuffix(all, "\f"), "\f")
	}
	text = shortenGaps(plainLetters(p.batch[number-p.first]))
	// A scan often carries a little real text, such as the scanner's name.
	if len(text) >= enoughText {
		return text, "", nil
	}
	scanned, err := p.ocr(ctx, number)
	switch {
	case ctx.Err() != nil:
		return "", "", ctx.Err()
	case len(scanned) > len(text)+len(text)/2+5:
		return shortenGaps(scanned), " (a scan, read by OCR; expect some errors)", nil
	case text != "":
		return text, "", nil
	case err != nil:
		return "", fmt.Sprintf(" (a scan with no text layer, and OCR failed: %v)", err), nil
	}
	return scanned, " (no text layer, and OCR found little: a picture, handwriting, another language or a blank page)", nil
}

// shortenGaps cuts runs of spaces and of line breaks to two. That is enough to keep a table's columns apart.
func shortenGaps(text string) string {
	return regexp.MustCompile(`(  ) +|(\n\n)\n+`).ReplaceAllString(strings.TrimSpace(text), "$1$2")
}

// plainLetters undoes ligatures and Arabic letters' positional forms, and drops poppler's direction marks.
func plainLetters(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r >= 0xfb00 && r <= 0xfdff || r >= 0xfe70 && r <= 0xfefc:
			out.WriteString(norm.NFKC.String(string(r)))
		case r < 0x202a || r > 0x202c:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (p *pdf) ocr(ctx context.Context, number int) (string, error) {
	p.scans++
	page := strconv.Itoa(number)
	p.env.Progress(locales.New("office.scanning").With("Page", page))
	picture, err := p.poppler(ctx, "pdftoppm", "-f", page, "-l", page, "-scale-to", "2600", "-gray", "-jpeg", "-jpegopt", "quality=92", "-")
	if err != nil {
		return "", err
	}
	job := mediajob.New(p.env)
	defer job.Close()
	file, err := job.Import(ctx, p.in.Path, strings.NewReader(picture))
	if err != nil {
		return "", err
	}
	if len(p.in.Languages) == 0 {
		p.in.Languages = media.OCRLanguages(p.env.Settings.Language)
	}
	return job.OCR(ctx, file, p.in.Languages)
}
