package skills

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

//go:embed builtin/*/SKILL.md
var embedded embed.FS

var builtins = sync.OnceValue(func() map[string]Skill {
	all := map[string]Skill{}
	files, _ := fs.Glob(embedded, "builtin/*/"+mainFile) // the pattern is valid
	for _, file := range files {
		raw, _ := embedded.ReadFile(file) // it was just listed
		skill, err := parse(raw)
		if err != nil {
			panic(fmt.Sprintf("%s: %v", file, err))
		}
		skill.Platform, skill.OwnersOnly = true, strings.HasPrefix(skill.Name, "administering-")
		all[skill.Name] = skill
	}
	return all
})
