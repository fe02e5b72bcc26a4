package skills

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"remora/tools"
)

// scriptTool calls Script. It belongs to the feature that has the sandboxes.
const scriptTool = "run_skill_script"

// A conversation notes these among its loaded capabilities, and so they end at /new.
const (
	// loadedScripts means that an active skill has a script that may run.
	loadedScripts = "skill-scripts"
	// activePrefix comes before the name of an active skill.
	activePrefix = "skill:"
)

var interpreters = map[string]string{".py": "python3", ".sh": "bash", ".bash": "bash", ".js": "node", ".mjs": "node", ".cjs": "node"}

// interpreter is the program that runs a script, or nothing if its #! line must say.
func interpreter(script string) string { return interpreters[strings.ToLower(path.Ext(script))] }

func isScript(file string) bool {
	return interpreter(file) != "" || strings.HasPrefix(file, "scripts/")
}

// isRunnable reports whether a script says what runs it, by its extension or a #! line.
func isRunnable(file, text string) bool {
	return interpreter(file) != "" || isScript(file) && strings.HasPrefix(text, "#!")
}

// Scripts lists the files that the skill's allowed tools let run.
func (f *Folder) Scripts() []string {
	return slices.DeleteFunc(slices.Clone(f.Files), func(file string) bool { return !isScript(file) || !f.permits(file) })
}

// Script finds a script that a run may use, and returns its path in the skill, the program that runs it, and its content.
// The name may leave out "scripts/". The program is empty if the script's #! line names it.
// Unless archive is nil, it gets the files of the very folder that was checked, even if the skill is replaced meanwhile.
func (l *Library) Script(env *tools.Env, skill, name string, archive io.Writer) (script, program string, content []byte, err error) {
	// A call from the command line or a session has no conversation in which to activate a skill.
	if !slices.Contains(env.Loaded, activePrefix+skill) && !env.Run.Direct {
		return "", "", nil, fmt.Errorf("the skill %q is not active; call activate_skill first", skill)
	}
	f, err := l.Open(skill)
	if err != nil {
		return "", "", nil, err
	}
	defer f.Close()
	if !f.allowedIn(env) {
		return "", "", nil, fmt.Errorf("%w %q", ErrUnknown, skill)
	}
	if slices.Contains(f.Files, "scripts/"+name) && !slices.Contains(f.Files, name) {
		name = "scripts/" + name
	}
	script, err = f.Resolve(name)
	if err == nil {
		content, err = f.Read(script)
	}
	switch text, _ := decodeText(content); {
	case err != nil:
	case !isRunnable(script, text):
		err = fmt.Errorf("%s is not a script: that is a .py, .sh or .js file, or one that begins with #! in the folder scripts", script)
	case !f.permits(script):
		err = fmt.Errorf("the allowed-tools of the skill %s (%s) do not permit running %s", skill, strings.Join(f.AllowedTools, " "), script)
	case archive != nil:
		err = f.writeTar(archive)
	}
	return script, interpreter(script), content, err
}

func (s Skill) permits(script string) bool {
	return s.AllowedTools == nil || slices.ContainsFunc(s.AllowedTools, func(entry string) bool {
		tool, pattern, _ := strings.Cut(strings.TrimSuffix(entry, ")"), "(")
		runner, _ := path.Match(tool, scriptTool)
		return (runner || slices.Contains([]string{"@sandbox", "bash", "run_shell"}, strings.ToLower(tool))) && covers(pattern, script)
	})
}

// covers reports whether the pattern of an entry, such as Bash(python:*) or Bash(python3 scripts/fill.py *), allows a script.
func covers(pattern, script string) bool {
	words := strings.Fields(strings.TrimSuffix(strings.TrimSuffix(pattern, "*"), ":"))
	// "python" stands for python3, and "sh" for bash.
	if len(words) > 0 && slices.Contains([]string{words[0], words[0] + "3", "ba" + words[0]}, interpreter(script)) {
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

// writeTar archives the files. Scripts are executable, and lose a Windows editor's line ends and byte-order mark.
func (f *Folder) writeTar(out io.Writer) error {
	archive := tar.NewWriter(out)
	for _, file := range f.Files {
		content, err := f.root.ReadFile(file)
		if err != nil {
			return err
		}
		mode := int64(0o644)
		if isScript(file) {
			if text, ok := decodeText(content); ok && isRunnable(file, text) {
				content, mode = []byte(text), 0o755
			}
		}
		err = archive.WriteHeader(&tar.Header{Name: file, Mode: mode, Size: int64(len(content))})
		if _, failed := archive.Write(content); err != nil || failed != nil {
			return errors.Join(err, failed)
		}
	}
	return archive.Close()
}
