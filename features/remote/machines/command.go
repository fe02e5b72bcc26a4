package machines

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/sandbox"
)

const (
	maxOutput = 1 << 20
	// grace is how long past a command's timeout the service may take to answer.
	grace = 10 * time.Second
)

// supervise runs a command within limits that hold even if the bot dies. Neither service
// would do: E2B kills only the first process, and Daytona keeps all output or, at a timeout, none.
//
//go:embed supervise.bash
var supervise string

// stop leaves a file too, in case it overtakes the command.
const stop = `note=${TMPDIR:-/tmp}/$1; : >"$note.stop"; read -r job <"$note" && kill -KILL -- "-$job"`

// remote is a sandbox at either service.
type remote struct {
	files
	// bash runs Bash with arguments, and returns both its outputs as one.
	bash func(ctx context.Context, timeout time.Duration, args ...string) (output string, exit int, err error)
	// image names what the sandbox was made from, and setting what chooses that.
	image, setting string
}

func (r remote) Run(ctx context.Context, command string, timeout time.Duration) (Report, error) {
	mark, seconds := "remora-"+chat.NewToken(), int(timeout.Seconds())
	limited, cancel := context.WithTimeout(ctx, timeout+grace)
	defer cancel()
	output, exit, err := r.bash(limited, timeout+grace, "-c", supervise, "remora", mark, strconv.Itoa(seconds), strconv.Itoa(maxOutput+1), command)
	if err != nil {
		return Report{}, r.abandon(ctx, mark, err)
	}
	marked := func(word string) bool {
		before, after, found := strings.Cut(output, "["+mark+" "+word+"]\n")
		output = before + after
		return found
	}
	if !marked("began") {
		return Report{}, fmt.Errorf("the %s %s %w: Bash did not start (%s). The operator should set %s to one that has Bash, and no missing shell in /etc/shells",
			r.service, r.image, errNoShell, chat.Clip(strings.TrimSpace(sandbox.Readable([]byte(output))), 300), r.setting)
	}
	var trouble string
	switch late, full := marked("late"), marked("full"); {
	case full || len(output) > maxOutput:
		trouble = "Its output passed the limit of 1 MiB, which ends a command. Send the output to a file."
	case late:
		trouble = fmt.Sprintf("It was stopped at its time limit of %d s. Raise timeout, or start it as `nohup … >log 2>&1 &`.", seconds)
	case exit != 0:
		trouble = fmt.Sprintf("Exit status %d.", exit)
	case output == "":
		output = "Done, with no output."
	}
	return Report{Text: strings.Trim(trouble+"\n"+sandbox.Readable([]byte(output)), "\n"), Failed: trouble != ""}, nil
}

// abandon ends a command whose end was not heard. Hanging up does not, at either service.
func (r remote) abandon(ctx context.Context, mark string, cause error) error {
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	// If this fails too, the command's own timeout ends it.
	_, _, _ = r.bash(last, grace, "-c", stop, "remora", mark)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("the command's outcome is unknown: %w", cause)
}
