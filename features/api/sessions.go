package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"remora/internal/chat"
	"remora/store"
)

const longestName = 60

// SessionRequest is what the operator asks for in a session.
type SessionRequest struct {
	Name    string      `json:"name"`
	Chat    string      `json:"chat"`
	User    chat.UserID `json:"user,omitempty"`
	Profile string      `json:"profile,omitempty"`
	Tools   []string    `json:"tools,omitempty"`
}

// Session is a session as the operator sees it. Only the reply that made it has the Token.
type Session struct {
	ID string `json:"id"`
	SessionRequest
	Created time.Time `json:"created"`
	URL     string    `json:"url"`
	Token   string    `json:"token,omitempty"`
}

type sessionList struct {
	Sessions []Session `json:"sessions"`
}

// session is a saved session for the length of one request.
type session struct {
	*service
	savedSession
	id, url string
}

func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// inSession needs no check of Host or Origin: it takes no cookie, and a page cannot send a token that it lacks.
func (r *service) inSession(serve func(*session, http.ResponseWriter, *http.Request) error) http.Handler {
	return r.handle(func(w http.ResponseWriter, req *http.Request) error {
		s, found, err := r.load(req)
		if err != nil {
			return err
		}
		scheme, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
		if !found || !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(hash(strings.TrimSpace(token)), s.TokenHash) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			return refuse(http.StatusUnauthorized, "this needs the session's own token, as a Bearer; the session may have been revoked")
		}
		return serve(s, w, req)
	})
}

func (r *service) load(req *http.Request) (s *session, found bool, err error) {
	s = &session{service: r, id: req.PathValue("id")}
	s.url = r.address(req, s.id)
	err = r.engine.Store.Read(req.Context(), store.Global, func(tx *store.Tx) { s.savedSession, found = sessionTable.Get(tx, s.id) })
	return s, found, err
}

func (r *service) address(req *http.Request, id string) string {
	return cmp.Or(r.settings.PublicURL, "http://"+req.Host) + "/runner/sessions/" + id
}

func (r *service) describe(req *http.Request, id string, s savedSession) Session {
	order := SessionRequest{Name: s.Name, Chat: s.Home.Platform + ":" + s.Home.Chat, User: s.User, Profile: s.Profile, Tools: s.Tools}
	return Session{ID: id, SessionRequest: order, Created: s.Created, URL: r.address(req, id)}
}

func (r *service) createSession(w http.ResponseWriter, req *http.Request) error {
	ctx := req.Context()
	order, err := readJSON[SessionRequest](w, req)
	if err != nil {
		return err
	}
	token := "remora_" + strings.ToLower(rand.Text())
	s := &session{service: r, id: chat.NewToken(), savedSession: savedSession{
		Name: strings.TrimSpace(order.Name), Profile: order.Profile, Tools: order.Tools, TokenHash: hash(token), Created: time.Now().UTC().Truncate(time.Second),
	}}
	if s.Name == "" || utf8.RuneCountInString(s.Name) > longestName || strings.ContainsFunc(s.Name, unicode.IsControl) {
		return refuse(http.StatusBadRequest, "name must be a line of up to %d characters; cards show it as who asks", longestName)
	}
	_, badProfile := r.engine.Profiles.Find(order.Profile)
	if err := cmp.Or(badProfile, r.engine.Catalog.CheckSelectors(order.Tools)); err != nil {
		return refusal{http.StatusBadRequest, err.Error()}
	}
	if err := s.bind(ctx, order); err != nil {
		return err
	}
	scope, err := s.scope(ctx)
	if err != nil {
		return err
	}
	for _, selector := range order.Tools {
		if len(scope.Select([]string{selector})) == 0 {
			return refuse(http.StatusBadRequest, "the selector %q matches none of the tools that this session could have; it can only narrow the chat's", selector)
		}
	}
	err = r.engine.Store.Write(ctx, store.Global, func(tx *store.Tx) { sessionTable.Put(tx, s.id, s.savedSession) })
	if err != nil {
		return err
	}
	made := r.describe(req, s.id, s.savedSession)
	made.Token = token
	return reply(w, http.StatusCreated, made)
}

// bind finds the order's chat, and the person whom the session acts for.
func (s *session) bind(ctx context.Context, order SessionRequest) (err error) {
	platform, native, _ := strings.Cut(order.Chat, ":")
	if platform == "" || native == "" {
		return refuse(http.StatusBadRequest, "chat must be written like telegram:123, slack:C456 or %s", s.settings.Operator)
	}
	s.Home = chat.Address{Platform: platform, Chat: native}
	s.Chat, err = s.engine.Store.Resolve(ctx, s.Home)
	if err != nil {
		return err
	}
	err = s.engine.Store.Update(ctx, s.Chat, func(tx *store.Tx) error {
		if store.Settings.Get(tx).Mode != "" {
			return nil
		}
		if order.Chat != string(s.settings.Operator) {
			return refuse(http.StatusBadRequest, "the bot does not know the chat %s; send it a message there first", order.Chat)
		}
		store.Settings.Put(tx, store.Chat{Home: s.Home, Mode: string(s.settings.Mode)})
		return nil
	})
	if err != nil {
		return err
	}
	// A DM has its person's id, and they will see the cards, so by default the session acts for them.
	s.User = cmp.Or(order.User, chat.UserID(order.Chat))
	role, err := s.engine.Access.Role(ctx, chat.User{ID: s.User})
	switch {
	case err != nil:
		return err
	case order.User == "" && role != chat.Owner && role != chat.Member:
		s.User = s.settings.Operator
	case role == chat.Stranger:
		return refuse(http.StatusBadRequest, "the user %s has no access to the bot", order.User)
	}
	return nil
}

func (r *service) listSessions(w http.ResponseWriter, req *http.Request) error {
	list := []Session{}
	err := r.engine.Store.Read(req.Context(), store.Global, func(tx *store.Tx) {
		for _, row := range sessionTable.All(tx) {
			list = append(list, r.describe(req, row.Key, row.Value))
		}
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(list, func(a, b Session) int { return a.Created.Compare(b.Created) })
	return reply(w, http.StatusOK, sessionList{list})
}

// revokeSession ends the calls and their background work first, so that it can be asked again if it is cut short.
func (r *service) revokeSession(w http.ResponseWriter, req *http.Request) error {
	s, found, err := r.load(req)
	if err != nil {
		return err
	} else if !found {
		return refuse(http.StatusNotFound, "there is no session %q", s.id)
	}
	err = r.engine.Store.Write(req.Context(), s.Chat, func(tx *store.Tx) {
		calls, _ := openCallTable.Get(tx, s.id)
		for _, call := range calls.Open {
			s.stop(tx, call.ID)
		}
		for _, w := range r.engine.Background.Underway(tx) {
			if slices.ContainsFunc(w.Above, func(run string) bool { return strings.HasPrefix(run, s.run("")) }) {
				r.engine.Background.Cancel(tx, w.ID)
			}
		}
		openCallTable.Put(tx, s.id, sessionCalls{Revoked: true})
	})
	if err != nil {
		return err
	}
	err = r.engine.Store.Write(req.Context(), store.Global, func(tx *store.Tx) { sessionTable.Delete(tx, s.id) })
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
