package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"remora/internal/transcript"
	"remora/runtime/model"
)

// openAIStyle is what Responses and Chat Completions share.
type openAIStyle struct{}

func (openAIStyle) key(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (openAIStyle) fault(fault model.Fault, detail string) (int, string) {
	status, code := http.StatusBadRequest, "invalid_value"
	switch fault {
	case model.BadKey:
		status, code, detail = http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided: "+detail
	case model.Region:
		status, code, detail = http.StatusForbidden, "unsupported_country_region_territory", "Country, region, or territory not supported"
	case model.NoModel:
		status, code, detail = http.StatusNotFound, "model_not_found", "The model does not exist."
	case model.Quota:
		status, code, detail = http.StatusTooManyRequests, "insufficient_quota", "You exceeded your current quota."
	case model.RateLimited:
		status, code, detail = http.StatusTooManyRequests, "rate_limit_exceeded", "Rate limit reached. Please try again in 1s."
	case model.Overflow:
		code, detail = "context_length_exceeded", "Your input is too long for this model."
	case model.NoTools:
		detail = "This model does not support tools"
	case model.NoVision:
		detail = "This model does not support image inputs."
	case model.Unavailable:
		status, code, detail = http.StatusInternalServerError, "server_error", "The server had an error."
	}
	return status, fmt.Sprintf(`{"error":{"message":%s,"code":%q}}`, quote(detail), code)
}

type responsesDialect struct{ openAIStyle }

type responsesItem struct {
	Type, ID, Role, Status, Name, Arguments, Output string

	CallID    string `json:"call_id"`
	Encrypted string `json:"encrypted_content"`
	Summary   []struct{}
	Content   []struct {
		Type, Text string
		Image      string `json:"image_url"`
	}
}

func (responsesDialect) read(_ *http.Request, req *Request) (map[string]string, error) {
	var body struct {
		Model, Instructions string
		Input               []responsesItem
		Include             []string
		Stream              bool
		Store               *bool
		Tools               []struct {
			Type, Name, Description string
			Parameters              json.RawMessage
			Strict                  *bool
		}
	}
	if err := strictly(req.Body, &body); err != nil {
		return nil, err
	} else if !body.Stream || body.Store == nil || *body.Store {
		return nil, errors.New("only streams with store set to false are served")
	}
	req.Model, req.System = body.Model, body.Instructions
	for _, tool := range body.Tools {
		if tool.Type != "function" || tool.Strict == nil || *tool.Strict {
			return nil, fmt.Errorf("%s must be a function that is not strict", tool.Name)
		}
		req.Tools = append(req.Tools, model.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Parameters})
	}
	signatures, reasoning := map[string]string{}, ""
	for i, item := range body.Input {
		if reasoning != "" && item.Type != "function_call" && item.Role != "assistant" {
			return nil, errors.New("an item of type reasoning was provided without its required following item")
		}
		switch item.Type {
		case "reasoning":
			reasoning = item.Encrypted
			if reasoning == "" || item.Summary == nil {
				return nil, errors.New("items are not persisted when store is false")
			}
		case "function_call":
			msg := req.turn(transcript.Assistant)
			msg.Calls = append(msg.Calls, transcript.Call{ID: item.CallID, Name: item.Name, Args: item.Arguments})
			signatures[item.CallID], reasoning = reasoning, ""
		case "function_call_output":
			req.addOutput(item.CallID, item.Output)
		default:
			if err := item.addTo(req); err != nil {
				return nil, fmt.Errorf("input[%d]: %w", i, err)
			}
		}
	}
	return signatures, nil
}

func (item responsesItem) addTo(req *Request) error {
	if len(item.Content) == 0 {
		return errors.New("it has no content")
	}
	msg := req.turn(transcript.Role(item.Role))
	for _, piece := range item.Content {
		switch item.Role + " " + piece.Type {
		case "user input_text", "assistant output_text":
			msg.Parts = append(msg.Parts, transcript.Part{Text: piece.Text})
		case "user input_image":
			part, err := picture(piece.Image)
			if err != nil {
				return err
			}
			msg.Parts = append(msg.Parts, part)
		default:
			return fmt.Errorf("the role %q cannot have %q", item.Role, piece.Type)
		}
	}
	return nil
}

func (responsesDialect) write(out *stream, reply Reply) {
	const done = `{"type":"response.output_item.done","output_index":%s,"item":`
	broken := reply.Cut || reply.Stall
	out.send(`{"type":"response.created","response":{"status":"in_progress","error":null,"usage":null}}`)
	if len(reply.Calls) > 0 {
		out.send(done+`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":%s}}`, 0, reply.Signature)
	}
	for _, piece := range halves(reply.Text) {
		out.send(`{"type":"response.output_text.delta","output_index":1,"delta":%s}`, piece)
	}
	if reply.Text != "" {
		out.send(done+`{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":%s}]}}`, 1, reply.Text)
	}
	for i, call := range reply.Calls {
		const item = `{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}}`
		out.send(`{"type":"response.output_item.added","output_index":%s,"item":`+item, 2+i, call.ID, call.Name, "")
		for _, piece := range halves(call.Args) {
			out.send(`{"type":"response.function_call_arguments.delta","output_index":%s,"delta":%s}`, 2+i, piece)
		}
		if !broken {
			out.send(done+item, 2+i, call.ID, call.Name, call.Args)
		}
	}
	if broken {
		return
	}
	kind, reason := "response.completed", map[model.Finish]string{model.CutOff: "max_output_tokens", model.Blocked: "content_filter"}[reply.Finish]
	if reason != "" {
		kind = "response.incomplete"
	}
	out.send(`{"type":%s,"response":{"incomplete_details":{"reason":%s},"usage":{"input_tokens":%s,"output_tokens":%s}}}`, kind, reason, out.input, OutputTokens)
}
