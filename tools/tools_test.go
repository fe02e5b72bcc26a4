package tools

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

type sampleInput struct {
	Path  string   `json:"path" jsonschema:"a file"`
	Limit int      `json:"limit,omitempty" default:"5" min:"1" max:"9"`
	Order string   `json:"order,omitempty" enum:"name,age" default:"name"`
	Tags  []string `json:"tags,omitempty" max:"2"`
}

func init() {
	RegisterCapability(Capability{Name: "fs", Minimal: true})
	RegisterCapability(Capability{Name: "rare", OptIn: true})
	run := func(_ context.Context, _ *Env, in sampleInput) (Result, error) { return Textf("%v", in), nil }
	for name, capability := range map[string]string{"web_get": "web", "web_x.put": "web", "read": "fs", "odd": "rare"} {
		Register(Spec[sampleInput]{Name: name, Aliases: []string{"aka_" + name}, Capability: capability, Description: "d", Run: run})
	}
}

func TestTheStructGivesSchemaDefaultsAndValidation(t *testing.T) {
	tool := NewCatalog().Tools().Find("aka_read")
	if strings.Contains(string(tool.Schema), "null") || !strings.Contains(string(tool.Schema), `"required":["path"]`) {
		t.Errorf("schema: %s", tool.Schema)
	}
	bound, err := tool.Bind(`{"path":"a"}`)
	if err != nil {
		t.Fatal(err)
	}
	if result, _ := bound.Run(t.Context(), nil); result.Text != "{a 5 name []}" {
		t.Errorf("the tool got %s", result.Text)
	}
	for args, cause := range map[string]string{
		`{}`: "path", `{"path":"a","limit":10}`: "limit", `{"path":"a","order":"size"}`: "order",
		`{"path":"a","tags":["a","b","c"]}`: "tags", `{"path":"a","colour":1}`: "colour",
	} {
		_, err := tool.Bind(args)
		if problem, _, _ := strings.Cut(fmt.Sprint(err), "Expected"); err == nil || !strings.Contains(problem, cause) {
			t.Errorf("%s: got %v, want it to name %s", args, err, cause)
		}
	}
}

func TestSelectors(t *testing.T) {
	for selectors, want := range map[string]string{
		"": "read web_get web_x.put", "web_*": "web_get", "web_*.*": "web_x.put", "@web": "web_get web_x.put",
		"@minimal @rare": "odd read", "aka_odd": "odd",
	} {
		var names []string
		for _, tool := range NewCatalog().Tools().Select(strings.Fields(selectors)) {
			names = append(names, tool.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%q selects %q, want %q", selectors, got, want)
		}
	}
	if err := NewCatalog().CheckSelectors([]string{"read", "@nope"}); err == nil || !strings.Contains(err.Error(), "@nope") {
		t.Errorf("got %v", err)
	}
}

func TestABadDefinitionFailsAtRegistration(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a second tool took a name in use")
		}
	}()
	Register(Spec[struct{}]{Name: "aka_read", Capability: "fs", Description: "d", Run: func(context.Context, *Env, struct{}) (Result, error) { return Result{}, nil }})
}
