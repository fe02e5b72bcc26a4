package app

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remora/internal/setting"
	"remora/runtime/model"
)

func providerTable() string {
	all := providers(&setting.Source{})
	var b strings.Builder
	b.WriteString("| Provider | Turned on by | Chat | Search | Pictures | Video | Speech |\n|---|---|---|---|---|---|---|\n")
	code := func(text, otherwise string) string {
		if text == "" {
			return otherwise
		}
		return "`" + text + "`"
	}
	for _, p := range all {
		cells := []string{code(p.Name, ""), code(p.Missing(), "nothing")}
		for _, job := range []model.Job{model.ForChat, model.ForSearch, model.ForImages, model.ForVideos, model.ForSpeech} {
			switch {
			case len(model.Providers{p}.For(job)) == 0:
				cells = append(cells, "")
			case slices.Contains(p.OnRequest, job):
				cells = append(cells, "only if named")
			default:
				cells = append(cells, code(p.Usual[job], "yes"))
			}
		}
		fmt.Fprintf(&b, "| %s |\n", strings.Join(cells, " | "))
	}
	return b.String()
}

func TestTheTableOfProvidersIsCurrent(t *testing.T) {
	const path = "../docs/models.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := regexp.MustCompile(`(?m)^\| Provider \|.*\n(\|.*\n)*`).ReplaceAllLiteral(page, []byte(providerTable()))
	if *update {
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Contains(page, []byte(providerTable())) {
		t.Error("the table in docs/models.md is stale: run go test ./app -update")
	}
}
