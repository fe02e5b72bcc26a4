package exec_test

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	osexec "os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remora/approvals"
	"remora/internal/netguard"
	"remora/internal/sandbox"
	"remora/runtime/engine"
	"remora/store"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	"remora/tools/exec"
)

const token = "plum-82-token"

// registry serves a package for npm, one for pip, and the repository /me/shop.git, which takes pushes with the token.
func registry(t *testing.T) (server *httptest.Server, git func(...string) string) {
	needs.Programs(t, "git", "python3", "npm")
	dir := t.TempDir()
	git = func(args ...string) string {
		cmd := osexec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@localhost", "--git-dir", dir + "/me/shop.git"}, args...)...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %s", args, out)
		}
		return strings.TrimSpace(string(out))
	}
	if err := os.Mkdir(filepath.Join(dir, "me"), 0o755); err != nil {
		t.Fatal(err)
	}
	git("init", "--bare", "-b", "main")
	git("update-ref", "refs/heads/main", git("commit-tree", "-m", "First", git("mktree")))
	program, _ := osexec.LookPath("git")
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"}}
	mux := http.NewServeMux()
	mux.HandleFunc("/me/", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); strings.Contains(r.URL.String(), "receive-pack") && password != token {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
	mux.HandleFunc("/crumb", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"name":"crumb","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"crumb","version":"1.0.0","dist":{"tarball":"http://%s/crumb.tgz"}}}}`, r.Host)
	})
	mux.HandleFunc("/crumb.tgz", func(w http.ResponseWriter, _ *http.Request) {
		packed := gzip.NewWriter(w)
		defer packed.Close()
		archive := tar.NewWriter(packed)
		defer archive.Close()
		for name, content := range map[string]string{"package.json": `{"name":"crumb","version":"1.0.0"}`, "index.js": "module.exports = 'from npm'"} {
			_ = archive.WriteHeader(&tar.Header{Name: "package/" + name, Size: int64(len(content)), Mode: 0o644})
			fmt.Fprint(archive, content)
		}
	})
	mux.HandleFunc("/simple/crumb/", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!DOCTYPE html><a href="/crumb-1.0-py3-none-any.whl">crumb</a>`)
	})
	mux.HandleFunc("/crumb-1.0-py3-none-any.whl", func(w http.ResponseWriter, _ *http.Request) {
		archive := zip.NewWriter(w)
		defer archive.Close()
		for name, content := range map[string]string{
			"crumb.py": "WHERE = 'from pip'", "crumb-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: crumb\nVersion: 1.0\n",
			"crumb-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", "crumb-1.0.dist-info/RECORD": "",
		} {
			file, _ := archive.Create(name)
			fmt.Fprint(file, content)
		}
	})
	server = httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server, git
}

func online(t *testing.T, kind sandbox.Kind, server *httptest.Server, logins ...exec.Login) *rig.Rig {
	t.Setenv("GIT_LOGIN", token)
	guard, err := netguard.New([]string{server.Listener.Addr().String()})
	if err != nil {
		t.Fatal(err)
	}
	return confinedRig(t, sandboxed(sandbox.Options{Kind: kind, Proxy: guard.Proxy()}), withPush(t, logins))
}

// withPush adds git_push. Changes to logins take effect at a restart.
func withPush(t *testing.T, logins []exec.Login) func(*engine.Engine) {
	return func(c *engine.Engine) {
		bundle, err := exec.New(exec.Settings{Git: logins})
		if err != nil {
			t.Fatal(err)
		}
		c.AddTools(bundle)
	}
}

func TestInstallsWorkAfterOneApproval(t *testing.T) {
	server, _ := registry(t)
	unlisted := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a private address was reached") }))
	defer unlisted.Close()
	// Each installer is slow to start, so each meets one kind of sandbox.
	for kind, c := range map[sandbox.Kind]struct{ install, tool, code, want string }{
		sandbox.Bubblewrap: {"pip install --index-url " + server.URL + "/simple crumb", "run_python", "import crumb; print(crumb.WHERE)", "from pip"},
		sandbox.Landlock:   {"npm install --no-audit --registry " + server.URL + " crumb", "run_node", "console.log(require('crumb'))", "from npm"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			r := online(t, kind, server)
			for _, command := range []string{"git clone " + server.URL + "/me/shop.git", c.install} {
				r.Model.Script(rig.Calls(rig.Call("run_shell", args{"command": command, "network": true})))
			}
			r.Model.Script(rig.Says("installed"))
			r.Say("set it up")
			r.Tap(r.AwaitButton("Allow"), "Allow")
			r.Await("installed")
			rig.Expect(t, r, "run_shell", args{"command": "git -C shop log --format=%s"}, false, "First")
			rig.Expect(t, r, c.tool, args{"code": c.code}, false, c.want)
			rig.Expect(t, r, "run_shell", args{"command": "git ls-remote " + server.URL + "/me/shop.git"}, true)
			rig.Expect(t, r, "run_shell", args{"command": "curl -fsS " + unlisted.URL, "network": true}, true, "403")
		})
	}
}

func TestCommitAndPush(t *testing.T) {
	server, git := registry(t)
	home, url := []string{"test:1"}, server.URL+"/me/shop.git"
	logins := []exec.Login{{URL: server.URL + "/me/sho", TokenEnv: "GIT_LOGIN", Chats: home}, {URL: server.URL + "/me", TokenEnv: "GIT_LOGIN"}}
	r := online(t, "", server, logins...)
	rig.Expect(t, r, "run_shell", args{"command": "git clone " + url, "network": true}, false)
	r.Write("shop/a b.txt", "a")
	r.Write("shop/later.txt", "b")
	r.Write("shop/node_modules/x", "c")
	rig.Expect(t, r, "git_commit", args{"message": "--amend $(date) 'it'", "paths": []string{"shop/a b.txt"}}, false, "1 file changed")
	rig.Expect(t, r, "git_commit", args{"message": "Rest"}, false, "1 file changed")
	rig.Expect(t, r, "git_commit", args{"message": "Nothing"}, true, "nothing to commit")
	rig.Expect(t, r, "run_shell", args{"command": `cd shop; printf '#!/bin/sh\necho hook ran; exit 1' >.git/hooks/pre-push; chmod +x .git/hooks/pre-push
		git config credential.helper '!echo helper ran >&2'; git remote set-url origin short:shop.git; git config url.` + server.URL + `/me/.insteadOf short:`}, false)
	if v := r.Judge("git_push", args{}); v.Risk != approvals.High || !strings.HasPrefix(v.Preview, "main → "+url+"\n") || strings.Count(v.Preview, "\n") != 3 {
		t.Errorf("%v %q %v", v.Risk, v.Preview, v.Err)
	}
	rig.Expect(t, r, "git_push", args{"branch": "absent"}, true, "no branch absent")
	rig.Expect(t, r, "git_push", args{"remote": "git@example.org:me/shop.git"}, true, "not an HTTPS address")
	// Neither login is for both this chat and this repository.
	pushFromChat := func() string {
		env, call := r.Gate.OperatorEnv(rig.Home.InitialID(), store.Terms{}), rig.Call("git_push", args{})
		env.Run.Starter.ID = rig.Owner.ID
		return r.Gate.RunToEnd(t.Context(), env, call, r.Gate.Judge(t.Context(), env, call)).Text
	}
	if text := pushFromChat(); !strings.Contains(text, "wants a login") {
		t.Error(text)
	}
	logins[1].Chats = home
	r.Restart()
	if text := pushFromChat(); !strings.Contains(text, "Pushed main") || strings.Contains(text, " ran") || git("log", "--format=%s", "main") != "Rest\n--amend $(date) 'it'\nFirst" {
		t.Errorf("%s\n%s", text, git("log", "main"))
	}
	rig.Expect(t, r, "run_shell", args{"command": "git -C shop status"}, false, "up to date")
}

func TestTheFirstCommitMakesARepository(t *testing.T) {
	needs.Programs(t, "git")
	r := confinedRig(t, withPush(t, nil))
	r.Write("a.txt", "a")
	r.Write(".remora/results/x.txt", "x")
	rig.Expect(t, r, "git_commit", args{"message": "Start"}, false, "1 file changed")
	rig.Expect(t, r, "run_shell", args{"command": "git init -q --bare backup.git"}, false)
	rig.Expect(t, r, "git_push", args{"remote": "./backup.git"}, false, "Pushed main")
	rig.Expect(t, r, "git_push", args{"remote": "../elsewhere"}, true, "outside")
}
