package sandbox

import (
	"net"
	"os"
	"os/exec"
	"syscall"
)

// The names under which this binary is one of the sandbox's helpers.
const (
	launcherName = "remora-launcher"
	networkName  = "remora-network"
)

// helperFD is a helper's line to the bot. When it closes, for whatever cause, the helper ends.
const helperFD = 3

func init() {
	if len(os.Args) != 1 {
		return
	}
	// Not os.Exit, which lingers for a second under the race detector.
	switch os.Args[0] {
	case launcherName:
		launch()
		syscall.Exit(0)
	case networkName:
		holdNetwork()
		syscall.Exit(0)
	}
}

// startHelper starts cmd as this binary under a helper's name, and returns the line to it.
func startHelper(cmd *exec.Cmd, name string) (line *net.UnixConn, err error) {
	if cmd.Path, err = self(); err != nil {
		return nil, err
	}
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), name), os.NewFile(uintptr(pair[1]), name)
	defer ours.Close()
	defer theirs.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	cmd.Args, cmd.Env, cmd.Dir, cmd.ExtraFiles = []string{name}, []string{"GOMAXPROCS=1"}, "/", []*os.File{theirs}
	if err := cmd.Start(); err != nil {
		conn.Close()
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// sendFD gives the bot a descriptor, or only a sign of life if it is negative.
func sendFD(fd int) error {
	var rights []byte
	if fd >= 0 {
		rights = syscall.UnixRights(fd)
	}
	return syscall.Sendmsg(helperFD, []byte{0}, rights, nil, 0)
}

// receiveFD is the other end of sendFD.
func receiveFD(line *net.UnixConn) (int, error) {
	rights := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := line.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return -1, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:n])
	if err != nil || len(messages) == 0 {
		return -1, err
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(fds) == 0 {
		return -1, err
	}
	return fds[0], nil
}
