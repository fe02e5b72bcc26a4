package sandbox

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// keeper is a shell that kills its process group when the bot ends. Bubblewrap starts in that
// group, because it follows the bot's death only once it is set up: caught earlier, it would
// wait for ever or run its command unwatched.
var keeper struct {
	sync.Mutex
	group int
	// line is never written to; it closes with the bot.
	line *os.File
}

func keeperGroup() (int, error) {
	keeper.Lock()
	defer keeper.Unlock()
	if keeper.group != 0 {
		return keeper.group, nil
	}
	end, line, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer end.Close()
	// It is never waited for, so its group stays usable even if something kills it.
	cmd := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0", "remora-keeper"},
		Env: []string{}, Dir: "/", Stdin: end, SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err := cmd.Start(); err != nil {
		line.Close()
		return 0, err
	}
	keeper.group, keeper.line = cmd.Process.Pid, line
	return keeper.group, nil
}
