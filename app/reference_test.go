package app

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"remora/locales"
	"remora/test/kit/generated"
	"remora/tools"
)

func reference(t *testing.T) string {
	var b strings.Builder
	b.WriteString("# Tools\n\nGenerated from the registry by `go test ./app -update`; `remora tools --json` has the full schemas. " +
		"The risk is the usual one, which a call's arguments can [raise or lower](approvals.md). `*` marks a required parameter.\n")
	for _, capability := range defaultCatalog.Capabilities() {
		fmt.Fprintf(&b, "\n## @%s\n\n| Tool | Risk | Parameters | Does |\n|---|---|---|---|\n", capability.Name)
		for _, tool := range defaultCatalog.Tools().Select([]string{"@" + capability.Name}) {
			var schema struct {
				Properties map[string]json.RawMessage
				Required   []string
			}
			if err := json.Unmarshal(tool.Schema, &schema); err != nil {
				t.Fatal(err)
			}
			var parameters []string
			for _, name := range schema.Required {
				parameters = append(parameters, name+`\*`)
				delete(schema.Properties, name)
			}
			parameters = append(parameters, slices.Sorted(maps.Keys(schema.Properties))...)
			names := strings.Join(append([]string{tool.Name}, tool.Aliases...), "`, `")
			does := strings.NewReplacer("|", `\|`, "\n", " ", "<", `\<`).Replace(tool.Description)
			fmt.Fprintf(&b, "| `%s` | %s | %s | %s |\n", names, tool.Risk, strings.Join(parameters, ", "), does)
		}
	}
	return b.String()
}

// The page also shows, in review, any change to a name or a parameter that users rely on.
func TestTheToolReferenceIsCurrent(t *testing.T) {
	generated.Section(t, "../docs/tools.md", `(?s).+`, reference(t))
}

func TestEveryToolHasACapabilityAndValidDefaults(t *testing.T) {
	for _, tool := range defaultCatalog.Tools() {
		if !slices.ContainsFunc(defaultCatalog.Capabilities(), func(c tools.Capability) bool { return c.Name == tool.Capability }) {
			t.Errorf("%s belongs to %q, which is not registered", tool.Name, tool.Capability)
		}
		if _, err := tool.Bind(`{"no such parameter": 1}`); err == nil || !strings.HasPrefix(err.Error(), "invalid arguments") {
			t.Errorf("%s: %v", tool.Name, err)
		}
	}
}

var defaultCatalog = unconfigured().Catalog

func TestEveryCommandHasADescription(t *testing.T) {
	commands := unconfigured().Inbox.Commands(locales.English)
	for _, command := range commands {
		if strings.HasPrefix(command.Description, "command.") {
			t.Errorf("locales has no sentence %s", command.Description)
		}
	}
	if len(commands) == 0 {
		t.Error("there are no commands")
	}
}
