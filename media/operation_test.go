package media

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the tables of operations in docs/media.md")

func manualRows[P, S any](table operations[P, S]) string {
	var rows strings.Builder
	for _, op := range table {
		does := op.does + map[clipPart]string{itsPicture: " Needs a picture.", itsSound: " Needs sound."}[op.on]
		var labels []string
		for _, button := range op.buttons {
			labels = append(labels, button.Label.Error())
		}
		fmt.Fprintf(&rows, "| `%s` | %s | %s | %s | %s |\n", op.name, does, op.needs, op.takes, strings.Join(labels, ", "))
	}
	return rows.String()
}

func TestTheManualListsTheOperations(t *testing.T) {
	const path = "../docs/media.md"
	manual, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := manual
	for tool, rows := range map[string]string{"media_edit": manualRows(clipOperations), "image_edit": manualRows(pictureOperations)} {
		header := "| `" + tool + "` | Does | Give one of | Also takes | Button |\n|---|---|---|---|---|\n"
		table := regexp.MustCompile(regexp.QuoteMeta(header) + `(\|.*\n)*`)
		if !table.Match(want) {
			t.Fatalf("docs/media.md lacks the table\n%s", header)
		}
		want = table.ReplaceAllLiteral(want, []byte(header+rows))
	}
	if *update {
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(manual, want) {
		t.Error("docs/media.md is stale: run go test ./media -update")
	}
}

func TestOperationsNameRealParameters(t *testing.T) {
	checkTable(t, clipOperations)
	checkTable(t, pictureOperations)
}

func checkTable[P, S any](t *testing.T, table operations[P, S]) {
	var parameters []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[S]()) {
		if name, optional := strings.CutSuffix(field.Tag.Get("json"), ",omitempty"); optional {
			parameters = append(parameters, name)
		}
	}
	for i, op := range table {
		if table.index(op.name) != i || op.does == "" {
			t.Errorf("%s is listed twice, or does not say what it does", op.name)
		}
		for _, name := range strings.Split(op.needs+", "+op.takes, ", ") {
			if name != "" && !slices.Contains(parameters, name) {
				t.Errorf("%s names %q, which is no optional parameter of its step", op.name, name)
			}
		}
	}
}
