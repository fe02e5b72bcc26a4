package bench

import (
	"os/exec"
	"testing"
	"time"

	"remora/internal/programs"
	"remora/internal/sandbox"
	"remora/internal/workspace"
)

// BenchmarkSandboxedTrue takes turns between a bare bubblewrap and a command as run_shell
// runs one that may write: in its chat's network, between two checkpoints.
func BenchmarkSandboxedTrue(b *testing.B) {
	box := sandbox.New(sandbox.Options{})
	bwrap, err := programs.Find("bwrap")
	if err != nil || box.Kind() != sandbox.Bubblewrap {
		b.Skip("bubblewrap does not work here")
	}
	ws := workspace.New(b.TempDir(), b.TempDir())
	c := sandbox.Command{Args: []string{"bash", "-c", "true"}, Dir: ws.Dir(), Write: []string{ws.Dir()}, Chat: "bench", MaxOutput: 1 << 20}
	var bare, ours []time.Duration
	for range 200 {
		bare = append(bare, timed(1, func() {
			if out, err := exec.Command(bwrap, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "true").CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, out)
			}
		})...)
		ours = append(ours, timed(1, func() {
			_, err := ws.Record(b.Context(), "run", func() error {
				exit, err := box.Run(b.Context(), c)
				if exit != 0 {
					b.Errorf("exit status %d", exit)
				}
				return err
			})
			if err != nil {
				b.Fatal(err)
			}
		})...)
	}
	report(b, percentile(bare, 50), "ms-bare-bubblewrap")
	report(b, percentile(ours, 50), "ms-with-checkpoint")
	atMost(b, percentile(ours, 50)/percentile(bare, 50), 2, "times-bare")
}
