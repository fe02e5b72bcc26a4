package hosted

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/url"
	"regexp"
	"strings"

	"remora/internal/transcript"
)

type geminiPart struct {
	Text    string      `json:"text,omitempty"`
	Thought bool        `json:"thought,omitempty"`
	Inline  *geminiBlob `json:"inlineData,omitempty"`
}

type geminiBlob struct {
	MIME string `json:"mimeType"`
	Data []byte `json:"data"`
}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiConfig struct {
	Modalities []string        `json:"responseModalities,omitempty"`
	MIME       string          `json:"responseMimeType,omitempty"`
	Schema     json.RawMessage `json:"responseJsonSchema,omitempty"`
	Image      struct {
		AspectRatio string `json:"aspectRatio"`
	} `json:"imageConfig,omitzero"`
}

// geminiAnswer is a reply without its thoughts.
type geminiAnswer struct {
	text    string
	picture []byte
	// ending is why the model stopped or the prompt was blocked.
	ending string
	usage  transcript.Usage
}

func (m Model) askGemini(ctx context.Context, prompt string, config geminiConfig, inputs ...*Media) (geminiAnswer, error) {
	parts := []geminiPart{{Text: prompt}}
	for _, input := range inputs {
		if input != nil {
			parts = append(parts, geminiPart{Inline: &geminiBlob{input.MIME(), input.Data}})
		}
	}
	request := struct {
		Contents []geminiContent `json:"contents"`
		Config   geminiConfig    `json:"generationConfig,omitzero"`
	}{[]geminiContent{{"user", parts}}, config}
	var reply struct {
		Candidates []struct {
			Content      geminiContent
			FinishReason string
		}
		PromptFeedback struct{ BlockReason string }
		UsageMetadata  struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int64 }
	}
	err := m.post(ctx, "/v1beta/models/"+url.PathEscape(strings.TrimPrefix(m.Name, "models/"))+":generateContent", request, &reply)
	counts := reply.UsageMetadata
	answer := geminiAnswer{
		ending: reply.PromptFeedback.BlockReason,
		usage:  transcript.Usage{Input: counts.PromptTokenCount, Output: counts.CandidatesTokenCount + counts.ThoughtsTokenCount},
	}
	for _, candidate := range reply.Candidates[:min(1, len(reply.Candidates))] {
		answer.ending = cmp.Or(candidate.FinishReason, answer.ending)
		for _, part := range candidate.Content.Parts {
			switch {
			case part.Thought:
			case part.Inline != nil:
				answer.picture = part.Inline.Data
			default:
				answer.text += part.Text
			}
		}
	}
	return answer, err
}

var geminiFile = regexp.MustCompile(`(?:^|/)files/([a-z0-9-]+)`)

// openGeminiFile returns nil while the file is being processed. Its URI gives only its
// description, and names Google's host even when the operator has set another.
func (m Model) openGeminiFile(ctx context.Context, uri string) (io.ReadCloser, error) {
	match := geminiFile.FindStringSubmatch(uri)
	if match == nil {
		return m.open(ctx, uri)
	}
	address := m.URL + "/v1beta/files/" + match[1]
	var file struct {
		State string
		Error problem
	}
	switch err := m.get(ctx, address, &file); {
	case err != nil, file.State == "PROCESSING":
		return nil, err
	case file.State == "FAILED":
		return nil, m.failure("the video could not be processed. " + string(file.Error))
	}
	return m.open(ctx, address+":download?alt=media")
}
