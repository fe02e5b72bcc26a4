package app

import (
	"context"
	"fmt"
	"strings"

	"remora/app/config"
	"remora/internal/doctor"
	"remora/tools"
	"remora/tools/web"
)

func wireWeb(a *App) error {
	engine, name, err := searchEngine(a)
	if err != nil {
		return err
	}
	settings := web.Settings{Engine: engine}
	if err := a.Config.Section("http_secrets", &settings.Secrets); err != nil {
		return err
	}
	for i := range settings.Secrets {
		secret := &settings.Secrets[i]
		secret.Value = config.Get(secret.Name)
		if secret.Value == "" || secret.Host == "" {
			return fmt.Errorf("http_secrets: %q needs a host, and a variable of that name with its value", secret.Name)
		}
		a.Secrets.AddKeys(secret.Value)
	}
	tools.Provide(a.Services, settings)
	a.addCheck("Web search", func(context.Context) (string, error) {
		if name == "" {
			return "", doctor.Note("none; set TAVILY_API_KEY, BRAVE_API_KEY or SEARXNG_URL to have it")
		}
		return name, nil
	})
	return nil
}

// searchEngine returns the first that is configured, if any.
func searchEngine(a *App) (engine *web.Engine, name string, err error) {
	gemini := modelAPIs[0]
	grounded := func(base, key string) *web.Engine {
		for _, chosen := range a.Models.Order {
			if model, ok := strings.CutPrefix(chosen, gemini.name+"/"); ok {
				return web.Gemini(base, key, model)
			}
		}
		return web.Gemini(base, key, gemini.usualModel)
	}
	for _, e := range []struct {
		name, needs, urlName, usualURL string
		connect                        func(base, key string) *web.Engine
	}{
		{"Tavily", "TAVILY_API_KEY", "TAVILY_BASE_URL", "https://api.tavily.com", web.Tavily},
		{"Brave", "BRAVE_API_KEY", "BRAVE_BASE_URL", "https://api.search.brave.com", web.Brave},
		{"SearXNG", "SEARXNG_URL", "SEARXNG_URL", "", web.SearXNG},
		{"Gemini", gemini.keyName, gemini.urlName, gemini.usualURL, grounded},
	} {
		if key := config.Get(e.needs); key != "" {
			base, err := config.URL(e.urlName, e.usualURL)
			return e.connect(base, key), e.name, err
		}
	}
	return nil, "", nil
}
