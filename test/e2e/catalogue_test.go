package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"remora/test/kit/process"
)

type listedTool struct {
	Name, Risk string
	Aliases    []string
	Schema     struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
}

// A tool or a parameter may be added to testdata/tools.txt, but none may leave it.
func TestEveryPromisedToolAndParameterExists(t *testing.T) {
	var listed []listedTool
	if err := json.Unmarshal([]byte(expectCommand(t, process.New(t), 0, "", "tools", "--json")), &listed); err != nil {
		t.Fatal(err)
	}
	promised, err := os.ReadFile("testdata/tools.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(promised)), "\n")[1:] {
		fields := strings.Fields(line)
		names := strings.Split(fields[0], ",")
		i := slices.IndexFunc(listed, func(tool listedTool) bool { return tool.Name == names[0] })
		if i < 0 {
			t.Errorf("%s is gone", names[0])
			continue
		}
		tool := listed[i]
		if tool.Risk != fields[1] || slices.ContainsFunc(names[1:], func(alias string) bool { return !slices.Contains(tool.Aliases, alias) }) {
			t.Errorf("%s: it has the risk %s and the aliases %q", line, tool.Risk, tool.Aliases)
		}
		for _, parameter := range fields[2:] {
			if tool.Schema.Properties[strings.TrimSuffix(parameter, "*")] == nil {
				t.Errorf("%s has lost %s", tool.Name, parameter)
			}
		}
		for _, parameter := range tool.Schema.Required {
			if !slices.Contains(fields[2:], parameter+"*") {
				t.Errorf("%s now requires %s", tool.Name, parameter)
			}
		}
	}
}
