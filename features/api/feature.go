// Package api offers a chat's tools to other programs, over MCP and plain
// HTTP, and gives the operator routes for sessions, skills and profiles.
// Sessions and calls are records, so any process can serve any request.
package api

import (
	"net/http"

	"remora/approvals"
	"remora/internal/chat"
	"remora/runtime/engine"
)

// Settings follow from the bot's own; the API has no variables.
type Settings struct {
	// Operator holds the operator's token. Their own chat, which has their id, needs no first message, and begins in Mode.
	Operator chat.UserID
	Mode     approvals.Mode
	// PublicURL, if set, begins the addresses in replies.
	PublicURL string
}

type service struct {
	settings Settings
	engine   *engine.Engine
}

// New returns the API's routes. Guarded adds a route that only the operator reaches.
func New[S any](settings Settings, e *engine.Engine, guarded func(pattern string, handler http.Handler), skills Skills[S]) engine.Feature {
	r := &service{settings, e}
	return engine.Feature{Routes: func(mux *http.ServeMux) {
		guarded("POST /runner/sessions", r.handle(r.createSession))
		guarded("GET /runner/sessions", r.handle(r.listSessions))
		guarded("DELETE /runner/sessions/{id}", r.handle(r.revokeSession))
		guarded("GET /runner/skills", r.handle(skills.list))
		guarded("POST /runner/skills", r.handle(skills.add))
		guarded("DELETE /runner/skills/{name}", r.handle(skills.delete))
		guarded("POST /runner/profiles/validate", r.handle(r.validateProfile))

		mux.Handle("POST /runner/sessions/{id}/mcp", r.inSession(serveMCP))
		mux.Handle("GET /runner/sessions/{id}/toolkit/tools", r.inSession(listTools))
		mux.Handle("POST /runner/sessions/{id}/toolkit/tools/{tool}", r.inSession(postCall))
		mux.Handle("GET /runner/sessions/{id}/toolkit/calls/{call}", r.inSession(getCall))
		mux.Handle("DELETE /runner/sessions/{id}/toolkit/calls/{call}", r.inSession(deleteCall))
		mux.Handle("GET /runner/sessions/{id}/toolkit/calls/{call}/files/{index}", r.inSession(getFile))
	}}
}
