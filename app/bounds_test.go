package app

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/google/jsonschema-go/jsonschema"

	"remora/internal/transcript"
	"remora/test/kit/generated"
	"remora/test/kit/needs"
)

// bound is a parameter's limit, with a value of the whole input that passes it.
type bound struct {
	path string
	most int
	past any
}

func bounds(s *jsonschema.Schema, path string) (all []bound) {
	switch {
	case s.Maximum != nil:
		all = append(all, bound{path, int(*s.Maximum), *s.Maximum + 1})
	case s.MaxLength != nil:
		all = append(all, bound{path, *s.MaxLength, strings.Repeat("x", *s.MaxLength+1)})
	case s.MaxItems != nil:
		all = append(all, bound{path, *s.MaxItems, slices.Repeat([]any{least(s.Items)}, *s.MaxItems+1)})
	}
	if s.Items != nil {
		for _, b := range bounds(s.Items, path) {
			all = append(all, bound{b.path, b.most, []any{b.past}})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		for _, b := range bounds(s.Properties[name], strings.TrimPrefix(path+"."+name, ".")) {
			object := least(s).(map[string]any)
			object[name] = b.past
			all = append(all, bound{b.path, b.most, object})
		}
	}
	return all
}

// least returns a small value that fits a schema.
func least(s *jsonschema.Schema) any {
	switch {
	case len(s.Enum) > 0:
		return s.Enum[0]
	case s.Type == "object" || s.Properties != nil:
		object := map[string]any{}
		for _, name := range s.Required {
			object[name] = least(s.Properties[name])
		}
		return object
	case s.Type == "array" && s.MinItems != nil:
		return slices.Repeat([]any{least(s.Items)}, *s.MinItems)
	case s.Type == "array":
		return []any{}
	case s.Minimum != nil:
		return *s.Minimum
	case s.Type == "integer" || s.Type == "number":
		return 1
	}
	return "x"
}

func TestEveryParameterInTheReferenceRefusesMore(t *testing.T) {
	const path, head = "../docs/limits.md", "| Tool | At most |\n|---|---|\n"
	table := head
	for _, tool := range defaultCatalog.Tools() {
		var schema jsonschema.Schema
		if err := json.Unmarshal(tool.Schema, &schema); err != nil {
			t.Fatal(err)
		}
		var cells []string
		for _, b := range bounds(&schema, "") {
			cells = append(cells, b.path+" "+humanize.Comma(int64(b.most)))
			args, _ := json.Marshal(b.past)
			_, err := tool.Bind(string(args))
			reason, _, _ := strings.Cut(fmt.Sprint(err), "\nExpected")
			if !strings.Contains(reason, "max") || !strings.Contains(reason, fmt.Sprint(b.most)) || len(reason) > 1100 {
				t.Errorf("%s %s: %.300s", tool.Name, b.path, reason)
			}
		}
		if len(cells) > 0 {
			table += fmt.Sprintf("| `%s` | %s |\n", tool.Name, strings.Join(cells, "; "))
		}
	}
	generated.Section(t, path, `(?s)`+regexp.QuoteMeta(head)+`.*`, table)
}

func TestToolsRefuseWhatIsPastTheirLimits(t *testing.T) {
	needs.Programs(t, "ffmpeg", "pdftotext")
	a, err := configured(t, "")
	if err != nil {
		t.Fatal(err)
	}
	dir := a.Workspaces.Open(operatorChat).Dir()
	// These are sparse, and a tool that read one through would take a while.
	for name, size := range map[string]int64{"huge.csv": 1e9 + 1, "huge.docx": 2e8 + 1, "huge.pdf": 2e8 + 1, "huge.txt": 1e9 + 1, "huge.md": 1e9 + 1, "huge.ipynb": 1e9 + 1} {
		start := map[string]string{".docx": "PK\x03\x04", ".pdf": "%PDF-1.4\n"}[filepath.Ext(name)] + strings.Repeat("a,b\n", 20_000)
		if path := filepath.Join(dir, name); os.WriteFile(path, []byte(start), 0o644) != nil || os.Truncate(path, size) != nil {
			t.Fatal(name)
		}
	}
	for name, content := range map[string]string{
		"row.csv": "a,b\n\"" + strings.Repeat("x", 4_100_000), "wide.csv": strings.Repeat("a,", 16_384) + "a\n", "cells.csv": strings.Repeat("a,", 999) + "a\n" + strings.Repeat(strings.Repeat("1,", 999)+"1\n", 301),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	list := func(n int, item string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	text := func(n int) string { return strings.Repeat("x", n) }
	run := func(tool, args string) (string, bool) {
		out := a.Gate.RunAsOperator(t.Context(), operatorChat, transcript.Call{Name: tool, Args: args})
		return out.Text, out.Failed
	}
	for i := range 50 {
		if text, failed := run("schedule_create", fmt.Sprintf(`{"text":"%d","in":"1h"}`, i)); failed {
			t.Fatal(text)
		}
	}
	for _, c := range [][3]string{
		{"write_file", `{"path":"a","content":"` + text(4<<20) + `"}`, "4 MiB"},
		{"create_chart", `{"type":"bar","data":` + strings.Repeat("[", 64), "64 levels"},
		{"todo_write", `{"todos":` + list(26, `{"id":"#","text":"t"}`) + `}`, "25 items"},
		{"remember", `{"note":"` + text(1001) + `"}`, "1000 characters"},
		{"schedule_create", `{"text":"more","in":"1h"}`, "50"},
		{"save_artifact", `{"path":"huge.txt"}`, "1 GB"},
		{"save_artifact", `{"content":"a","name":"` + text(241) + `"}`, "240 bytes"},
		{"edit_file", `{"path":"huge.txt","old":"a","new":"b"}`, "10 MB"},
		{"edit_document", `{"path":"huge.md","old":"a","new":"b"}`, "10 MB"},
		{"read_docx", `{"path":"huge.docx"}`, "200 MB"},
		{"read_pdf", `{"path":"huge.pdf"}`, "200 MB"},
		{"read_notebook", `{"path":"huge.ipynb"}`, "50 M"},
		{"read_xlsx", `{"path":"huge.csv"}`, "1.0 GB"},
		{"read_xlsx", `{"path":"row.csv"}`, "4.0 MB"},
		{"read_xlsx", `{"path":"wide.csv"}`, "16,384"},
		{"write_xlsx", `{"path":"a.xlsx","sheets":[{"source":"cells.csv"}]}`, "300,000"},
		{"write_xlsx", `{"path":"a.xlsx","sheets":[{"rows":[["h"],["` + text(32_768) + `"]]}]}`, "32,767"},
		{"write_xlsx", `{"path":"a.xlsx","sheets":[{"rows":[["` + text(32_768) + `"]]}]}`, "32,767"},
		{"write_docx", `{"path":"a.docx","blocks":[{"type":"table","rows":[` + list(64, `"c"`) + `]}]}`, "63 columns"},
		{"scaffold_site", `{"name":"a","pages":[{"title":"a","sections":` + list(41, `{"type":"text"}`) + `}]}`, "40 sections"},
		{"scaffold_site", `{"name":"a","pages":[{"title":"a","sections":[{"type":"features","items":` + list(501, `{"title":"#"}`) + `}]}]}`, "500 items"},
		{"media_from_images", `{"images":` + list(201, `"#.jpg"`) + `}`, "200 pictures"},
		{"fetch_page", `{"url":"https://example.invalid/` + text(8000) + `"}`, "8,000"},
	} {
		if text, failed := run(c[0], c[1]); !failed || !strings.Contains(text, c[2]) || len(text) > 1000 {
			t.Errorf("%s %.60s: want %q in %.300q", c[0], c[1], c[2], text)
		}
	}
}
