package fs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"remora/internal/workspace"
)

const (
	// largestText is the most that is changed in memory.
	largestText = 10_000_000
	sniffed     = 4096
)

// byteOrderMarks say how an edited file is written back.
var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// decoder follows a byte order mark, and without one passes bytes through.
func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// binaryError says what a file is, in place of its bytes.
type binaryError string

func (e binaryError) Error() string { return string(e) }

// isBinary lets pass the stray NUL that some exports leave in text.
func isBinary(head []byte) bool {
	head = head[:min(len(head), sniffed)]
	nuls := bytes.Count(head, []byte{0})
	return nuls > 2 || nuls > 0 && !utf8.Valid(head) || bytes.HasPrefix(head, []byte("%PDF-"))
}

// readers name the tool for each kind of file: by MIME type, its first half, or extension.
var readers = map[string]string{
	"image": "view_image", "video": "media_info", "audio": "transcribe", "application/ogg": "transcribe", "application/pdf": "read_pdf",
	".docx": "read_docx", ".xlsx": "read_xlsx", ".pptx": "read_pptx", ".heic": "view_image", ".heif": "view_image", ".avif": "view_image",
	".mov": "media_info", ".mkv": "media_info", ".m4a": "transcribe", ".mp3": "transcribe", ".flac": "transcribe",
	".db": "query", ".sqlite": "query", ".sqlite3": "query",
}

func describeBinary(path string, size int64, head []byte) binaryError {
	mime := http.DetectContentType(head)
	family, _, _ := strings.Cut(mime, "/")
	advice := "No tool reads it as text; run_shell may, or send_file can send it. If it is text, it must be saved again as UTF-8."
	for _, key := range []string{mime, family, strings.ToLower(filepath.Ext(path))} {
		if tool := readers[key]; tool != "" {
			advice = "Use " + tool + "."
			break
		}
	}
	return binaryError(fmt.Sprintf("%s is not text (%s, %s). %s", path, mime, humanize.Bytes(uint64(size)), advice))
}

// eachPiece passes a text file's lines to visit, in pieces if they are long, with
// every line ending as "\n". It stops when visit returns false.
func eachPiece(ctx context.Context, ws *workspace.Workspace, path string, visit func(piece []byte) bool) error {
	file, err := ws.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text := bufio.NewReader(transform.NewReader(file, decoder()))
	if head, _ := text.Peek(sniffed); isBinary(head) {
		size, _ := file.Seek(0, io.SeekEnd)
		return describeBinary(path, size, head)
	}
	pieces := bufio.NewScanner(text)
	pieces.Split(splitPiece)
	for ctx.Err() == nil && pieces.Scan() {
		if !visit(pieces.Bytes()) {
			break
		}
	}
	return errors.Join(ctx.Err(), workspace.Explain(pieces.Err(), path))
}

func splitPiece(data []byte, atEOF bool) (advance int, piece []byte, err error) {
	switch end := bytes.IndexAny(data, "\r\n"); {
	case end >= 0 && (data[end] == '\n' || end+1 < len(data) || atEOF):
		advance = end + 1
		if bytes.HasPrefix(data[end:], []byte("\r\n")) {
			advance++
		}
		data[end] = '\n'
		return advance, data[:end+1], nil
	case atEOF && len(data) > 0:
		return len(data), data, nil
	case len(data) > sniffed:
		// Cut between characters.
		advance = sniffed
		for advance > sniffed-3 && !utf8.RuneStart(data[advance]) {
			advance--
		}
		return advance, data[:advance], nil
	}
	return 0, nil, nil
}

// document is a text file that is to be changed and written back as it was saved.
type document struct {
	// text has plain line endings; saved has the file's own.
	text, saved string
	encoding    encoding.Encoding
}

var plainEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func loadDocument(ws *workspace.Workspace, path string) (document, error) {
	file, err := ws.Open(path)
	if err != nil {
		return document{}, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, largestText+1))
	if err != nil {
		return document{}, workspace.Explain(err, path)
	}
	if len(raw) > largestText {
		return document{}, binaryError(fmt.Sprintf("%s is over %s, too large to edit; use run_shell", path, humanize.Bytes(largestText)))
	}
	doc := document{encoding: encoding.Nop}
	for mark, marked := range byteOrderMarks {
		if bytes.HasPrefix(raw, []byte(mark)) {
			doc.encoding = marked
		}
	}
	decoded, err := doc.encoding.NewDecoder().Bytes(raw)
	if err != nil || isBinary(decoded) {
		return document{}, describeBinary(path, int64(len(raw)), raw)
	}
	doc.saved = string(decoded)
	doc.text = plainEndings.Replace(doc.saved)
	return doc, nil
}

// encode returns the bytes for a new text. Untouched lines keep their endings, and new ones get the usual.
func (d document) encode(text string) ([]byte, error) {
	if d.saved == d.text {
		return d.encoding.NewEncoder().Bytes([]byte(text))
	}
	ending := "\n"
	if lf := strings.Count(d.saved, "\n"); lf == 0 {
		ending = "\r"
	} else if 2*strings.Count(d.saved, "\r\n") >= lf {
		ending = "\r\n"
	}
	var out []byte
	plain, saved := 0, 0
	skipTo := func(offset int) {
		for ; plain < offset; plain, saved = plain+1, saved+1 {
			if strings.HasPrefix(d.saved[saved:], "\r\n") {
				saved++
			}
		}
	}
	for _, edit := range udiff.Lines(d.text, text) {
		from := saved
		skipTo(edit.Start)
		out = append(append(out, d.saved[from:saved]...), strings.ReplaceAll(edit.New, "\n", ending)...)
		skipTo(edit.End)
	}
	return d.encoding.NewEncoder().Bytes(append(out, d.saved[saved:]...))
}
