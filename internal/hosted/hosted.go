// Package hosted reaches the services that make pictures and video and that turn
// speech into text. It never repeats an order, since most of them cost money.
package hosted

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"remora/internal/pricing"
	"remora/internal/transcript"
)

// The providers.
const (
	Gemini       = "gemini"
	OpenAI       = "openai"
	Compatible   = "compatible"
	Fal          = "fal"
	Replicate    = "replicate"
	Pollinations = "pollinations" // needs no key, and only paints
)

// Model is one model of a configured provider.
type Model struct {
	Provider, Name string
	URL, Key       string
	// Results fetches the addresses that a provider answers with, when they lead off its own host.
	Results *http.Client
}

func (m Model) String() string { return strings.TrimSuffix(m.Provider+"/"+m.Name, "/") }

// Order is a request to the model, as it is priced.
func (m Model) Order(unit pricing.Unit, count float64) pricing.Order {
	return pricing.Order{Model: m.String(), Local: Local(m.String(), m.URL), Unit: unit, Count: count}
}

// Models is a list in order of preference.
type Models []Model

// Services holds what is configured for each job.
type Services struct{ Images, Videos, Speech Models }

// Choose narrows the list to a choice: "auto", a provider, "provider/name" or a listed model's name.
func (list Models) Choose(choice string) (Models, error) {
	if choice == "" || choice == "auto" {
		return list, nil
	}
	provider, name, named := strings.Cut(choice, "/")
	i := slices.IndexFunc(list, func(m Model) bool { return m.Provider == provider || m.Name == choice })
	if i < 0 {
		return nil, fmt.Errorf("the model %q is not configured; use auto or one of %v", choice, list)
	}
	model := list[i]
	if named && model.Provider == provider {
		model.Name = name
	}
	return Models{model}, nil
}

// Media is a picture or a sound to send to a provider.
type Media struct {
	// Format is its usual extension, without the dot.
	Format string
	Data   []byte
}

// MIME returns the type of a format that every provider takes, or else "".
func (m Media) MIME() string {
	return map[string]string{
		"jpg": "image/jpeg", "png": "image/png", "ogg": "audio/ogg", "mp3": "audio/mpeg", "wav": "audio/wav", "flac": "audio/flac",
	}[m.Format]
}

// tokens is the usage that OpenAI reports for pictures and speech.
type tokens struct {
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
}

func (t tokens) usage() transcript.Usage { return transcript.Usage{Input: t.Input, Output: t.Output} }

// nearest returns the aspect ratio, such as "16:9", that is closest to a size.
func nearest(width, height int, ratios ...string) string {
	off := func(ratio string) float64 {
		var w, h float64
		_, _ = fmt.Sscanf(ratio, "%f:%f", &w, &h)
		quotient := w * float64(height) / (h * float64(width))
		return max(quotient, 1/quotient)
	}
	return slices.MinFunc(ratios, func(a, b string) int { return int(1e6 * (off(a) - off(b))) })
}
