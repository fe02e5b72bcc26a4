package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remora/app/config"
	"remora/internal/netguard"
	"remora/internal/sandbox"
	"remora/runtime/engine"
	"remora/tools"
)

// confine sets up the network guard, the sandbox and the memory budget of child processes.
func (a *App) confine(parts *engine.Parts) (err error) {
	if a.Guard, err = netguard.New(config.List("REMORA_NET_ALLOW")); err != nil {
		return err
	}
	options := sandbox.Options{Proxy: a.Guard.Proxy(), Read: config.List("REMORA_SANDBOX_READ")}
	var errs [4]error
	var shared, each int
	shared, errs[0] = config.Number("REMORA_MEMORY_MB", 768)
	each, errs[1] = config.Number("REMORA_COMMAND_MEMORY_MB", shared)
	options.Processes, errs[2] = config.Number("REMORA_COMMAND_PROCESSES", 256)
	options.Kind, errs[3] = sandboxKind(config.Get("REMORA_SANDBOX"))
	if i := slices.IndexFunc(options.Read, func(path string) bool { return !filepath.IsAbs(path) }); i >= 0 {
		return fmt.Errorf("REMORA_SANDBOX_READ: %q is not an absolute path", options.Read[i])
	}
	// An installation under /usr would otherwise be among the system folders.
	for _, path := range []string{a.Config.Data, ".env", cmp.Or(config.Path("REMORA_CONFIG"), "remora.toml"), os.Getenv("HOME")} {
		if full, err := filepath.Abs(path); err == nil && path != "" {
			options.Hide = append(options.Hide, full)
		}
	}
	options.Memory = int64(each) << 20
	options.SharedMemory = int64(shared) << 20
	parts.Sandbox = sandbox.New(options)
	return errors.Join(errs[:]...)
}

func sandboxKind(name string) (sandbox.Kind, error) {
	switch kind := sandbox.Kind(strings.ToLower(name)); kind {
	case "", "auto":
		return "", nil
	case sandbox.Bubblewrap, sandbox.Landlock, sandbox.None:
		return kind, nil
	}
	return "", fmt.Errorf("REMORA_SANDBOX: %q is not auto, bubblewrap, landlock or none", name)
}

func wireSandbox(a *App) error {
	tools.Provide(a.Services, a.Guard)
	a.addCheck("Sandbox", func(context.Context) (string, error) {
		passed, err := a.Sandbox.Check()
		lines := []string{map[sandbox.Kind]string{
			sandbox.Bubblewrap: "bubblewrap",
			sandbox.Landlock:   "Landlock with seccomp; starting a server needs approval",
			sandbox.None:       "none, so commands and code are not confined and need approval; Linux or the Docker image has a sandbox",
		}[a.Sandbox.Kind()]}
		for _, reason := range passed {
			lines = append(lines, "Passed over "+reason)
		}
		return strings.Join(lines, "\n"), err
	})
	return nil
}
