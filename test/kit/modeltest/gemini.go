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

type geminiDialect struct{}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text       *string
		Thought    bool
		InlineData *struct {
			MimeType string
			Data     []byte
		}
		FunctionCall *struct {
			ID, Name string
			Args     json.RawMessage
		}
		FunctionResponse *struct {
			ID, Name string
			Response struct{ Output, Error *string }
		}
		ThoughtSignature string
	}
}

func (geminiDialect) key(r *http.Request) string { return r.Header.Get("X-Goog-Api-Key") }

func (geminiDialect) read(r *http.Request, req *Request) (map[string]string, error) {
	name, streams := strings.CutSuffix(r.PathValue("call"), ":streamGenerateContent")
	req.Model = name
	if !streams || r.URL.RawQuery != "alt=sse" {
		return nil, errors.New("only streamGenerateContent?alt=sse is served")
	}
	var body struct {
		Contents          []geminiContent
		SystemInstruction geminiContent
		Tools             []struct {
			FunctionDeclarations []struct {
				Name, Description    string
				ParametersJSONSchema json.RawMessage
			}
		}
	}
	if err := strictly(req.Body, &body); err != nil {
		return nil, err
	}
	for _, part := range body.SystemInstruction.Parts {
		if part.Text != nil {
			req.System += *part.Text
		}
	}
	for _, box := range body.Tools {
		for _, d := range box.FunctionDeclarations {
			req.Tools = append(req.Tools, model.Tool{Name: d.Name, Description: d.Description, Schema: d.ParametersJSONSchema})
		}
	}
	signatures := map[string]string{}
	for i, content := range body.Contents {
		msg, err := content.message(signatures)
		if err != nil {
			return nil, fmt.Errorf("contents[%d]: %w", i, err)
		}
		if len(msg.Calls) > 0 && i > 0 && body.Contents[i-1].Role != "user" {
			return nil, errors.New("a function call turn must come immediately after a user turn or a function response turn")
		}
		req.Messages = append(req.Messages, msg)
	}
	return signatures, nil
}

func (c geminiContent) message(signatures map[string]string) (transcript.Message, error) {
	msg := transcript.Message{Role: map[string]transcript.Role{"user": transcript.User, "model": transcript.Assistant}[c.Role]}
	if msg.Role == "" {
		return msg, fmt.Errorf("the role %q is neither user nor model", c.Role)
	}
	for _, part := range c.Parts {
		switch call, response := part.FunctionCall, part.FunctionResponse; {
		case call != nil && strings.HasPrefix(string(call.Args), "{"):
			msg.Calls = append(msg.Calls, transcript.Call{ID: call.ID, Name: call.Name, Args: string(call.Args)})
			signatures[call.ID] = part.ThoughtSignature
		case response != nil && c.Role == "user":
			result := transcript.Result{CallID: response.ID, Name: response.Name, Failed: response.Response.Error != nil}
			for _, text := range []*string{response.Response.Output, response.Response.Error} {
				if text != nil {
					result.Text = *text
				}
			}
			msg.Role, msg.Results = transcript.Tool, append(msg.Results, result)
		case part.InlineData != nil:
			msg.Parts = append(msg.Parts, transcript.Part{Image: &transcript.Image{MIME: part.InlineData.MimeType, Data: part.InlineData.Data}})
		case part.Text != nil && (*part.Text != "" || part.ThoughtSignature != ""):
			msg.Parts = append(msg.Parts, transcript.Part{Text: *part.Text})
		default:
			return msg, errors.New("a part has no valid data")
		}
	}
	if len(msg.Results) > 0 && len(msg.Parts) > 0 {
		return msg, errors.New("function responses must have a turn of their own")
	}
	return msg, nil
}

func (geminiDialect) write(out *stream, reply Reply) {
	const before, after = `{"candidates":[{"content":{"role":"model","parts":[`, `]}}]}`
	for _, piece := range halves(reply.Text) {
		out.send(before+`{"text":%s}`+after, piece)
	}
	for i, call := range reply.Calls {
		if i == 0 {
			out.send(before+`{"functionCall":{"id":%s,"name":%s,"args":%s},"thoughtSignature":%s}`+after, call.ID, call.Name, json.RawMessage(call.Args), reply.Signature)
		} else {
			out.send(before+`{"functionCall":{"id":%s,"name":%s,"args":%s}}`+after, call.ID, call.Name, json.RawMessage(call.Args))
		}
	}
	if reply.Cut || reply.Stall {
		return
	}
	reason := map[model.Finish]string{model.Complete: "STOP", model.CutOff: "MAX_TOKENS", model.Blocked: "SAFETY", model.Malformed: "MALFORMED_FUNCTION_CALL"}[reply.Finish]
	out.send(before+`{"text":""}]},"finishReason":%s}],"usageMetadata":{"promptTokenCount":%s,"candidatesTokenCount":%s}}`, reason, out.input, OutputTokens)
}

func (geminiDialect) fault(fault model.Fault, detail string) (int, string) {
	status, name, details := http.StatusBadRequest, "INVALID_ARGUMENT", ""
	switch fault {
	case model.BadKey:
		detail, details = "API key not valid. Please pass a valid API key.", fmt.Sprintf(`{"reason":"API_KEY_INVALID"},{"detail":%s}`, quote("Invalid API key: "+detail))
	case model.Region:
		name, detail = "FAILED_PRECONDITION", "User location is not supported for the API use."
	case model.NoModel:
		status, name, detail = http.StatusNotFound, "NOT_FOUND", "This model is not found for API version v1beta."
	case model.Quota, model.RateLimited:
		status, name, detail = http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "You exceeded your current quota."
		details = `{"violations":[{"quotaId":"GenerateRequestsPerMinutePerProjectPerModel"}]},{"retryDelay":"1s"}`
		if fault == model.Quota {
			details = strings.Replace(details, "PerMinute", "PerDay", 1)
		}
	case model.Overflow:
		detail = "The input token count exceeds the maximum number of tokens allowed."
	case model.NoTools:
		detail = "Function calling is not enabled for this model."
	case model.NoVision:
		detail = "Image input modality is not enabled for this model."
	case model.Unavailable:
		status, name, detail = http.StatusServiceUnavailable, "UNAVAILABLE", "The model is overloaded."
	}
	return status, fmt.Sprintf(`{"error":{"code":%d,"message":%s,"status":%q,"details":[%s]}}`, status, quote(detail), name, details)
}
