package studio

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/internal/programs"
	"remora/internal/sandbox"
)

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
