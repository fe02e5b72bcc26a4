package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/features/studio"
	"remora/internal/programs"
	"remora/internal/sandbox"
	"remora/tools"
	"remora/tools/mediajob"
)

// wireMedia offers edits by button, for received files and under results.
func wireMedia(a *App) error {
	studio.Add(a.Intake)
	tools.Provide[mediajob.NextEdits](a.Services, studio.Choices)
	a.addCheck("ffmpeg's libraries", func(ctx context.Context) (string, error) { return checkFFmpeg(ctx, a.Sandbox) })
	return nil
}

// checkFFmpeg names what a slim build of ffmpeg lacks.
func checkFFmpeg(ctx context.Context, box *sandbox.Sandbox) (string, error) {
	if _, err := programs.Find("ffmpeg"); err != nil {
		return "", err
	}
	var built strings.Builder
	if _, err := box.Run(ctx, sandbox.Command{Args: []string{"ffmpeg", "-version"}, Stdout: &built, Timeout: time.Minute}); err != nil {
		return "", err
	}
	needed := []string{"libx264", "libass", "libzimg", "libwebp", "libmp3lame", "libopus", "libvpx"}
	missing := slices.DeleteFunc(slices.Clone(needed), func(name string) bool { return strings.Contains(built.String(), "--enable-"+name) })
	if len(missing) > 0 {
		return "", fmt.Errorf("ffmpeg was built without %s, so some edits will fail; install a full build, such as RPM Fusion's on Fedora", strings.Join(missing, ", "))
	}
	return strings.Join(needed, ", "), nil
}
