package machines

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/sandbox"
	"remora/tools"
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

// stop kills a command by its mark. It leaves a file too, which supervise finds if the command starts later.
const stop = `note=${TMPDIR:-/tmp}/$1; : >"$note.stop"; read -r job <"$note" && kill -KILL -- "-$job"`

// rented is a sandbox at either service.
type rented struct {
	// daemon is the API inside the sandbox, and upload and download are its routes for files.
	daemon           endpoint
	upload, download string
	// bash has the daemon run Bash with arguments, and returns both its outputs as one.
	bash func(ctx context.Context, daemon endpoint, timeout time.Duration, args ...string) (output string, exit int, err error)
	// image names what the sandbox was made from, and setting the variable that chooses that.
	image, setting string
}

func (r rented) Run(ctx context.Context, command string, seconds int) (tools.Result, error) {
	mark := "remora-" + chat.NewToken()
	timeout := time.Duration(seconds)*time.Second + grace
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	output, exit, err := r.bash(limited, r.daemon, timeout, "-c", supervise, "remora", mark, strconv.Itoa(seconds), strconv.Itoa(maxOutput+1), command)
	if err != nil {
		return tools.Result{}, r.abandon(ctx, mark, err)
	}
	// marked takes one of supervise's notes out of the output, and reports whether it was there.
	marked := func(word string) bool {
		before, after, found := strings.Cut(output, "["+mark+" "+word+"]\n")
		output = before + after
		return found
	}
	if !marked("began") {
		return tools.Result{}, fmt.Errorf("the %s %s %w: Bash did not start (%s). The operator should set %s to one that has Bash, and no missing shell in /etc/shells",
			r.daemon.service, r.image, errNoShell, chat.Clip(strings.TrimSpace(sandbox.Readable([]byte(output))), 300), r.setting)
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
	return tools.Result{Text: strings.Trim(trouble+"\n"+sandbox.Readable([]byte(output)), "\n"), Failed: trouble != "", Outside: true}, nil
}

// abandon kills a command whose result never came. Closing the request would not, at either service.
func (r rented) abandon(ctx context.Context, mark string, cause error) error {
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	// If this fails too, the command's own timeout ends it.
	_, _, _ = r.bash(last, r.daemon, grace, "-c", stop, "remora", mark)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("the command's outcome is unknown: %w", cause)
}

// Put frames the content as a form by itself, so that it streams and its length is known.
func (r rented) Put(ctx context.Context, path string, content io.Reader, size int64) error {
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	if _, err := form.CreateFormFile("file", "file"); err != nil {
		return err
	}
	head := frame.Len()
	if err := form.Close(); err != nil {
		return err
	}
	body := io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), io.LimitReader(content, size), bytes.NewReader(frame.Bytes()[head:]))
	resp, err := r.daemon.send(ctx, http.MethodPost, r.upload+"?path="+url.QueryEscape(path), form.FormDataContentType(), body, int64(frame.Len())+size)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func (r rented) Get(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	resp, err := r.daemon.send(ctx, http.MethodGet, r.download+"?path="+url.QueryEscape(path), "", nil, 0)
	if err != nil {
		return nil, 0, err
	}
	return resp.Body, resp.ContentLength, nil
}
