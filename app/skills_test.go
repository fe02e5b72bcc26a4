package app

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"remora/approvals/profile"
	"remora/features/skills"
	"remora/tools"
)

// A built-in skill must not outlive the tools and parameters that it speaks of.
func TestBuiltInSkillsMatchTheTools(t *testing.T) {
	library := skills.NewLibrary(t.TempDir(), &profile.Set{})
	for _, capability := range defaultCatalog.Capabilities() {
		if err := library.Check("using-" + capability.Name); err != nil {
			t.Errorf("write a skill for @%s in features/skills/builtin: %v", capability.Name, err)
		}
	}
	resultFields := []string{"next", "complete"}
	for _, skill := range library.Known() {
		capability, using := strings.CutPrefix(skill.Name, "using-")
		own := defaultCatalog.Tools().Select([]string{"@" + capability})
		if !using || len(own) == 0 {
			continue
		}
		if len(skill.Body) > 1000 {
			t.Errorf("%s has %d bytes, which every later request pays for", skill.Name, len(skill.Body))
		}
		for _, match := range regexp.MustCompile("`([a-z_]+)`").FindAllStringSubmatch(skill.Body, -1) {
			word := match[1]
			takes := func(tool *tools.Tool) bool {
				return strings.Contains(string(tool.Schema), `"`+word+`"`) && (tool.Capability == capability || strings.Contains(skill.Body, tool.Name))
			}
			if defaultCatalog.Tools().Find(word) == nil && !slices.ContainsFunc(defaultCatalog.Tools(), takes) && !slices.Contains(resultFields, word) {
				t.Errorf("%s speaks of %s, which is no tool or parameter", skill.Name, word)
			}
		}
	}
}
