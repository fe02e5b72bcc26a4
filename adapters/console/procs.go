package console

import (
	"context"
	_ "embed"
	"net/http"
	"slices"
	"strconv"

	"remora/features/processes/procs"
	"remora/internal/chat"
	"remora/locales"
)

//go:embed panels/processes.js
var processesPanel []byte

// Preview returns a PNG of what a chat's server shows on a port.
type Preview func(ctx context.Context, id chat.ID, port int) ([]byte, error)

type procDetail struct {
	procs.Info
	// Reason is the limit that ended it.
	Reason string `json:"reason,omitempty"`
	Log    string `json:"log"`
}

// ShowProcesses adds every chat's background processes: their routes, "proc" events and panel.
func (c *Console) ShowProcesses(table *procs.Table, preview Preview) {
	find := func(r *http.Request) (*procs.Proc, error) {
		if p := table.Find("", r.PathValue("id")); p != nil {
			return p, nil
		}
		return nil, refusal{http.StatusNotFound, locales.New("processes.gone")}
	}
	detail := func(first func(*procs.Proc)) http.Handler {
		return api(c, func(r *http.Request) (procDetail, error) {
			p, err := find(r)
			if err != nil {
				return procDetail{}, err
			}
			first(p)
			d := procDetail{Info: p.Info(), Log: p.Log(0)}
			if d.Limit != nil {
				d.Reason = locales.Explain(d.Limit).Plain(c.Language(r))
			}
			return d, nil
		})
	}
	c.Handle("GET /api/procs", api(c, func(*http.Request) ([]procs.Info, error) {
		list := []procs.Info{}
		for _, p := range table.List("") {
			list = append(list, p.Info())
		}
		return list, nil
	}))
	c.Handle("GET /api/procs/{id}", detail(func(*procs.Proc) {}))
	c.Handle("POST /api/procs/{id}/stop", detail((*procs.Proc).Stop))
	c.Handle("GET /api/procs/{id}/preview/{port}", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var picture []byte
		p, err := find(r)
		if port, _ := strconv.Atoi(r.PathValue("port")); err == nil && slices.Contains(p.Info().Ports, port) {
			picture, err = preview(r.Context(), p.Info().Chat, port)
		} else if err == nil {
			err = refusal{http.StatusNotFound, locales.New("processes.no_port")}
		}
		if err != nil {
			c.fail(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "image/png")
		_, _ = w.Write(picture)
	}))
	// Only the pages of this process can reach its table.
	table.Watch(func(_ *procs.Proc, info procs.Info) { c.events.send(c.frame("proc", info)) })
	c.AddPanel("processes", processesPanel)
}
