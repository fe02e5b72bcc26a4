// Package processes runs a chat's servers and long jobs in the background. The model has
// start_process and its sibling tools; people have /processes, and are told of a crash.
package processes

import (
	"log/slog"

	"remora/features/processes/procs"
	"remora/internal/chat"
	"remora/runtime/engine"
	"remora/runtime/inbox"
	"remora/store"
	"remora/tools"
)

type service struct {
	table *procs.Table
	store *store.Store
	mask  func(chat.ID, string) string
	log   *slog.Logger
}

// New returns the feature, which closes the table when the program ends. Mask hides secrets in a process's log.
func New(table *procs.Table, records *store.Store, mask func(chat.ID, string) string, log *slog.Logger) engine.Feature {
	s := &service{table, records, mask, log}
	table.Watch(s.reportCrash)
	return engine.Feature{
		Bundle: tools.Bundle{
			Tools:   []*tools.Tool{s.startProcess(), s.processOutput(), s.stopProcess(), s.listProcesses()},
			Release: table.Forget, Close: table.Close,
		},
		Commands: []inbox.Command{{Name: "processes", Order: 130, Handle: s.list}},
		Actions: map[string]inbox.Handler{
			listAction: s.list, showAction: s.withProcess(s.show), stopAction: s.withProcess(s.stop), previewAction: s.withProcess(preview),
		},
	}
}

func mayStop(user chat.User, info procs.Info) bool {
	return user.Role == chat.Owner || user.ID == info.Starter
}
