package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"remora/approvals"
	"remora/locales"
	"remora/tools"
)

type commitInput struct {
	Message string   `json:"message" min:"1"`
	Paths   []string `json:"paths,omitempty" jsonschema:"by default every change"`
	Dir     string   `json:"dir,omitempty" jsonschema:"the repository, if there are several"`
}

// commitScript takes the author's name and the paths. The repository's own identity wins over the one made here.
const commitScript = `set -e
git config --global user.name "$1"; shift
git config --global core.excludesFile "$HOME/excluded"
printf '%s\n' /.remora/ node_modules/ .venv/ __pycache__/ >"$HOME/excluded"
[ -e .git ] || git init -b main
git --literal-pathspecs add --all -- "$@"
if [ $# = 1 ] && [ "$1" = . ]; then shift; fi
git --literal-pathspecs commit --file - -- "$@"`

func init() {
	tools.Register(tools.Spec[commitInput]{
		Name: "git_commit", Capability: "exec", Risk: approvals.Low, Programs: []string{"git"}, RunsCode: true, TextUse: tools.TextMayHaveMask,
		Description: "Stage and commit changes, making the repository if there is none.",
		Assess: func(_ context.Context, env *tools.Env, in commitInput, a *tools.Assessment) error {
			a.Title, a.Subjects = locales.New("exec.commit"), in.Paths
			a.Preview = strings.Join(append([]string{in.Message}, in.Paths...), "\n\n")
			WarnIfUnconfined(env, a) // The repository's hooks run.
			return nil
		},
		Run: commit,
	})
}

func commit(ctx context.Context, env *tools.Env, in commitInput) (tools.Result, error) {
	if strings.TrimSpace(in.Message) == "" {
		return tools.Result{}, errors.New("the message is empty")
	}
	repo, err := repository(env, in.Dir, in.Paths)
	if err != nil {
		return tools.Result{}, err
	}
	var paths []string
	for _, path := range in.Paths {
		rel, err := env.Workspace.Resolve(path)
		if err != nil {
			return tools.Result{}, err
		}
		// A path that is not under the repository's folder was meant from inside it.
		if inside, _ := filepath.Rel(repo, filepath.Join(env.Workspace.Dir(), rel)); filepath.IsLocal(inside) {
			rel = inside
		}
		paths = append(paths, rel)
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	c := Command(env, false, append([]string{"bash", "-c", commitScript, "git_commit", cmp.Or(env.Run.Starter.Name, "Remora")}, paths...)...)
	c.Dir, c.Stdin = repo, strings.NewReader(in.Message)
	return run(ctx, env, c, 120)
}

// repository returns the folder that a git tool means: the one named, the one that holds
// the first path, the workspace, or its only folder with a repository. Failing those, the workspace.
func repository(env *tools.Env, dir string, paths []string) (string, error) {
	if dir != "" {
		return Folder(env, dir)
	}
	at := "."
	if len(paths) > 0 {
		at, _ = env.Workspace.Resolve(paths[0]) // a bad path is empty, which leads up to the workspace
	}
	for at != "." && !exists(env, filepath.Join(at, ".git")) {
		at = filepath.Dir(at)
	}
	if exists(env, filepath.Join(at, ".git")) {
		return Folder(env, at)
	}
	root, err := env.Workspace.Root()
	if err != nil {
		return "", err
	}
	defer root.Close()
	found, _ := fs.Glob(root.FS(), "*/.git")
	switch {
	case len(found) == 0, len(paths) > 0 && exists(env, paths[0]):
		return Folder(env, ".")
	case len(found) > 1:
		return "", fmt.Errorf("there are several repositories (%s): name one in dir", strings.ReplaceAll(strings.Join(found, ", "), "/.git", ""))
	}
	return Folder(env, filepath.Dir(found[0]))
}
