package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gabriel-vasile/mimetype"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/internal/chat"
	"remora/tools"
)

const (
	// A client that hears of progress restarts its timeout.
	firstProgress = 300 * time.Millisecond
	progressEvery = 3 * time.Second

	// pictureBudget bounds the pictures that one result carries itself, so that encoded they stay under a megabyte.
	pictureBudget   = 700 << 10
	largestResource = 16 << 20
	filesURI        = "remora://calls/"

	// From this version on, a client cancels by hanging up, and nothing tells its request ids from another's.
	cancelsByHangingUp = "2026-07-28"

	instructions = "Remora's tools work in one workspace, and paths are relative to it. A risky call waits until a person approves it. " +
		"Files that a tool makes come with its result; send_file fetches any other."
)

// server answers MCP requests from a toolbox.
type server struct {
	box toolbox
	// life ends with the command or the HTTP request, whose end the SDK does not pass on for older clients.
	life context.Context
	// client tells this client's request ids from those of others with the same token.
	client string
}

func (s server) build(list []ToolView) *mcp.Server {
	built := mcp.NewServer(&mcp.Implementation{Name: "remora", Title: "Remora", Version: "1"}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	names := map[string]string{}
	for _, tool := range list {
		// No hint says "read-only": a call's risk depends on its arguments.
		built.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema}, s.callTool)
		for _, alias := range tool.Aliases {
			names[alias] = tool.Name
		}
	}
	built.AddResourceTemplate(&mcp.ResourceTemplate{Name: "file", Description: "A file that a call made.", URITemplate: filesURI + "{call}/{index}"}, s.readFile)
	built.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if call, ok := req.(*mcp.CallToolRequest); ok && call.Params != nil {
				call.Params.Name = cmp.Or(names[call.Params.Name], call.Params.Name)
			}
			return next(ctx, method, req)
		}
	})
	return built
}

func (s server) requestName(id any) string {
	return fmt.Sprintf("%.8x", hash(fmt.Sprint(s.client, "/", id)))
}

func (s server) callTool(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	order := request{tool: req.Params.Name, args: cmp.Or(string(req.Params.Arguments), "{}")}
	if req.ProtocolVersion() < cancelsByHangingUp {
		order.cancelAs = s.requestName(req.ID.Raw())
	}
	if answer, asked := req.Params.InputResponses[approvalInput].(*mcp.ElicitResult); asked && answer.Action != "accept" {
		return failure("The user denied this call. Do not try it another way."), nil
	} else if asked {
		order.approved = req.Params.RequestState
	}
	told := 0.0
	call, err := s.box.call(ctx, order, func(call callView) {
		if token := req.Params.GetProgressToken(); token != nil {
			told++
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: told, Message: cmp.Or(call.Text, "Running.")})
		}
	})
	switch {
	case err != nil:
		// As a result, so that the calling model reads it.
		return failure(err.Error()), nil
	case call.approval != "":
		return elicit(req, call), nil
	}
	return s.result(ctx, call), nil
}

func failure(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

const approvalInput = "approval"

// elicit has the client put a question to its user, and then call again with the answer.
func elicit(req *mcp.CallToolRequest, call callView) *mcp.CallToolResult {
	if can := req.ClientCapabilities(); can == nil || can.Elicitation == nil || can.Elicitation.Form == nil && can.Elicitation.URL != nil {
		return failure("Refused: this call needs approval, and this MCP client cannot ask for it. " +
			"Its user can allow it by a rule in remora.toml, or connect through a running bot.\n\n" + call.Text)
	}
	question := &mcp.ElicitParams{Message: call.Text, RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)}
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{approvalInput: question}, RequestState: call.approval}
}

func inlined(kind string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind)
}

func (s server) result(ctx context.Context, call callView) *mcp.CallToolResult {
	text := &mcp.TextContent{Text: call.Text}
	result := &mcp.CallToolResult{IsError: call.Status != done, Content: []mcp.Content{text}}
	room := int64(pictureBudget)
	for _, file := range call.Files {
		text.Text += fmt.Sprintf("\n[%s is at %s]", file.Path, file.URL)
		if inlined(file.Type) && file.Size <= room {
			if data, err := s.read(ctx, call.ID, file.Index); err == nil {
				result.Content, room = append(result.Content, &mcp.ImageContent{MIMEType: file.Type, Data: data}), room-file.Size
			}
		}
		result.Content = append(result.Content, &mcp.ResourceLink{
			URI: fmt.Sprintf("%s%s/%d", filesURI, call.ID, file.Index), Name: path.Base(file.Path), MIMEType: file.Type, Size: &file.Size,
		})
	}
	return result
}

func (s server) read(ctx context.Context, call string, index int) ([]byte, error) {
	file, err := s.box.open(ctx, call, index)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestResource+1))
	if len(data) > largestResource {
		return nil, fmt.Errorf("the file is over %d MiB; get it from the address in the call's result", largestResource>>20)
	}
	return data, err
}

func (s server) readFile(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	call, number, _ := strings.Cut(strings.TrimPrefix(req.Params.URI, filesURI), "/")
	index, err := strconv.Atoi(number)
	if err != nil {
		return nil, mcp.ResourceNotFoundError(req.Params.URI)
	}
	data, err := s.read(ctx, call, index)
	if err != nil {
		return nil, err
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{MIMEType: mimetype.Detect(data).String(), Blob: data}}}, nil
}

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
	var offered tools.Set
	switch msg.Method {
	case "", "tools/list":
		offered = scope
	case "tools/call":
		tool, err := s.findTool(scope, msg.Params.Name)
		if problem, _ := errors.AsType[refusal](err); problem.status == http.StatusForbidden {
			return reply(w, problem.status, struct {
				Version string          `json:"jsonrpc"`
				ID      json.RawMessage `json:"id"`
				Error   jsonrpc.Error   `json:"error"`
			}{"2.0", msg.ID, jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: problem.Message}})
		}
		if tool != nil {
			offered = tools.Set{tool}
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
	}
	built := answerer.build(ViewTools(offered))
	// A reverse proxy on this machine passes on the public Host.
	options := &mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: largestBody}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return built }, options).ServeHTTP(w, req)
	return nil
}
