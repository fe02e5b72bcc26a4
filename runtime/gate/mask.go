package gate

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"remora/approvals"
	"remora/internal/secrets"
	"remora/tools"
)

// prompting are the tools whose arguments go to a provider's model or search engine.
var prompting = []string{"web_search", "generate_image", "generate_video"}

// maskArgs hides secrets in what a tool would pass to a provider. Other tools'
// arguments are left alone, since a short secret may occur in a file by chance.
func maskArgs(env tools.Env, tool, args string) string {
	if !slices.Contains(prompting, tool) {
		return args
	}
	return MaskerOf(env).JSON(args)
}

// MaskerOf returns what hides the secrets of a call's chat.
func MaskerOf(env tools.Env) secrets.Masker {
	return env.Secrets.For(env.Chat)
}

var (
	// mentioning are the tools that change something, but whose text is only read by a person or a model.
	mentioning = append([]string{
		"task", "delegate_run", "submit_workflow_run", "repair_workflow_run", "schedule_create", "pool_post", "git_commit",
	}, prompting...)
	// requesting are those that use their text as it is, even at no risk.
	requesting = []string{"http_request", "fetch_page"}
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// checkLabels refuses a call that would write or run a secret's mask in place of its value.
func checkLabels(env tools.Env, v Verdict, args string) error {
	name := v.Tool.Name
	acts := v.Risk > approvals.None || v.Tool.RunsCode || slices.Contains(requesting, name)
	// An edit may repeat masked lines, so edit_file checks its outcome instead.
	if !acts || name == "edit_file" || slices.Contains(mentioning, name) || !strings.Contains(args, "[secret") {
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
			return secrets.NotTheValue(labels[0])
		}
		_ = file.Close()
	}
	return nil
}
