// Package speech turns speech into text: a voice note into the words of its message, and a recording into a transcript or subtitles.
package speech

import (
	"remora/internal/hosted"
	"remora/internal/sandbox"
	"remora/runtime/billing"
	"remora/runtime/engine"
	"remora/runtime/inbox"
	"remora/tools"
	"remora/tools/mediajob"
)

type service struct {
	models  hosted.Models
	sandbox *sandbox.Sandbox
	billing *billing.Accounts
	next    mediajob.NextEdits
}

// New returns transcribe and media_subtitles, and has voice notes transcribed before the agent sees them.
func New(models hosted.Models, box *sandbox.Sandbox, accounts *billing.Accounts, next mediajob.NextEdits) engine.Feature {
	s := &service{models, box, accounts, next}
	return engine.Feature{
		Bundle:    tools.Bundle{Tools: []*tools.Tool{s.transcribeTool(), s.subtitlesTool()}},
		Shortcuts: []inbox.Shortcut{{Wants: hasVoiceNote, Handle: s.transcribeVoiceNotes}},
	}
}
