package app

import (
	"path/filepath"

	"remora/app/config"
	"remora/runtime/attachments/links"
)

// wireLinks lets big files go around the platforms, if people can reach the listener.
func wireLinks(a *App) error {
	megabytes, err := config.Number("REMORA_UPLOAD_MB", 2000)
	if err != nil || a.Config.PublicURL == "" {
		return err
	}
	l := &links.Links{
		URL: a.Config.PublicURL, Dir: filepath.Join(a.Config.Data, "links"), Largest: int64(megabytes) * 1e6,
		Store: a.Store, Workspaces: a.Workspaces, Inbox: a.Inbox, Log: a.Log,
	}
	l.Route(a.Mux)
	a.Intake.TooBig, a.Packer.Link = l.AskForUpload, l.Offer
	a.Eraser.Also = append(a.Eraser.Also, l.Erase)
	a.whileServing(l.Sweep)
	return nil
}
