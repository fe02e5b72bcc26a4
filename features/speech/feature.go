// Package speech turns speech into text: a voice note into the words of its message, and a recording into a transcript or subtitles.
package speech

import (
	"fmt"

	"remora/internal/sandbox"
	"remora/runtime/billing"
	"remora/runtime/engine"
	"remora/runtime/inbox"
	"remora/runtime/model"
	"remora/tools"
	"remora/tools/mediajob"
)

// Settings choose the models.
type Settings struct {
	Models []string `env:"REMORA_SPEECH_MODEL" group:"Generation" help:"The models for speech, as PROVIDER/NAME, or none. By default they follow the keys that are set."`
}

type service struct {
	models  model.Models
	sandbox *sandbox.Sandbox
	billing *billing.Accounts
	next    mediajob.NextEdits
}

// New returns transcribe and media_subtitles, and has voice notes transcribed before the agent sees them.
func New(settings Settings, providers model.Providers, box *sandbox.Sandbox, accounts *billing.Accounts, next mediajob.NextEdits) (engine.Feature, error) {
	models, err := providers.Models(model.ForSpeech, settings.Models, nil)
	if err != nil {
		return engine.Feature{}, fmt.Errorf("REMORA_SPEECH_MODEL: %w", err)
	}
	s := &service{models, box, accounts, next}
	return engine.Feature{
		Bundle:    tools.Bundle{Tools: []*tools.Tool{s.transcribeTool(), s.subtitlesTool()}},
		Shortcuts: []inbox.Shortcut{{Wants: hasVoiceNote, Handle: s.transcribeVoiceNotes}},
	}, nil
}
