package fs

import (
	"fmt"
	"path/filepath"
	"strings"

	"remora/internal/chat"
	"remora/tools"
)

// destination is the path itself, unless the start of a cut-off file would replace what is there.
func (in writeInput) destination(env *tools.Env) string {
	rel, err := env.Workspace.Resolve(in.Path)
	if !in.Partial || in.Append || err != nil {
		return in.Path
	}
	root, err := env.Workspace.Root()
	if err != nil {
		return in.Path
	}
	defer root.Close()
	ext := filepath.Ext(rel)
	for n, name := 2, rel; ; n++ {
		// Any other error will stop the write too.
		if _, err := root.Lstat(name); err != nil {
			return name
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(rel, ext), n, ext)
	}
}

// goOn tells a model whose call was cut off how to finish the file.
func goOn(path, saved string) string {
	lines := strings.Split(strings.TrimRight(saved, "\r\n"), "\n")
	return fmt.Sprintf("Your call was cut off, so only its first %d lines are saved, in %s. They end with:\n%s\n"+
		"Write the rest, in smaller pieces, with write_file {\"path\": %q, \"append\": true, \"content\": …}.",
		len(lines), path, chat.Clip(lines[len(lines)-1], 300), path)
}
