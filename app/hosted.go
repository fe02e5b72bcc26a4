package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remora/app/config"
	"remora/features/generation"
	"remora/features/speech"
	"remora/features/studio"
	"remora/features/vision"
	"remora/internal/hosted"
)

// hostedProvider is a provider's variables, and its usual model for each job that it does.
type hostedProvider struct {
	name, key, url, usualURL string
	usual                    map[string]string
}

const (
	imageModels  = "REMORA_IMAGE_MODEL"
	videoModels  = "REMORA_VIDEO_MODEL"
	speechModels = "REMORA_SPEECH_MODEL"
	// onRequest marks a job that a provider does only when the operator names it.
	onRequest = "-"
)

func hostedProviders() []hostedProvider {
	compatible := hostedProvider{hosted.Compatible, "COMPATIBLE_API_KEY", "COMPATIBLE_BASE_URL", "", map[string]string{
		imageModels: "", speechModels: "whisper-1", videoModels: onRequest,
	}}
	if config.Get("MEDIA_BASE_URL") != "" {
		compatible.key, compatible.url = "MEDIA_API_KEY", "MEDIA_BASE_URL"
	}
	return []hostedProvider{
		{hosted.Gemini, "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com", map[string]string{
			imageModels: "gemini-3.1-flash-image", speechModels: "gemini-3.8-flash", videoModels: "gemini-omni-1.1-flash",
		}},
		{hosted.OpenAI, "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1", map[string]string{
			imageModels: "gpt-image-2.5-flare", speechModels: "whisper-1", videoModels: onRequest,
		}},
		compatible,
		{hosted.Fal, "FAL_KEY", "FAL_BASE_URL", "https://queue.fal.run", map[string]string{videoModels: "fal-ai/bytedance/seedance/v1/pro/fast/text-to-video"}},
		{hosted.Replicate, "REPLICATE_API_TOKEN", "REPLICATE_BASE_URL", "https://api.replicate.com", map[string]string{videoModels: "bytedance/seedance-1-pro-fast"}},
		{hosted.Pollinations, "", "POLLINATIONS_BASE_URL", "https://image.pollinations.ai", map[string]string{imageModels: onRequest}},
	}
}

// missing names the variable that the provider still needs.
func (p hostedProvider) missing() string {
	needed := p.key
	if p.usualURL == "" {
		needed = p.url
	}
	if config.Get(needed) != "" {
		return ""
	}
	return needed
}

// hostedModels reads one job's list, which by default follows the keys that are set.
func (a *App) hostedModels(variable string) (hosted.Models, error) {
	providers, names := hostedProviders(), config.List(variable)
	if len(names) == 0 {
		for _, p := range providers {
			if usual, does := p.usual[variable]; does && usual != onRequest && p.missing() == "" {
				names = append(names, p.name)
			}
		}
	}
	var list hosted.Models
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "none" }) {
		provider, rest, _ := strings.Cut(name, "/")
		i := slices.IndexFunc(providers, func(p hostedProvider) bool {
			_, does := p.usual[variable]
			return does && p.name == provider
		})
		if i < 0 {
			return nil, fmt.Errorf("%s: %q is not a provider for this; see docs/generation.md", variable, provider)
		}
		p := providers[i]
		if p.missing() != "" {
			return nil, fmt.Errorf("%s: %s needs %s, which is not set", variable, name, p.missing())
		}
		address, err := config.URL(p.url, p.usualURL)
		if err != nil {
			return nil, err
		}
		rest = cmp.Or(rest, strings.TrimPrefix(p.usual[variable], onRequest))
		list = append(list, hosted.Model{Provider: p.name, Name: rest, URL: address, Key: config.Get(p.key), Results: a.Guard.Client()})
	}
	return list, nil
}

// wireHosted connects generation, speech and vision.
func wireHosted(a *App) error {
	var services hosted.Services
	var errs [3]error
	services.Images, errs[0] = a.hostedModels(imageModels)
	services.Videos, errs[1] = a.hostedModels(videoModels)
	services.Speech, errs[2] = a.hostedModels(speechModels)
	a.Add(
		generation.New(services, a.Store, a.Profiles, a.Children, studio.Choices, a.Log),
		speech.New(services.Speech, a.Sandbox, a.Billing, studio.Choices),
		vision.New(a.Models, a.Billing, a.Guard),
	)
	return errors.Join(errs[:]...)
}
