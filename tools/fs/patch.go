package fs

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Models miscount lines, which patch libraries reject. Here a hunk is found by
// its text, and its line number only chooses among equal places.

type hunk struct {
	// line is where the heading puts it, counted from 0, or -1.
	line     int
	old, new []string
	// oldOpen and newOpen mean that the side ends with no newline.
	oldOpen, newOpen bool
}

var hunkHeading = regexp.MustCompile(`^@@ -(\d+)(,0 )?`)

func parseHunks(diff string) ([]hunk, error) {
	var hunks []hunk
	lines := strings.Split(strings.TrimRight(diff, "\n"), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "@@") {
			h := hunk{line: -1}
			if match := hunkHeading.FindStringSubmatch(line); match != nil {
				h.line, _ = strconv.Atoi(match[1])
				if match[2] == "" {
					h.line--
				}
			}
			hunks = append(hunks, h)
			continue
		}
		if len(hunks) == 0 {
			continue
		}
		h := &hunks[len(hunks)-1]
		switch {
		case strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "--- ") && i+2 < len(lines) && strings.HasPrefix(lines[i+1], "+++ ") && strings.HasPrefix(lines[i+2], "@@"):
			return nil, errors.New("the diff is for several files; edit one file a call")
		case line == "" || line[0] == ' ':
			line = strings.TrimPrefix(line, " ")
			h.old, h.new = append(h.old, line), append(h.new, line)
		case line[0] == '-':
			h.old = append(h.old, line[1:])
		case line[0] == '+':
			h.new = append(h.new, line[1:])
		case line[0] == '\\':
			h.oldOpen = h.oldOpen || !strings.HasPrefix(lines[i-1], "+")
			h.newOpen = h.newOpen || !strings.HasPrefix(lines[i-1], "-")
		default:
			return nil, fmt.Errorf("line %d of the diff must start with a space, - or +", i+1)
		}
	}
	if len(hunks) == 0 {
		return nil, errors.New("the diff has no hunk; each starts with a line such as @@ -3,2 +3,2 @@")
	}
	return hunks, nil
}

// patch applies all of a unified diff's hunks, or none.
func patch(text, diff string) (string, error) {
	hunks, err := parseHunks(diff)
	if err != nil {
		return "", err
	}
	var lines, out []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	open := text != "" && !strings.HasSuffix(text, "\n")
	next := 0
	for n, h := range hunks {
		at, err := h.locate(lines, next)
		if err != nil {
			return "", fmt.Errorf("hunk %d of %d %w, so nothing was changed", n+1, len(hunks), err)
		}
		out = append(append(out, lines[next:at]...), h.new...)
		next = at + len(h.old)
		if next == len(lines) && (h.oldOpen || h.newOpen) {
			open = h.newOpen
		}
	}
	out = append(out, lines[next:]...)
	if !open && len(out) > 0 {
		out = append(out, "")
	}
	return strings.Join(out, "\n"), nil
}

func (h hunk) locate(lines []string, from int) (int, error) {
	var places []int
	for at := from; at+len(h.old) <= len(lines); at++ {
		if slices.Equal(lines[at:at+len(h.old)], h.old) {
			places = append(places, at)
		}
	}
	switch {
	case len(places) == 0:
		return 0, errors.New("does not match the file")
	case len(places) == 1:
		return places[0], nil
	case slices.Contains(places, h.line):
		return h.line, nil
	}
	return 0, fmt.Errorf("fits %d places and needs more context", len(places))
}
