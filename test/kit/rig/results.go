package rig

import (
	"strings"
	"testing"

	"remora/test/kit/needs"
)

// Expect runs a tool, checks whether it failed and that its text holds each of want, and returns the text.
func Expect(t *testing.T, r *Rig, tool string, in any, failed bool, want ...string) string {
	t.Helper()
	out := r.Tool(tool, in)
	for _, part := range want {
		if !strings.Contains(out.Text, part) {
			t.Errorf("%s %v: no %q in %.600q", tool, in, part, out.Text)
		}
	}
	if out.Failed != failed {
		t.Errorf("%s %v: failed is %v: %.600q", tool, in, out.Failed, out.Text)
	}
	return out.Text
}

// Made runs a tool that must succeed, and returns where its file is.
func Made(t *testing.T, r *Rig, tool, args string) string {
	t.Helper()
	needs.Programs(t, "ffmpeg")
	out := r.Tool(tool, args)
	if out.Failed || len(out.Files) == 0 {
		t.Fatalf("%s %s: %s", tool, args, out.Text)
	}
	return r.Path(out.Files[0].Path)
}
