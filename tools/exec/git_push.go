package exec

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"time"

	"remora/approvals"
	"remora/internal/sandbox"
	"remora/locales"
	"remora/tools"
)

type pushInput struct {
	Remote string `json:"remote,omitempty" default:"origin" jsonschema:"a remote's name or an HTTPS URL"`
	Branch string `json:"branch,omitempty" jsonschema:"by default the current one"`
	Dir    string `json:"dir,omitempty" jsonschema:"the repository, if there are several"`
}

// push is a call with everything that the repository's settings decide filled in.
type push struct {
	repo, gitDir, format, url, branch, commit, log string
	// remote is nil for a repository in the workspace.
	remote *url.URL
	// shown is url without a token that was written into it.
	shown string
}

// resolveScript takes a remote and a branch, and prints a push's fields a line each.
const resolveScript = `set -e
git rev-parse --path-format=absolute --git-common-dir
git rev-parse --show-object-format
case $1 in */*) printf '%s\n' "$1" ;; *) git remote get-url --push -- "$1" ;; esac
branch=${2:-$(git symbolic-ref --short HEAD)}
git check-ref-format "refs/heads/$branch" && commit=$(git rev-parse -q --verify "refs/heads/$branch") ||
	{ echo "there is no branch $branch with a commit" >&2; exit 1; }
printf '%s\n' "$branch" "$commit"
git log --no-show-signature --format='%h %s' -n 50 "$commit" --not --remotes="$1" --`

// pushScript sends the commit from a new repository that borrows only the objects,
// so that no hook, helper or setting of the real one takes part.
const pushScript = `set -e
cd "$HOME"; git init -q --bare --template= --object-format="$2" clean; cd clean
[ ! -f "$1/shallow" ] || cp "$1/shallow" .
GIT_ALTERNATE_OBJECT_DIRECTORIES="$1/objects" git push -- "$3" "$4:refs/heads/$5"`

func gitPush(logins []Login) *tools.Tool {
	return tools.New(tools.Spec[pushInput]{
		Name: "git_push", Capability: "exec", Risk: approvals.High, Programs: []string{"git"}, RunsCode: true,
		Description: "Push a branch over HTTPS, with the login that the operator set up for this chat. It never forces.",
		Assess:      assessPush,
		Run: func(ctx context.Context, env *tools.Env, in pushInput) (tools.Result, error) {
			return runPush(ctx, env, in, logins)
		},
	})
}

func resolvePush(ctx context.Context, env *tools.Env, in pushInput) (p push, err error) {
	if p.repo, err = repository(env, in.Dir, nil); err != nil {
		return p, err
	}
	var out, stderr bytes.Buffer
	dir := env.Workspace.Dir()
	exit, err := env.Sandbox.Run(ctx, sandbox.Command{
		Args: []string{"bash", "-c", resolveScript, "git_push", in.Remote, in.Branch}, Dir: p.repo, Read: []string{dir},
		Env:     []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir), "GIT_ALLOW_PROTOCOL=", "GIT_NO_REPLACE_OBJECTS=1"},
		Timeout: 30 * time.Second, MaxOutput: 1 << 20, Stdout: &out, Stderr: &stderr,
	})
	if err != nil {
		return p, err
	}
	fields := strings.SplitN(out.String(), "\n", 6)
	if exit != 0 || len(fields) < 6 || strings.Contains(in.Remote, "\n") {
		return p, fmt.Errorf("nothing can be pushed: %s", strings.TrimSpace(stderr.String()))
	}
	p.gitDir, p.format, p.url, p.branch, p.commit, p.log = fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]
	p.remote = webURL(p.url)
	if p.remote != nil {
		p.remote.User = nil
		p.shown = p.remote.String()
		return p, nil
	}
	if strings.Contains(p.url, ":") {
		return p, fmt.Errorf("%s is not an HTTPS address, and the sandbox has no SSH: give the repository's https:// URL as remote", p.url)
	}
	if !filepath.IsAbs(p.url) {
		p.url = filepath.Join(p.repo, p.url)
	}
	p.url, err = Folder(env, p.url)
	p.shown = p.url
	return p, err
}

