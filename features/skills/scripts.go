package skills

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Runner is the tool that runs scripts.
const Runner = "run_skill_script"

// A conversation notes these among its loaded capabilities, and so they end at /new.
const (
	// WithScripts means that an active skill has a script that may run.
	WithScripts = "skill-scripts"
	// ActivePrefix comes before the name of an active skill.
	ActivePrefix = "skill:"
)

var interpreters = map[string]string{".py": "python3", ".sh": "bash", ".bash": "bash", ".js": "node", ".mjs": "node", ".cjs": "node"}

// SeenBy reports whether a skill is there for a person, under a profile that names some skills. Nil names them all.
func (s Skill) SeenBy(owner bool, named []string) bool {
	if s.OwnersOnly {
		return owner
	}
	return named == nil || builtins()[s.Name].Platform || slices.Contains(named, s.Name)
}

// Interpreter is the program that runs a script, or nothing if its #! line must say.
func Interpreter(script string) string { return interpreters[strings.ToLower(path.Ext(script))] }

func isScript(file string) bool {
	return Interpreter(file) != "" || strings.HasPrefix(file, "scripts/")
}

// Scripts lists the files that the skill's allowed tools let run.
func (f *Folder) Scripts() []string {
	return slices.DeleteFunc(slices.Clone(f.Files), func(file string) bool { return !isScript(file) || !f.permits(file) })
}

// Script returns the path of a script that may run. The name may leave out "scripts/".
func (f *Folder) Script(name string) (string, error) {
	if slices.Contains(f.Files, "scripts/"+name) && !slices.Contains(f.Files, name) {
		name = "scripts/" + name
	}
	script, err := f.Resolve(name)
	if err != nil {
		return "", err
	}
	content, err := f.Read(script)
	switch text, _ := Text(content); {
	case err != nil:
		return "", err
	case !isScript(script) || Interpreter(script) == "" && !strings.HasPrefix(text, "#!"):
		return "", fmt.Errorf("%s is not a script: that is a .py, .sh or .js file, or one that begins with #! in the folder scripts", script)
	case !f.permits(script):
		return "", fmt.Errorf("the allowed-tools of the skill %s (%s) do not permit running %s", f.Name, strings.Join(f.AllowedTools, " "), script)
	}
	return script, nil
}

func (s Skill) permits(script string) bool {
	return s.AllowedTools == nil || slices.ContainsFunc(s.AllowedTools, func(entry string) bool {
		tool, pattern, _ := strings.Cut(strings.TrimSuffix(entry, ")"), "(")
		runner, _ := path.Match(tool, Runner)
		return (runner || slices.Contains([]string{"@sandbox", "bash", "run_shell"}, strings.ToLower(tool))) && covers(pattern, script)
	})
}

// covers reads the pattern of an entry such as Bash(python:*) or Bash(python3 scripts/fill.py *).
func covers(pattern, script string) bool {
	words := strings.Fields(strings.TrimSuffix(strings.TrimSuffix(pattern, "*"), ":"))
	if len(words) > 0 && (words[0] == Interpreter(script) || words[0]+"3" == Interpreter(script) || "ba"+words[0] == Interpreter(script)) {
		words = words[1:]
	}
	if len(words) == 0 {
		return true
	}
	// The path may begin with a variable that stands for the skill's folder.
	for named := strings.Trim(words[0], `"'`); named != ""; _, named, _ = strings.Cut(named, "/") {
		if match, _ := path.Match(named, script); match || strings.HasSuffix(named, "/") && strings.HasPrefix(script, named) {
			return true
		}
	}
	return false
}

// Tar returns the skill's files as an archive. Scripts are executable, and lose the marks of a Windows editor.
func (f *Folder) Tar() ([]byte, error) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, file := range f.Files {
		content, err := f.root.ReadFile(file)
		if err != nil {
			return nil, err
		}
		mode := int64(0o644)
		if isScript(file) {
			if text, ok := Text(content); ok && (Interpreter(file) != "" || strings.HasPrefix(text, "#!")) {
				content, mode = []byte(text), 0o755
			}
		}
		err = archive.WriteHeader(&tar.Header{Name: file, Mode: mode, Size: int64(len(content))})
		if _, failed := archive.Write(content); err != nil || failed != nil {
			return nil, errors.Join(err, failed)
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
