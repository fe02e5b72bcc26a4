package speech

import (
	"cmp"
	"context"
	"time"

	"remora/internal/localmodel"
	"remora/internal/pricing"
	"remora/locales"
	"remora/media"
	"remora/runtime/model"
	"remora/store"
	"remora/tools"
)

const longestSpeech = 2 * 60 * 60 // seconds

// Transcript is what was heard in a file.
type Transcript struct {
	// Speech has no words if a provider was asked for no times.
	media.Speech
	Text string `json:"text"`
	// Cues are a provider's own phrases, until the words are corrected.
	Cues []model.Cue `json:"cues,omitempty"`
	// Corrected lists the corrections that it has had.
	Corrected []string `json:"corrected,omitempty"`
	// Stamp tells whether the file is still the one that was heard.
	Stamp string    `json:"stamp"`
	At    time.Time `json:"at"`
}

// transcripts are kept under their files' names.
var transcripts = store.NewTable[string]("transcripts", store.Rules[Transcript]{
	Forget:  store.Erased,
	Expired: func(t Transcript, _ store.Lives) bool { return time.Since(t.At) > 30*store.Day },
})

// listener hears the files of one job. What it pays is added to the job's Paid.
type listener struct {
	*Service
	job     *media.Job
	records store.Scope
	till    pricing.Till
	// language is the chat's.
	language string
}

func (s *Service) listenerFor(env *tools.Env, job *media.Job) listener {
	return listener{s, job, env.Records, env.Till(), locales.Match(env.Settings.Language)}
}

// wanted is what a transcript is for.
type wanted struct {
	// language is a code, if the speech is known to be in one.
	language    string
	corrections []string
	// times asks for those of phrases, and words for each word's. A message needs neither, nor its filler words.
	times, words, message bool
}

func tooLong(file media.File) error {
	return locales.New("generation.too_long").File("Name", file.Name).With("Limit", media.Clock(longestSpeech))
}

// saved returns the transcript that a file already has.
func (l listener) saved(ctx context.Context, file media.File) (heard Transcript, found bool) {
	err := l.records.Read(ctx, func(tx *store.Tx) { heard, found = transcripts.Get(tx, file.Name) })
	return heard, err == nil && found && heard.Stamp != "" && heard.Stamp == l.job.Workspace.Stamp(file.Name)
}

// listen transcribes a workspace file, once. It returns an outage.Error if it may be called again later.
func (l listener) listen(ctx context.Context, file media.File, want wanted) (Transcript, error) {
	switch err := file.Check(); {
	case err != nil:
		return Transcript{}, err
	case file.AudioCodec == "":
		return Transcript{}, locales.New("media.no_sound").File("Name", file.Name)
	case file.Duration > longestSpeech:
		return Transcript{}, tooLong(file)
	}
	heard, found := l.saved(ctx, file)
	want.times = want.times || want.words
	found = found && (len(heard.Words) > 0 || !want.times && want.corrections == nil) && (want.language == "" || want.language == heard.Language)
	var err error
	if !found {
		stamp := l.job.Workspace.Stamp(file.Name)
		want.times = want.times || want.corrections != nil
		if heard, err = l.listenAfresh(ctx, file, want); err != nil {
			return heard, err
		}
		if heard.Text == "" {
			return heard, locales.New("generation.no_speech").File("Name", file.Name)
		}
		heard.Stamp = stamp
	}
	corrected := len(heard.Corrected)
	err = heard.correct(want.corrections)
	if found && corrected == len(heard.Corrected) {
		return heard, err
	}
	heard.At = time.Now()
	return heard, cmp.Or(err, l.records.Update(ctx, func(tx *store.Tx) error {
		transcripts.Put(tx, file.Name, heard)
		return nil
	}))
}

// listensLocally reports whether the local model is the first to be asked.
func (s *Service) listensLocally() bool {
	c := s.listening
	return c.local && (len(c.hosted) == 0 || !c.hostedFirst && localmodel.Check(s.whisper) == nil)
}

func (l listener) listenAfresh(ctx context.Context, file media.File, want wanted) (Transcript, error) {
	switch {
	case l.listensLocally():
		return l.listenLocally(ctx, file, want)
	case len(l.listening.hosted) == 0:
		return Transcript{}, locales.New("speech.turned_off")
	}
	heard, err := l.listenHosted(ctx, file, want)
	// A server that only chats refuses the request. The local model then does the job, or is offered.
	if err != nil && l.listening.local && (cannotListen(err) || l.listening.hostedFirst && !pricing.Billed(err) && l.whisper.Installed()) {
		return l.listenLocally(ctx, file, want)
	}
	return heard, err
}

// ear is the media.Ear of a call's job.
type ear struct {
	*Service
	env *tools.Env
	job *media.Job
}

func (e ear) Ready() error {
	if e.listening.local && len(e.listening.hosted.Likely()) == 0 {
		return localmodel.Check(e.whisper)
	}
	return nil
}

func (e ear) Hear(ctx context.Context, in media.File, how media.Hearing) (media.Speech, error) {
	heard, err := e.listenerFor(e.env, e.job).listen(ctx, in, wanted{words: true, corrections: how.Corrections})
	if code := languageCode(how.Translate); err != nil || how.Translate == "" || code != "" && code == heard.Language {
		return heard.Speech, err
	}
	return e.translate(ctx, heard.Speech, how.Translate)
}

func (e ear) Heard(ctx context.Context, in media.File) (media.Speech, bool) {
	heard, found := e.listenerFor(e.env, e.job).saved(ctx, in)
	return heard.Speech, found && len(heard.Words) > 0
}
