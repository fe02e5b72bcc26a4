package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/internal/chat"
	"remora/tools"
)

// clientHeader is given to a client when it begins, and comes back with each of its
// requests. Nothing is kept under it: it only tells whose request a cancellation names.
const clientHeader = "Mcp-Session-Id"

// message is as much of a JSON-RPC message as must be known before the SDK has it.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name      string `json:"name"`
		RequestID any    `json:"requestId"`
	} `json:"params"`
}

// serveMCP builds a server for the one request, with no more tools than that needs.
func serveMCP(s *session, w http.ResponseWriter, req *http.Request) error {
	ctx := req.Context()
	body, err := readText(w, req)
	if err != nil {
		return err
	}
	req.Body = io.NopCloser(strings.NewReader(body))
	scope, err := s.scope(ctx)
	if err != nil {
		return err
	}
	answerer := server{box: s, life: ctx, client: req.Header.Get(clientHeader)}
	// The SDK deals with a batch, and with what is not JSON-RPC.
	var msg message
	_ = json.Unmarshal([]byte(body), &msg)
	switch msg.Method {
	case "", "tools/list":
	case "tools/call":
		tool, err := findTool(s.gate.Catalog, scope, msg.Params.Name)
		if problem, _ := errors.AsType[refusal](err); problem.status == http.StatusForbidden {
			return reply(w, problem.status, struct {
				Version string          `json:"jsonrpc"`
				ID      json.RawMessage `json:"id"`
				Error   jsonrpc.Error   `json:"error"`
			}{"2.0", msg.ID, jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: problem.Message}})
		}
		scope = nil
		if tool != nil {
			scope = tools.Set{tool}
		}
	case "notifications/cancelled":
		id, _ := jsonrpc.MakeID(msg.Params.RequestID)
		name := answerer.requestName(id.Raw())
		if err := s.cancel(ctx, func(open openCall) bool { return open.Request == name }); err != nil {
			return err
		}
		w.WriteHeader(http.StatusAccepted)
		return nil
	case "initialize":
		w.Header().Set(clientHeader, chat.NewToken())
		fallthrough
	default:
		scope = nil
	}
	built := answerer.build(ViewTools(scope))
	// A reverse proxy on this machine passes on the public Host.
	options := &mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: largestBody}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return built }, options).ServeHTTP(w, req)
	return nil
}
