package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"remora/approvals"
	"remora/internal/chat"
	"remora/locales"
	"remora/tools"
	"remora/tools/outside"
)

const mostRedirects = 10

type requestInput struct {
	URL     string            `json:"url"`
	Method  string            `json:"method,omitempty" default:"GET"`
	Headers map[string]string `json:"headers,omitempty" jsonschema:"{{NAME}} in a value, or in the URL's query, stands for a secret that the operator configured for this host"`
	Body    string            `json:"body,omitempty"`
}

func (s *service) requestTool() *tools.Tool {
	return tools.New(tools.Spec[requestInput]{
		Name: "http_request", Capability: "web", Unlocked: true, TextUse: tools.TextRequested,
		Description: "Call an HTTP API and get the status, headers and body as they are.",
		Assess:      s.assessRequest, Run: s.httpRequest,
	})
}

func (in requestInput) method() string { return strings.ToUpper(cmp.Or(in.Method, http.MethodGet)) }

func (s *service) assessRequest(ctx context.Context, env *tools.Env, in requestInput, a *tools.Assessment) error {
	if _, _, err := s.buildRequest(ctx, env, in); err != nil {
		return err
	}
	u, _ := outside.Parse(in.URL)
	lines := []string{in.method() + " " + u.String()}
	for _, name := range slices.Sorted(maps.Keys(in.Headers)) {
		lines = append(lines, name+": "+in.Headers[name])
	}
	a.Title, a.PreviewLanguage = locales.New("web.request").Code("Host", u.Host), "http"
	a.Preview = strings.TrimSuffix(strings.Join(lines, "\n")+"\n\n"+in.Body, "\n\n")
	a.Repeatable = in.method() == http.MethodGet || in.method() == http.MethodHead
	if !a.Repeatable {
		host := strings.ToLower(u.Hostname())
		a.Risk, a.Reason = approvals.High, locales.New("web.may_change")
		a.Grant = tools.Grant{Needs: []string{"send:" + host}, Also: []string{"host:" + host}, Scope: locales.New("web.scope_send").Code("Host", host)}
	}
	return outside.Assess(ctx, env, a, u, len(in.Headers) > 0 || in.Body != "")
}

// buildRequest returns the request with its secrets filled in.
func (s *service) buildRequest(ctx context.Context, env *tools.Env, in requestInput) (*http.Request, *secretFiller, error) {
	u, err := outside.Parse(in.URL)
	if err != nil {
		return nil, nil, err
	}
	secrets := &secretFiller{usable: s.usableSecrets(env), host: strings.TrimPrefix(u.Scheme+"://"+u.Host, "https://")}
	u.RawQuery = secrets.fill(u.RawQuery, url.QueryEscape)
	req, err := http.NewRequestWithContext(ctx, in.method(), u.String(), strings.NewReader(in.Body))
	if err != nil || in.method() == http.MethodConnect {
		return nil, nil, fmt.Errorf("%q is not a method such as GET or POST", in.Method)
	}
	for name, value := range in.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, nil, fmt.Errorf("the header %q has a character that HTTP does not allow", name)
		}
		req.Header.Set(name, secrets.fill(value, strings.TrimSpace))
	}
	// Left to itself, the client asks for gzip and unpacks it.
	req.Header.Del("Accept-Encoding")
	if req.Header.Get("Content-Type") == "" && json.Valid([]byte(in.Body)) {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, secrets, secrets.err
}

func (s *service) httpRequest(ctx context.Context, env *tools.Env, in requestInput) (tools.Result, error) {
	req, secrets, err := s.buildRequest(ctx, env, in)
	if err != nil {
		return tools.Result{}, err
	}
	client := s.guard.Client()
	// What was approved for one host is not carried to another.
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		elsewhere := next.URL.Host != req.URL.Host || next.URL.Scheme != req.URL.Scheme
		if len(via) >= mostRedirects || elsewhere && (len(in.Headers) > 0 || in.Body != "" || len(secrets.used) > 0 || env.Risk > approvals.None) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	r, err := send(client, req)
	if err != nil {
		return tools.Result{}, errors.New(secrets.mask(err.Error()))
	}
	lines := []string{fmt.Sprintf("HTTP %d %s", r.StatusCode, http.StatusText(r.StatusCode))}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if !slices.Contains(hiddenHeaders, name) {
			lines = append(lines, name+": "+chat.Clip(secrets.mask(strings.Join(r.Header[name], ", ")), 2000))
		}
	}
	body := "[The body is not text.]"
	if r.isText() {
		body = joinLines(secrets.mask(r.text()), r.cut)
	}
	text := strings.TrimSpace(strings.Join(lines, "\n") + "\n\n" + body)
	return tools.Result{Text: text, Failed: r.StatusCode >= http.StatusBadRequest, Outside: true}, nil
}

// hiddenHeaders are a credential, or long and of use only to a browser.
var hiddenHeaders = []string{"Set-Cookie", "Content-Security-Policy", "Content-Security-Policy-Report-Only", "Permissions-Policy", "Report-To", "Nel"}

// Secret is a credential of the operator's that http_request sends to one host.
type Secret struct {
	// Name is the variable that holds it, and what the model writes in braces.
	Name string `toml:"name"`
	// Host is reached over HTTPS. Written as http://host:port, it is reached without.
	Host string `toml:"host"`
	// Chats may use it: "telegram:123".
	Chats []string `toml:"chats"`

	value string
}

func (s *service) usableSecrets(env *tools.Env) []Secret {
	return slices.DeleteFunc(slices.Clone(s.secrets), func(secret Secret) bool { return !env.ListedIn(secret.Chats) })
}

// secretNames tells the model which secrets the chat may use.
func (s *service) secretNames(_ context.Context, env *tools.Env) (note string) {
	for _, secret := range s.usableSecrets(env) {
		note += fmt.Sprintf("[http_request fills in {{%s}} for %s]", secret.Name, secret.Host)
	}
	return note
}

var placeholder = regexp.MustCompile(`\{\{\w+\}\}`)

// secretFiller puts secrets into one request, and takes them out of its answer.
type secretFiller struct {
	usable, used []Secret
	host         string
	err          error
}

func (f *secretFiller) fill(text string, escape func(string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(written string) string {
		i := slices.IndexFunc(f.usable, func(s Secret) bool {
			return "{{"+s.Name+"}}" == written && strings.EqualFold(strings.TrimPrefix(s.Host, "https://"), f.host)
		})
		if i < 0 {
			f.err = fmt.Errorf("this chat has no secret %s for %s; the operator can add one under [[http_secrets]] in remora.toml", written, f.host)
			return ""
		}
		f.used = append(f.used, f.usable[i])
		return escape(f.usable[i].value)
	})
}

func (f *secretFiller) mask(text string) string {
	for _, s := range f.used {
		name := "{{" + s.Name + "}}"
		text = strings.NewReplacer(s.value, name, url.QueryEscape(s.value), name, strings.ReplaceAll(s.value, "/", `\/`), name).Replace(text)
	}
	return text
}
