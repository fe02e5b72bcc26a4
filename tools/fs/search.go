package fs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"golang.org/x/text/transform"

	"remora/internal/workspace"
)

const (
	largestSearched = 32_000_000
	firstRead       = 64 << 10
	longestShown    = 300 // bytes of a line
)

var errTooLarge = errors.New("too large")

// hit is a matching line with those around it, as shown.
type hit []string

// searcher goes through files one at a time, reusing its memory.
type searcher struct {
	pattern       *pattern
	around, most  int
	content, fold []byte
}

func (s *searcher) search(ctx context.Context, root *workspace.Root, b *batch) {
	dir, err := root.OpenFile(b.dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return
	}
	defer dir.Close()
	fd := int(dir.Fd())
	for _, name := range b.names {
		if len(b.hits) >= s.most || ctx.Err() != nil {
			return
		}
		switch text, err := s.read(fd, name); {
		case errors.Is(err, errTooLarge):
			b.tooLarge = append(b.tooLarge, name)
		case len(text) > 0 && s.pattern.mayMatch(text, &s.fold):
			b.hits = s.matchLines(ctx, b.hits, filepath.Join(b.dir, name), text)
		}
	}
}

// read returns a file's text, or nothing for a binary. It uses bare system
// calls, because with small files an os.File costs more than the search.
func (s *searcher) read(dir int, name string) ([]byte, error) {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for s.content = s.content[:0]; ; {
		s.content = slices.Grow(s.content, max(firstRead, len(s.content)/2))
		room := s.content[len(s.content):][:max(firstRead, len(s.content)/2)]
		n, err := unix.Read(fd, room)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return nil, err
		}
		s.content = s.content[:len(s.content)+n]
		marked := len(s.content) > 0 && s.content[0] >= 0xef
		switch {
		case !marked && isBinary(s.content):
			return nil, nil
		case len(s.content) > largestSearched:
			return nil, errTooLarge
		case n == len(room):
		case !marked:
			return s.content, nil
		default:
			if text, _, err := transform.Bytes(decoder(), s.content); !isBinary(text) {
				return text, err
			}
			return nil, nil
		}
	}
}

func (s *searcher) matchLines(ctx context.Context, hits []hit, path string, text []byte) []hit {
	var before []string // the lines just above, not yet shown
	number, after := 0, 0
	show := func(number int, mark string, line []byte, at int) string {
		return fmt.Sprint(path, mark, number, mark, excerpt(line, at))
	}
	for line := range bytes.Lines(text) {
		line = bytes.TrimRight(line, "\r\n")
		if number++; len(hits) >= s.most || number%1024 == 0 && ctx.Err() != nil {
			break
		}
		var at []int
		if s.pattern.mayMatch(line, &s.fold) {
			at = s.pattern.exact.FindIndex(line)
		}
		switch {
		case at != nil:
			var h hit
			for i, above := range before {
				h = append(h, show(number-len(before)+i, "-", []byte(above), 0))
			}
			hits, before, after = append(hits, append(h, show(number, ":", line, at[0]))), nil, s.around
		case after > 0:
			hits[len(hits)-1] = append(hits[len(hits)-1], show(number, "-", line, 0))
			after--
		case s.around > 0:
			before = append(before[max(0, len(before)+1-s.around):], string(line[:min(len(line), longestShown+utf8.UTFMax)]))
		}
	}
	return hits
}

// excerpt cuts a long line down to the part around an offset.
func excerpt(line []byte, at int) string {
	if len(line) <= longestShown {
		return string(line)
	}
	from := max(0, at-longestShown/3)
	to := min(len(line), from+longestShown)
	text := strings.ToValidUTF8(string(line[from:to]), "")
	if from > 0 {
		text = "…" + text
	}
	if to < len(line) {
		text += "…"
	}
	return text
}
