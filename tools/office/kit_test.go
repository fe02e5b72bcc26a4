package office

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"strings"
	"testing"

	"remora/runtime/gate"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
)

type args = map[string]any

const frame = `<table class=\"dataframe\"><thead><tr><th></th><th>name_1</th><th>50% &amp; up</th></tr></thead><tbody>` +
	`<tr><th>0</th><td>\\input{x} $#^~ a|b</td><td>1.5</td></tr><tr><th>1</th><td>[x] *y* &lt;b&gt; {{table:a.ipynb}}</td><td>20</td></tr></tbody></table>`

func chartPNG() []byte {
	chart := image.NewGray(image.Rect(0, 0, 400, 200))
	for i := range chart.Pix {
		chart.SetGray(i%400, i/400, color.Gray{Y: uint8(120 + i%400/100*30)})
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, chart)
	return encoded.Bytes()
}

// start returns a bot whose workspace has a notebook, with a chart in cell 2 and a table in cell 3.
func start(t *testing.T) *rig.Rig {
	r := rig.New(t)
	r.Write("a.ipynb", fmt.Sprintf(`{"nbformat":4,"cells":[{"cell_type":"markdown","source":"hi"},{"id":"plot","outputs":[{"text":["x"]},{"data":{"image/png":"%s\n"}}]},{"outputs":[{"data":{"text/html":["<div>\n","%s"]}}]}]}`,
		base64.StdEncoding.EncodeToString(chartPNG()), frame))
	r.Write("data.csv", "name;sum\n=HYPERLINK(1);1,5\n")
	return r
}

func example(t *testing.T, name string) string {
	content, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func has(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func works(t *testing.T, r *rig.Rig, tool string, in any, wants ...string) gate.Outcome {
	t.Helper()
	out := r.Tool(tool, in)
	if out.Err != nil {
		t.Fatalf("%s: %v", tool, out.Err)
	}
	if reads := strings.HasPrefix(tool, "read_"); reads && !out.Outside || !reads && len(out.Files) == 0 {
		t.Errorf("%s: outside is %v, with the files %v", tool, out.Outside, out.Files)
	}
	has(t, out.Text, wants...)
	return out
}

func fails(t *testing.T, r *rig.Rig, tool string, in any, want string) {
	t.Helper()
	if out := r.Tool(tool, in); out.Err == nil || !strings.Contains(out.Text, want) {
		t.Errorf("%s %.200v: got %q, want an error with %q", tool, in, out.Text, want)
	}
}

func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	needs.Programs(t, command[0])
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command[0], err, out)
	}
	return string(out)
}
