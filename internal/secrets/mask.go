package secrets

import (
	"encoding/json"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"remora/internal/chat"
)

// Masker hides the secrets that there were when it was made. Its zero value hides nothing.
type Masker struct {
	dictionaries []*dictionary
	hiders       []func(string) string
}

// Text puts "[secret NAME]" in each secret's place.
func (m Masker) Text(text string) string {
	var spans []span
	for _, d := range m.dictionaries {
		spans = append(spans, d.find(text)...)
	}
	if len(spans) > 0 {
		text = replace(text, spans)
	}
	for _, hide := range m.hiders {
		text = hide(text)
	}
	return text
}

// Growing is Text for a reply in the making. It holds back an end that may turn into a secret.
func (m Masker) Growing(text string) string {
	text = m.Text(text)
	end := len(text)
	for _, d := range m.dictionaries {
		end = min(end, d.unfinished(text))
	}
	return text[:end]
}

// largestFile is the most bytes of a text file that are searched for secrets.
const largestFile = 8 << 20

// File returns the masked content of a text file, or "" if it is no such file or holds no secret.
func (m Masker) File(file *os.File) (string, error) {
	info, err := file.Stat()
	if err != nil || info.Size() > largestFile {
		return "", err
	}
	// Pictures and clips show at once that they are no text.
	var head [512]byte
	if n, _ := file.ReadAt(head[:], 0); slices.Contains(head[:n], 0) {
		return "", nil
	}
	content, err := io.ReadAll(io.NewSectionReader(file, 0, info.Size()))
	if err != nil || !utf8.Valid(content) || slices.Contains(content, 0) {
		return "", err
	}
	if hidden := m.Text(string(content)); hidden != string(content) {
		return hidden, nil
	}
	return "", nil
}

var jsonValue = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

// JSON is Text that leaves valid JSON valid.
func (m Masker) JSON(text string) string {
	if hidden := m.Text(text); hidden == text || !json.Valid([]byte(text)) {
		return hidden
	}
	return jsonValue.ReplaceAllStringFunc(text, func(written string) string {
		value := written
		_ = json.Unmarshal([]byte(written), &value) // A number stays as it is written.
		hidden := m.Text(value)
		if hidden == value {
			return written
		}
		quoted, _ := json.Marshal(hidden)
		return string(quoted)
	})
}

// Outgoing returns a copy of a message with all that people read in it masked.
func (m Masker) Outgoing(msg chat.Outgoing) chat.Outgoing {
	msg.Text = m.Text(msg.Text)
	msg.Steps, msg.Files, msg.Buttons = slices.Clone(msg.Steps), slices.Clone(msg.Files), slices.Clone(msg.Buttons)
	for i, step := range msg.Steps {
		msg.Steps[i].Args, msg.Steps[i].Result = m.Text(step.Args), m.Text(step.Result)
	}
	for i, file := range msg.Files {
		msg.Files[i].Name = m.Text(file.Name)
	}
	for i, row := range msg.Buttons {
		msg.Buttons[i] = slices.Clone(row)
		for j, button := range row {
			msg.Buttons[i][j].Label, msg.Buttons[i][j].URL = m.Text(button.Label), m.Text(button.URL)
		}
	}
	return msg
}

// Incoming returns a copy of a message with its words, its quote and its files' names masked.
func (m Masker) Incoming(msg chat.Incoming) chat.Incoming {
	names := func(files []chat.Attachment) []chat.Attachment {
		files = slices.Clone(files)
		for i, file := range files {
			files[i].Name = m.Text(file.Name)
		}
		return files
	}
	msg.Text, msg.Files = m.Text(msg.Text), names(msg.Files)
	if msg.Quote != nil {
		quote := *msg.Quote
		quote.Text, quote.Files = m.Text(quote.Text), names(quote.Files)
		msg.Quote = &quote
	}
	return msg
}

// Replacer hides each key wherever it stands whole, even one that is a plain word.
func Replacer(keys []string) *strings.Replacer {
	var pairs []string
	for _, key := range keys {
		pairs = append(pairs, key, "[secret]")
	}
	return strings.NewReplacer(pairs...)
}
