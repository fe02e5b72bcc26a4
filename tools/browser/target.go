package browser

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"remora/internal/sandbox"
	"remora/internal/workspace"
	"remora/tools"
)

// workspaceHost is where a page finds the workspace. A page opened as a file could read any other file.
const workspaceHost = "workspace.localhost"

type target struct {
	url *url.URL
	// name is a workspace path or the URL.
	name string
	// outside means that it is neither in the workspace nor one of the chat's servers.
	outside bool
}

var (
	hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:(//|[^0-9])`)
	bareHost  = regexp.MustCompile(`^([\w-]+(\.[\w-]+)*:\d+|([\w-]+\.)+[A-Za-z]{2,})([/?#]|$)`)
	fileName  = regexp.MustCompile(`(?i)^[^/]*\.(html?|svg|png|jpe?g|gif|txt|md|js|css|json|pdf)([?#]|$)`)
)

// locate works out whether a call names a workspace file, one of the chat's servers or an outside address.
func locate(env *tools.Env, given string) (target, error) {
	given = strings.TrimSpace(given)
	if rest, isFile := strings.CutPrefix(given, "file://"); isFile {
		if plain, err := url.PathUnescape(rest); err == nil {
			rest = plain
		}
		return locateFile(env.Workspace, rest)
	}
	t, err := locateFile(env.Workspace, given)
	switch {
	case err == nil:
		return t, nil
	case hasScheme.MatchString(given):
	case bareHost.MatchString(given) && !fileName.MatchString(given):
		given = "//" + given
	default:
		return t, err
	}
	u, err := url.Parse(given)
	if err != nil || u.Host == "" || u.Scheme != "" && u.Scheme != "http" && u.Scheme != "https" {
		return t, fmt.Errorf("%q is neither a workspace file nor an http or https address", given)
	}
	if u.Scheme == "" {
		u.Scheme = "https"
		if sandbox.IsLocal(u.Hostname()) {
			u.Scheme = "http"
		}
	}
	// Servers print this address, and browsers refuse it.
	if u.Hostname() == "0.0.0.0" || u.Hostname() == "::" {
		u.Host = strings.TrimSuffix("localhost:"+u.Port(), ":")
	}
	own := env.Sandbox.Server(env.Chat, u) != nil
	if own && env.Workspace.Hides() {
		return target{}, workspace.ErrHides
	}
	return target{url: u, name: u.String(), outside: !own}, nil
}

// locateFile takes ? and # as part of the name only if such a file exists.
func locateFile(ws *workspace.Workspace, given string) (target, error) {
	u := &url.URL{Scheme: "http", Host: workspaceHost}
	name, err := pageFile(ws, given)
	if err != nil && strings.ContainsAny(given, "?#") {
		given, u.Fragment, _ = strings.Cut(given, "#")
		given, u.RawQuery, _ = strings.Cut(given, "?")
		name, err = pageFile(ws, given)
	}
	u.Path = "/" + name
	return target{url: u, name: name}, err
}

// pageFile returns a file's resolved path, or that of a folder's index.html.
func pageFile(ws *workspace.Workspace, given string) (string, error) {
	rel, err := ws.Resolve(given)
	if err != nil {
		return "", err
	}
	f, err := ws.Open(rel)
	if err != nil {
		index, noIndex := ws.Open(path.Join(rel, "index.html"))
		if noIndex != nil {
			return "", err
		}
		f, rel = index, path.Join(rel, "index.html")
	}
	return rel, f.Close()
}

// asPaths turns the workspace's URLs in a text back into paths.
func asPaths(text string) string { return strings.ReplaceAll(text, "http://"+workspaceHost+"/", "") }