// webURL returns nil unless text is an HTTP or HTTPS address.
func webURL(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil
	}
	return u
}

func assessPush(ctx context.Context, env *tools.Env, in pushInput, a *tools.Assessment) error {
	p, err := resolvePush(ctx, env, in)
	if err != nil {
		return err
	}
	a.Title, a.Reason, a.Stores = locales.New("exec.push"), locales.New("exec.publishes"), false
	a.Preview = strings.TrimSpace(fmt.Sprintf("%s → %s\n\n%s", p.branch, p.shown, p.log))
	a.Basis, a.Subjects = p.commit, []string{p.shown}
	a.Grant = tools.Grant{Needs: []string{"push:" + p.branch + ":" + p.shown}, Scope: locales.New("exec.scope_push").Code("Branch", p.branch).Code("URL", p.shown)}
	WarnIfUnconfined(env, a)
	return nil
}

func runPush(ctx context.Context, env *tools.Env, in pushInput, logins []Login) (tools.Result, error) {
	p, err := resolvePush(ctx, env, in)
	if err != nil {
		return tools.Result{}, err
	}
	// The workspace's own programs stay off this command's PATH, and other commands out of its reach.
	c := sandbox.Command{
		Args: []string{"bash", "-c", pushScript, "git_push", p.gitDir, p.format, p.url, p.commit, p.branch},
		Env:  []string{"GIT_TERMINAL_PROMPT=0"}, Network: p.remote != nil,
	}
	if c.Network {
		c.Read = []string{env.Workspace.Dir()}
		c.Env = append(c.Env, p.login(env, logins)...)
	} else {
		c.Write = []string{env.Workspace.Dir()}
	}
	result, err := run(ctx, env, c, 600)
	if result.Failed && strings.Contains(result.Text, "could not read Username") {
		err = fmt.Errorf("%s wants a login, and this chat has none that it accepts. The operator can add a [[git]] entry for chat %s to remora.toml", p.shown, env.Chat)
	}
	if err != nil || result.Failed {
		return result, err
	}
	result.Text = fmt.Sprintf("Pushed %s to %s.\n%s", p.branch, p.shown, result.Text)
	if !strings.Contains(in.Remote, "/") {
		// Only so that `git status` knows; the push stands whatever becomes of this.
		_, _ = env.Sandbox.Run(ctx, sandbox.Command{
			Args: []string{"git", "-c", "core.hooksPath=/dev/null", "update-ref", "refs/remotes/" + in.Remote + "/" + p.branch, p.commit},
			Dir:  p.repo, Write: []string{env.Workspace.Dir()}, Timeout: 30 * time.Second,
		})
	}
	return result, nil
}

// login returns the variables that make git sign in, and not follow a redirect with the token.
func (p push) login(env *tools.Env, logins []Login) []string {
	for _, login := range logins {
		if env.ListedIn(login.Chats) && login.covers(p.remote) {
			basic := base64.StdEncoding.EncodeToString([]byte(cmp.Or(login.User, "git") + ":" + login.token))
			return []string{
				"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic " + basic,
				"GIT_CONFIG_KEY_1=http.followRedirects", "GIT_CONFIG_VALUE_1=false",
			}
		}
	}
	return nil
}

func (l Login) covers(remote *url.URL) bool {
	own := webURL(l.URL)
	if own.Scheme != remote.Scheme || !strings.EqualFold(own.Host, remote.Host) || strings.Contains(remote.Path, "..") {
		return false
	}
	trim := func(p string) string {
		return strings.TrimSuffix(strings.TrimSuffix(path.Clean("/"+p), ".git"), "/") + "/"
	}
	return strings.HasPrefix(trim(remote.Path), trim(own.Path))
}
