package vfs

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"unicode"

	"remora/tools/fs/place"
)

func orHere(words []word) []word {
	if len(words) == 0 {
		return []word{{text: "."}}
	}
	return words
}

func (s *shell) ls(o options) error {
	if len(o.rest) == 1 && (path.Clean(o.rest[0].text) == "/" || path.Clean(o.rest[0].text) == poolsDir) {
		fmt.Fprintln(&s.out, strings.Join(s.names(), "\n"))
		return nil
	}
	places, err := s.expand(orHere(o.rest))
	for _, p := range places {
		if !p.IsDir() {
			err = errors.Join(err, s.show(o, p, p.String()))
			continue
		}
		if len(places) > 1 {
			fmt.Fprintf(&s.out, "%s:\n", p)
		}
		entries, failed := p.Root.ReadDir(p.Rel)
		err = errors.Join(err, p.Explain(failed))
		for _, entry := range entries {
			if o.has("a") || !hidden(entry.Name()) {
				err = errors.Join(err, s.show(o, p.Join(entry.Name()), entry.Name()))
			}
		}
	}
	return err
}

func (s *shell) show(o options, p place.Place, name string) error {
	info, err := p.Root.Lstat(p.Rel)
	if err != nil {
		return p.Explain(err)
	}
	if info.IsDir() {
		name += "/"
	}
	if o.has("l") {
		fmt.Fprintf(&s.out, "%10d %s ", info.Size(), info.ModTime().UTC().Format("2006-01-02 15:04"))
	}
	fmt.Fprintln(&s.out, name)
	return nil
}

// eachUnder visits all at and under the places that words name.
func (s *shell) eachUnder(words []word, visit func(place.Place, fs.FileInfo) error) error {
	return s.each(orHere(words), func(top place.Place) error {
		return walk(top, func(p place.Place, info fs.FileInfo) error { return cmp.Or(s.halted(), visit(p, info)) })
	})
}

func (s *shell) find(o options) error {
	glob, named := o.values["-name"]
	kind := o.values["-type"]
	if _, err := path.Match(glob, ""); err != nil || kind != "" && kind != "f" && kind != "d" {
		return errors.New("-name takes a glob, and -type f or d")
	}
	return s.eachUnder(o.rest, func(p place.Place, info fs.FileInfo) error {
		if matches, _ := path.Match(glob, info.Name()); (matches || !named) && (kind == "" || kind == "d" && info.IsDir() || kind == "f" && info.Mode().IsRegular()) {
			fmt.Fprintln(&s.out, p)
		}
		return nil
	})
}

// eachInput gives use every file that words name or, with none, what was piped in.
func (s *shell) eachInput(words []word, use func(name string, content io.Reader) error) error {
	if len(words) == 0 && s.in == nil {
		return errors.New("name a file")
	} else if len(words) == 0 {
		return use("", s.in)
	}
	return s.each(words, func(p place.Place) error { return s.read(p, use) })
}

// eachLine gives visit the lines until it returns false. As in a shell, and unlike in read_file, their bytes and endings are left as they are.
func (s *shell) eachLine(content io.Reader, visit func(line []byte) bool) error {
	split := func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '\n') + 1; end > 0 {
			return end, data[:end], nil
		} else if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, s.out.turn.hold(len(data))
	}
	err := place.Scan(content, split, visit)
	if errors.Is(err, bufio.ErrTooLong) {
		return errors.New("a line is over 8 MiB; the tools grep and read_file can take it")
	}
	return err
}

func (s *shell) cat(o options) error {
	return s.eachInput(o.rest, func(_ string, content io.Reader) error {
		_, err := io.Copy(&s.out, content)
		return err
	})
}

func (s *shell) head(o options) error {
	n, err := o.lines()
	if err != nil {
		return err
	}
	return s.eachInput(o.rest, func(_ string, content io.Reader) error {
		left := n
		return s.eachLine(content, func(line []byte) bool {
			left--
			if left >= 0 {
				_, _ = s.out.Write(line)
			}
			return left > 0 && !s.out.full
		})
	})
}

func (s *shell) tail(o options) error {
	n, err := o.lines()
	if err != nil {
		return err
	}
	return s.eachInput(o.rest, func(_ string, content io.Reader) error {
		var last []string
		size := 0
		err := s.eachLine(content, func(line []byte) bool {
			last, size = append(last, string(line)), size+len(line)
			if len(last) > n {
				last, size = last[1:], size-len(last[0])
			}
			return size <= mostOutput && s.out.turn.hold(size) == nil
		})
		fmt.Fprint(&s.out, strings.Join(last, ""))
		return err
	})
}

// count returns the lines, words and bytes.
func count(content io.Reader) (counts [3]int, err error) {
	text := bufio.NewReader(content)
	inWord := false
	for {
		r, size, err := text.ReadRune()
		if errors.Is(err, io.EOF) {
			return counts, nil
		} else if err != nil {
			return counts, err
		}
		if r == '\n' {
			counts[0]++
		}
		if !inWord && !unicode.IsSpace(r) {
			counts[1]++
		}
		counts[2] += size
		inWord = !unicode.IsSpace(r)
	}
}

func (s *shell) wc(o options) error {
	return s.eachInput(o.rest, func(name string, content io.Reader) error {
		counts, err := count(content)
		var fields []string
		for i, letter := range []string{"l", "w", "c"} {
			if o.letters == "" || o.has(letter) {
				fields = append(fields, fmt.Sprint(counts[i]))
			}
		}
		fmt.Fprintln(&s.out, strings.TrimSpace(strings.Join(append(fields, name), " ")))
		return err
	})
}

func (s *shell) grep(o options) error {
	expression, paths := o.rest[0].text, o.rest[1:]
	if o.has("F") {
		expression = regexp.QuoteMeta(expression)
	}
	if o.has("i") {
		expression = "(?i)" + expression
	}
	wanted, err := regexp.Compile(expression)
	if err != nil {
		return err
	}
	named := o.has("rR") || len(paths) > 1 || hasWildcard(paths)
	search := func(name string, content io.Reader) error {
		number := 0
		return s.eachLine(content, func(line []byte) bool {
			line = bytes.TrimRight(line, "\r\n")
			number++
			switch {
			case bytes.IndexByte(line, 0) >= 0:
				return false // not text
			case wanted.Match(line) == o.has("v"):
				return true
			case o.has("l"):
				fmt.Fprintln(&s.out, name)
				return false
			case named:
				fmt.Fprintf(&s.out, "%s:", name)
			}
			if o.has("n") {
				fmt.Fprintf(&s.out, "%d:", number)
			}
			fmt.Fprintf(&s.out, "%s\n", line)
			return !s.out.full
		})
	}
	if !o.has("rR") {
		return s.eachInput(paths, search)
	}
	return s.eachUnder(paths, func(p place.Place, info fs.FileInfo) error {
		if !info.Mode().IsRegular() {
			return nil
		}
		return s.read(p, search)
	})
}

func (s *shell) echo(o options) error {
	fmt.Fprint(&s.out, strings.Join(texts(o.rest), " "))
	if !o.has("n") {
		fmt.Fprintln(&s.out)
	}
	return nil
}
