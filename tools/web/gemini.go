package web

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"remora/internal/transcript"
)

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text    string `json:"text"`
	Thought bool   `json:"thought,omitempty"`
}

type geminiRequest struct {
	Contents [1]geminiContent `json:"contents"`
	Tools    [1]struct {
		Search struct{} `json:"googleSearch"`
	} `json:"tools"`
}

type geminiAnswer struct {
	Candidates []struct {
		Content   geminiContent `json:"content"`
		Finish    string        `json:"finishReason"`
		Grounding struct {
			Queries []string `json:"webSearchQueries"`
			Chunks  []struct {
				Web *struct{ Title, URI string } `json:"web"`
			} `json:"groundingChunks"`
		} `json:"groundingMetadata"`
	} `json:"candidates"`
	Feedback struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage struct {
		Found    int64 `json:"toolUsePromptTokenCount"`
		Prompt   int64 `json:"promptTokenCount"`
		Reply    int64 `json:"candidatesTokenCount"`
		Thoughts int64 `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
}

// Gemini returns an engine that asks a model with Google Search. It is a request
// of its own, since the API will not mix that tool with the agent's.
func Gemini(base, key, model string) *Engine {
	s := service{"Gemini", "X-Goog-Api-Key", key, "check GEMINI_API_KEY"}
	return &Engine{"gemini/" + model, func(ctx context.Context, query string, _ int) (found findings, err error) {
		var answer geminiAnswer
		body := geminiRequest{Contents: [1]geminiContent{{"user", []geminiPart{{Text: "Search the web and report briefly what you find on: " + query}}}}}
		if err := call(ctx, s, base+"/v1beta/models/"+url.PathEscape(strings.TrimPrefix(model, "models/"))+":generateContent", &body, &answer); err != nil {
			return found, err
		}
		u := answer.Usage
		found.usage = transcript.Usage{Input: u.Prompt + u.Found, Output: u.Reply + u.Thoughts}
		if len(answer.Candidates) == 0 {
			return found, fmt.Errorf("%s declined this search: %s", s.name, answer.Feedback.BlockReason)
		} else if c := answer.Candidates[0]; len(c.Content.Parts) == 0 && c.Finish != "STOP" {
			return found, fmt.Errorf("%s declined this search: %s", s.name, c.Finish)
		}
		found.searches = len(answer.Candidates[0].Grounding.Queries)
		for _, part := range answer.Candidates[0].Content.Parts {
			if !part.Thought {
				found.answer += part.Text
			}
		}
		for _, chunk := range answer.Candidates[0].Grounding.Chunks {
			if chunk.Web != nil {
				found.hits = append(found.hits, hit{Title: chunk.Web.Title, URL: chunk.Web.URI})
			}
		}
		found.answer = strings.TrimSpace(found.answer)
		if len(found.hits) == 0 && found.answer != "" {
			found.answer += "\n[No source backs this answer.]"
		}
		return found, nil
	}}
}
