package gate

import (
	"encoding/json"
	"regexp"
	"strings"

	"remora/approvals"
	"remora/internal/secrets"
	"remora/tools"
)

// maskArgs hides secrets in what a tool would pass to a provider. Other tools'
// arguments are left alone, since a short secret may occur in a file by chance.
func maskArgs(env tools.Env, tool *tools.Tool, args string) string {
	if tool.TextUse != tools.TextToProvider {
		return args
	}
	return env.Secrets.For(env.Chat).JSON(args)
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// checkLabels refuses a call that would write or run a secret's mask in place of its value.
func checkLabels(env tools.Env, v Verdict, args string) error {
	use := v.Tool.TextUse
	acts := use == tools.TextRequested || use == 0 && (v.Risk > approvals.None || v.Tool.RunsCode)
	if !acts || !strings.Contains(args, "[secret") {
		return nil
	}
	for _, text := range jsonString.FindAllString(args, -1) {
		_ = json.Unmarshal([]byte(text), &text) // What a model wrote loosely is searched as it is.
		labels := env.Secrets.Labels(env.Chat, text)
		if len(labels) == 0 {
			continue
		}
		// A file that came with a secret in its name is kept under the mask.
		file, err := env.Workspace.Open(text)
		if err != nil {
			return secrets.MaskAsValueError(labels[0])
		}
		_ = file.Close()
	}
	return nil
}
