package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"remora/app/config"
	"remora/internal/chat"
	"remora/internal/hosted"
	"remora/internal/transcript"
	chatcommands "remora/runtime/commands"
	"remora/runtime/model"
	"remora/runtime/model/compatible"
	"remora/runtime/model/gemini"
	"remora/runtime/model/openai"
	"remora/store"
)

// modelAPI is a provider and the variables that configure it.
type modelAPI struct {
	name, keyName, urlName string
	// usualURL is empty where the operator names the server, which may need no key.
	usualURL, usualModel string
	connect              func(model.Endpoint) model.Provider
}

// modelAPIs is in the order in which the default is chosen.
var modelAPIs = []modelAPI{
	{"gemini", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com", "gemini-3.8-flash", gemini.New},
	{"openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1", "gpt-6-sol", openai.New},
	{"compatible", "COMPATIBLE_API_KEY", "COMPATIBLE_BASE_URL", "", compatible.Default, compatible.New},
}

// needs names the variable that turns the provider on.
func (api modelAPI) needs() string {
	if api.usualURL == "" {
		return api.urlName
	}
	return api.keyName
}

func wireModels(a *App) error {
	seconds, err := config.Number("REMORA_MODEL_TIMEOUT", 180)
	if err != nil {
		return err
	}
	names := config.List("REMORA_MODEL")
	var usual []string
	urls := map[string]string{}
	a.Models.Local = func(name string) bool {
		provider, _, _ := strings.Cut(name, "/")
		return hosted.Local(name, urls[provider])
	}
	for _, api := range modelAPIs {
		if config.Get(api.needs()) == "" {
			continue
		}
		at := model.Endpoint{Key: config.Get(api.keyName), Patience: time.Duration(seconds) * time.Second}
		if at.URL, err = config.URL(api.urlName, api.usualURL); err != nil {
			return err
		}
		if strings.ContainsFunc(at.Key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
			return fmt.Errorf("%s holds a space or another character that no key has; paste it again", api.keyName)
		}
		a.Models.Providers[api.name], urls[api.name] = api.connect(at), at.URL
		if !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, api.name+"/") }) {
			usual = append(usual, api.name+"/"+api.usualModel)
		}
	}
	if len(names) == 0 {
		names = usual[:min(1, len(usual))]
	}
	a.Inbox.Add(chatcommands.Model(a.Models, a.Profiles, usual...))
	for _, name := range names {
		if err := a.addModel(name); err != nil {
			return fmt.Errorf("REMORA_MODEL: %w", err)
		}
	}
	if len(names) == 0 {
		a.addCheck("Model", func(context.Context) (string, error) {
			return "", errors.New("none is set, so only commands and buttons work; set GEMINI_API_KEY, OPENAI_API_KEY or COMPATIBLE_BASE_URL")
		})
	}
	return a.adaptModels()
}

// adaptModels sets how the router makes up for what a model lacks.
func (a *App) adaptModels() error {
	router := a.Models
	router.Log, router.TextTools, router.NoVision = a.Log, config.List("REMORA_TEXT_TOOLS"), config.List("REMORA_NO_VISION")
	for _, name := range slices.Concat(router.TextTools, router.NoVision) {
		if prefix, _, named := strings.Cut(name, "/"); !named || router.Providers[prefix] == nil {
			return fmt.Errorf("REMORA_TEXT_TOOLS and REMORA_NO_VISION list models as REMORA_MODEL does, and %q is of no configured provider", name)
		}
	}
	router.ReadPicture = a.readPicture
	limit, err := config.Number("REMORA_WRITE_LIMIT_KB", 0)
	router.WriteLimit = map[string]int{"compatible": cmp.Or(limit, 24) << 10, "openai": limit << 10}
	return err
}

func (a *App) readPicture(ctx context.Context, id chat.ID, image transcript.Image) (string, error) {
	var language string
	err := a.Store.View(ctx, id, func(tx *store.Tx) error {
		language = store.Settings.Get(tx).Language
		return nil
	})
	if err != nil {
		return "", err
	}
	text, err := a.Packer.ReadOut(ctx, a.Workspaces.Open(id), image, language)
	return a.Secrets.Mask(id, text), err
}

func apiOf(name string) (modelAPI, error) {
	prefix, rest, _ := strings.Cut(name, "/")
	i := slices.IndexFunc(modelAPIs, func(api modelAPI) bool { return api.name == prefix })
	if i < 0 || rest == "" {
		return modelAPI{}, fmt.Errorf("the model %q is not gemini/NAME, openai/NAME or compatible/NAME", name)
	}
	return modelAPIs[i], nil
}

func (a *App) addModel(name string) error {
	api, err := apiOf(name)
	if err != nil {
		return err
	}
	provider := a.Models.Providers[api.name]
	if provider == nil {
		return fmt.Errorf("%s needs %s, which is not set", name, api.needs())
	}
	if !slices.Contains(a.Models.Order, name) {
		a.Models.Order = append(a.Models.Order, name)
		a.addCheck("Model", func(ctx context.Context) (string, error) { return name + " answers", api.check(ctx, provider, name) })
	}
	return nil
}

// check makes a real, tiny call: listing models succeeds even without credit.
func (api modelAPI) check(ctx context.Context, provider model.Provider, name string) error {
	req := model.Request{Model: name, Messages: []transcript.Message{transcript.Say(transcript.User, "Say OK.")}}
	_, err := provider.Stream(ctx, req, func(string) {})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s did not answer in time: it is slow, or the network drops the connection; if so, set HTTPS_PROXY", name)
	}
	failure, ok := errors.AsType[*model.Error](err)
	if !ok {
		return err
	}
	advice := "the provider is having trouble; try again later"
	switch failure.Fault {
	case model.Unreachable:
		advice = "the provider cannot be reached, so the network blocks it or the address is wrong; set HTTPS_PROXY, or check " + api.urlName
	case model.Region:
		advice = "the provider is reachable but refuses this region; set HTTPS_PROXY to a proxy in a region that it serves"
	case model.BadKey:
		advice = "the provider refuses the key; check " + api.keyName
	case model.NoModel:
		advice = "the provider does not know this model; check REMORA_MODEL and " + api.urlName
	case model.Quota, model.RateLimited:
		advice = "the key is right, but its quota or credit is used up; wait, or top it up"
	case model.Rejected:
		advice = "the provider refuses even a plain request; check that this is a chat model"
	}
	return fmt.Errorf("%s: %s (%s)", name, advice, failure.Detail)
}
