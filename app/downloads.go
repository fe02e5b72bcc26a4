package app

import (
	"context"
	"fmt"
	"path/filepath"

	"remora/features/digests/trending"
	"remora/features/downloads"
	"remora/features/downloads/download"
	"remora/internal/doctor"
	"remora/tools"
)

func wireDownloads(a *App) error {
	d := &download.Downloader{Sandbox: a.Sandbox, Guard: a.Guard, Updates: filepath.Join(a.Config.Data, "downloaders")}
	updater := &downloads.Updater{Programs: d, Store: a.Store, Access: a.Access, Adapters: a.Adapters}
	service := downloads.Downloads{Downloader: d, OfferUpdate: updater.Offer}
	if err := a.Config.Section("browser_cookies", &service.Browsers); err != nil {
		return err
	}
	for _, browser := range service.Browsers {
		if browser.Name == "" || !filepath.IsAbs(browser.Profile) {
			return fmt.Errorf("browser_cookies: %q needs a browser's name and its profile's absolute path", browser.Name)
		}
	}
	tools.Provide(a.Services, service)
	updater.Add(a.Intake, a.Handlers)
	downloads.AddLinks(a.Intake)
	a.addCheck("Downloads", func(context.Context) (string, error) {
		switch version, old, err := d.Version(); {
		case err != nil:
			return "", doctor.Note(err.Error())
		case old:
			return "yt-dlp " + version + " is old; the next download offers an owner an Update button", nil
		default:
			return "yt-dlp " + version, nil
		}
	})
	return nil
}

// listVideos serves the digests that follow creators and searches.
func (a *App) listVideos(ctx context.Context, page string, limit int) ([]trending.Video, error) {
	found, err := tools.Service[downloads.Downloads](a.Services).List(ctx, page, limit)
	videos := make([]trending.Video, len(found))
	for i, video := range found {
		videos[i] = trending.Video(video)
	}
	return videos, err
}
