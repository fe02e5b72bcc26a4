package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"remora/internal/transcript"
)

func isWrite(name string) bool { return name == "write_file" || name == "create_file" }

// longWrite returns a Request.Enough that ends a write_file past limit, once it has a line to save.
func longWrite(limit int) func(string, []byte) bool {
	if limit == 0 {
		return nil
	}
	return func(name string, args []byte) bool {
		// Checking only at a line's end keeps this cheap.
		if len(args) <= limit || !isWrite(name) || !bytes.Contains(args[max(0, len(args)-200):], []byte(`\n`)) {
			return false
		}
		_, ok := readCutWrite(string(args))
		return ok
	}
}

// cutWrite is write_file's input for the start of a file. With Partial, that tool
// replaces no file, and tells the model how to go on.
type cutWrite struct {
	Path    string `json:"path"`
	Append  bool   `json:"append,omitempty"`
	Partial bool   `json:"partial"`
	Content string `json:"content"`
}

// salvage turns a reply that ends inside a write_file's content into a complete one, and reports whether it did.
func salvage(req Request, reply *Reply) bool {
	calls := reply.Message.Calls
	if len(calls) == 0 || reply.Finish == Blocked || !isWrite(calls[len(calls)-1].Name) {
		return false
	}
	last := &calls[len(calls)-1]
	write, ok := readCutWrite(last.Args)
	if !ok {
		return false
	}
	if write.Path == "" {
		write.Path, write.Append = nameFor(req.Messages, write.Content), false
	}
	var args strings.Builder
	out := json.NewEncoder(&args)
	out.SetEscapeHTML(false)
	_ = out.Encode(write) // strings and booleans always encode
	last.Args = strings.TrimSpace(args.String())
	reply.Finish = Complete
	// The provider's own copy holds the broken call.
	reply.Message.Native = nil
	return true
}

// readCutWrite reads arguments that break off in their content, and keeps its whole lines.
func readCutWrite(args string) (write cutWrite, ok bool) {
	in := json.NewDecoder(strings.NewReader(args))
	if open, _ := in.Token(); open != json.Delim('{') {
		return write, false
	}
	for {
		key, err := in.Token()
		if _, named := key.(string); err != nil || !named {
			return write, false
		}
		start := in.InputOffset()
		var value any
		switch err := in.Decode(&value); {
		case errors.Is(err, io.ErrUnexpectedEOF) && key == "content":
			write.Partial = true
			lines := wholeLines.FindString(strings.TrimLeft(args[start:], ": \t\r\n"))
			return write, json.Unmarshal([]byte(lines+`"`), &write.Content) == nil && strings.TrimSpace(write.Content) != ""
		case err != nil:
			return write, false
		case key == "path" || key == "file_path":
			write.Path, _ = value.(string)
		case key == "append":
			write.Append = value == true || value == "true"
		}
	}
}

// wholeLines matches an open JSON string up to its last escaped line end.
var wholeLines = regexp.MustCompile(`(?s)^(?:[^\\]|\\.)*\\n`)

var (
	fileName = regexp.MustCompile(`(?:^|[\s"'“«(` + "`" + `])((?:[\pL\pN_-]+/)*[\pL\pN_-]+\.(?:md|txt|html?|css|jsx?|tsx?|json|py|go|sh|csv|tex|sql|ya?ml|toml|xml|svg|rs|java|c|cpp))\b`)
	heading  = regexp.MustCompile(`(?im)^#{1,3} +(.+)$|<(?:title|h1)[^>]*>([^<]+)`)
)

// nameFor names a file whose path never came: as the request does, if it names just one, or after its first heading.
func nameFor(history []transcript.Message, content string) string {
	for _, msg := range slices.Backward(history) {
		if msg.Role != transcript.User {
			continue
		}
		if names := fileName.FindAllStringSubmatch(msg.Text(), -1); len(names) == 1 {
			return names[0][1]
		}
		break
	}
	match := heading.FindStringSubmatch(content)
	if match == nil {
		return "draft.txt"
	}
	words := strings.FieldsFunc(strings.ToLower(match[1]+match[2]), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	name := fmt.Sprintf("%.50s", cmp.Or(strings.Join(words, "-"), "draft"))
	if match[1] == "" {
		return name + ".html"
	}
	return name + ".md"
}
