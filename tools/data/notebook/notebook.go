// Package notebook reads and writes Jupyter notebooks, in format 4.5.
package notebook

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"remora/internal/chat"
)

const largest = 50 << 20

// Notebook keeps what it does not understand, so that adding a cell loses nothing.
type Notebook struct {
	Cells    []Cell          `json:"cells"`
	Metadata json.RawMessage `json:"metadata"`
	Major    int             `json:"nbformat"`
	Minor    int             `json:"nbformat_minor"`
}

// Cell is one of a Notebook's. Only a code cell has Count and Outputs.
type Cell struct {
	ID          string          `json:"id,omitempty"`
	Type        string          `json:"cell_type"`
	Metadata    json.RawMessage `json:"metadata"`
	Source      Text            `json:"source"`
	Attachments json.RawMessage `json:"attachments,omitempty"`
	Count       json.RawMessage `json:"execution_count,omitempty"`
	Outputs     []Output        `json:"outputs,omitzero"`
}

// Output is one thing that code printed, showed, returned or raised.
type Output struct {
	Type      string                     `json:"output_type"`
	Name      string                     `json:"name,omitempty"`
	Text      Text                       `json:"text,omitempty"`
	Data      map[string]json.RawMessage `json:"data,omitzero"`
	Metadata  json.RawMessage            `json:"metadata,omitempty"`
	Count     json.RawMessage            `json:"execution_count,omitempty"`
	Error     *string                    `json:"ename,omitempty"`
	Value     *string                    `json:"evalue,omitempty"`
	Traceback []string                   `json:"traceback,omitzero"`
}

// Text is saved as one string or as a list of lines.
type Text string

// UnmarshalJSON accepts both forms.
func (t *Text) UnmarshalJSON(raw []byte) error {
	var lines []string
	if json.Unmarshal(raw, &lines) != nil {
		return json.Unmarshal(raw, (*string)(t))
	}
	*t = Text(strings.Join(lines, ""))
	return nil
}

// New returns an empty Python notebook.
func New() *Notebook {
	metadata := `{"kernelspec":{"name":"python3","display_name":"Python 3","language":"python"},"language_info":{"name":"python"}}`
	return &Notebook{Cells: []Cell{}, Metadata: json.RawMessage(metadata), Major: 4, Minor: 5}
}

// Read parses a notebook, whose name is for errors.
func Read(name string, in io.Reader) (*Notebook, error) {
	var n Notebook
	if err := json.NewDecoder(io.LimitReader(in, largest)).Decode(&n); err != nil {
		return nil, fmt.Errorf("%s is not a whole Jupyter notebook of at most %d MB: %w", name, largest>>20, err)
	}
	if n.Major != 4 {
		return nil, fmt.Errorf("%s is not a Jupyter notebook of format 4", name)
	}
	return &n, nil
}

// Add appends a "code" or "markdown" cell, and returns a pointer that is valid until the next Add.
func (n *Notebook) Add(cellType, source string) *Cell {
	cell := Cell{Type: cellType, Metadata: json.RawMessage("{}"), Source: Text(source)}
	if n.Minor >= 5 {
		cell.ID = chat.NewToken()
	}
	if cellType == "code" {
		cell.Count, cell.Outputs = json.RawMessage("null"), []Output{}
	}
	n.Cells = append(n.Cells, cell)
	return &n.Cells[len(n.Cells)-1]
}

// Bytes returns the file's content.
func (n *Notebook) Bytes() ([]byte, error) { return json.MarshalIndent(n, "", " ") }

// As returns the output in a text format such as "text/html", or "".
func (o Output) As(mime string) string {
	var text Text
	_ = json.Unmarshal(o.Data[mime], &text)
	return string(text)
}

// Picture returns the output's PNG, or nil.
func (o Output) Picture() []byte {
	picture, err := base64.StdEncoding.DecodeString(o.As("image/png"))
	if err != nil || len(picture) == 0 {
		return nil
	}
	return picture
}

var colourCodes = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Plain is the output as text.
func (o Output) Plain() string {
	return colourCodes.ReplaceAllString(string(o.Text)+o.As("text/plain")+strings.Join(o.Traceback, "\n"), "")
}
