package vision

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"remora/internal/transcript"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/test/kit/clips"
	"remora/test/kit/needs"
	"remora/test/kit/providertest"
	"remora/test/kit/rig"
)

// describer is a model that says what it was shown and asked.
type describer struct{}

func (describer) Stream(_ context.Context, req model.Request, _ func(string)) (model.Reply, error) {
	asked := req.Messages[0]
	picture := asked.Parts[0].Image
	text := fmt.Sprintf("%s of %d bytes, asked %s", picture.MIME, min(len(picture.Data), 100), asked.Text())
	return model.Reply{Message: transcript.Say(transcript.Assistant, text)}, nil
}

func TestViewImageTakesAPathOrAnAllowedURL(t *testing.T) {
	needs.Programs(t, "ffmpeg")
	p := providertest.New(t)
	r := rig.New(t, func(e *engine.Engine) {
		e.Models.Providers["test"] = describer{}
		e.Add(New(e.Models, e.Billing, p.Guard()))
	})
	r.Write("a.jpg", clips.Quadrants(6))
	providertest.WantText(t, r.Tool("view_image", `{"path":"a.jpg","question":"who?"}`).Text, "32x64", "image/jpeg of 100 bytes, asked who?")
	if out := r.Tool("view_image", `{"path":"`+p.Files.URL+`/a.jpg"}`); !out.Outside || !strings.Contains(out.Text, "64x32") {
		t.Errorf("got %+v", out.Result)
	}
	if out := r.Tool("view_image", `{"path":"`+p.URL+`/pollinations/prompt/x"}`); !out.Failed {
		t.Errorf("a private address that is not listed gave %s", out.Text)
	}
}
