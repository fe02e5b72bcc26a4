//go:build linux

package soak

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"

	"remora/test/kit/modeltest"
)

type kind string

const (
	talk     kind = "talk"
	approval kind = "approval"
	encode   kind = "encode"
	reminder kind = "reminder"
	// One person's commands fill the disk and empty it again.
	fill  kind = "fill"
	empty kind = "empty"
)

// lastMark ends an answer, and so tells it from a preview.
const lastMark = "∎"

var (
	kinds = []kind{talk, approval, encode, reminder}
	// Each request has a name of its own, such as encode7x12, which all its traces carry.
	jobName = regexp.MustCompile(`(talk|approval|encode|reminder|fill|empty)\d+x\d+`)
	words   = regexp.MustCompile(`[A-Za-z]+`)
	// answerShape is the model's last word on a job. The number tells a second answer from a second copy.
	answerShape = regexp.MustCompile(`(?s)^(done|failed|unknown|cramped) (\w+) answer\d+ (.*)` + lastMark + `$`)
)

// newScript returns a model that makes one call for a job, and says whether its result was a success.
func newScript() modeltest.Script {
	var answers atomic.Int64
	return func(req modeltest.Request) modeltest.Reply {
		named := jobName.FindAllStringSubmatch(req.Asked(), -1)
		if len(req.Tools) == 0 || named == nil {
			return modeltest.Say("A summary.")
		}
		name, call, success := named[len(named)-1][0], modeltest.Reply{}, ""
		switch kind(named[len(named)-1][1]) {
		case approval:
			// The rm makes it ask, and the sleep stays behind if its sandbox does.
			command := fmt.Sprintf("sleep 600 >/dev/null 2>&1 & echo %s >> tally && rm -rf nothing && sleep 0.1 && echo tal''lied", name)
			call, success = modeltest.Call("run_shell", fmt.Sprintf(`{"command":%q}`, command)), "tallied"
		case encode:
			call = modeltest.Call("media_edit", fmt.Sprintf(`{"input":"attachments/%s.mp4","operation":"trim","start":"0.3","end":"1"}`, name))
			success = "Made "
		case fill:
			call, success = modeltest.Call("run_shell", fmt.Sprintf(`{"command":"head -c 1000000000 /dev/zero > heap # %s"}`, name)), "disk is full|No space left"
		case empty:
			call, success = modeltest.Call("run_shell", fmt.Sprintf(`{"command":"rm -f heap && echo emp''tied # %s"}`, name)), "emptied"
		case reminder:
			call, success = modeltest.Call("schedule_create", fmt.Sprintf(`{"text":%q,"in":"2s"}`, name)), "Scheduled:"
		}
		if success != "" && req.Step() == 0 {
			return call
		}
		outcome, why := "done", ""
		if result := req.Last(); success != "" && strings.Contains(result, "Interrupted by a restart") {
			outcome = "unknown"
		} else if success == "tallied" && strings.Contains(result, "Exit status") && strings.Contains(result, "No space left") {
			// The disk filled while the command ran. Half of its effect may have happened, so the bot may not repeat it.
			outcome = "cramped"
		} else if !regexp.MustCompile(success).MatchString(result) || strings.Contains(result, "was not sent") {
			outcome, why = "failed", strings.Join(words.FindAllString(result, 40), " ")
		}
		return modeltest.Say(fmt.Sprintf("%s %s answer%d %s%s", outcome, name, answers.Add(1), why, lastMark))
	}
}
