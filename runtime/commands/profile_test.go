package commands_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/test/kit/rig"
	"remora/tools/core"
	_ "remora/tools/fs"
)

func withProfiles(defined map[string]profile.Profile) func(*engine.Engine) {
	return func(c *engine.Engine) {
		c.Profiles.Defined = defined
		c.AddTools(core.New(c.Children, 3))
	}
}

// attempt has the model make one call, and returns its result with the request that it was made under.
func attempt(r *rig.Rig, tool, args string) (string, model.Request) {
	r.Model.Script(rig.Calls(rig.Call(tool, args)))
	r.Say("go")
	synctest.Wait()
	requests := r.Model.Requests()
	last := requests[len(requests)-1]
	return rig.Last(last), last
}

func offers(req model.Request, name string) bool {
	return slices.ContainsFunc(req.Tools, func(tool model.Tool) bool { return tool.Name == name })
}

func TestAnOwnerGivesAChatAProfile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t, withProfiles(map[string]profile.Profile{"reader": {
			Description: "Only reads", Instructions: "Answer in verse.", Model: "test/poet", Mode: "ask",
			Tools: []string{"read_file", "task"}, FS: workspace.Rules{Deny: []string{"*.key"}},
		}}))
		r.Write("a.key", "hush")
		r.Receive(chat.Incoming{From: rig.Member, Text: "/profile reader"})
		r.Await("owner")
		r.Say("/profile writer")
		r.Await("There is no profile")
		r.Say("/profile")
		r.Tap(r.Await("Only reads"), "reader")
		r.Await("in **ask** mode")
		r.Say("/mode yolo")
		r.Await("nothing looser than **ask**")

		result, req := attempt(r, "write_file", `{"path":"b","content":""}`)
		if offers(req, "write_file") || !offers(req, "read_file") || req.Model != "test/poet" || !strings.Contains(req.System, "Answer in verse.") || !strings.Contains(result, "write_file") {
			t.Errorf("got %q under %+v", result, req)
		}
		if result, _ := attempt(r, "read_file", `{"path":"a.key"}`); !strings.Contains(result, "does not allow reading") {
			t.Errorf("read %q", result)
		}

		r.Model.Script(rig.Calls(rig.Call("task", `{"description":"d","prompt":"p"}`)), rig.Calls(rig.Call("read_file", `{"path":"a.key"}`), rig.Call("list_files", `{}`)))
		r.Say("by a sub-agent")
		r.Tap(r.AwaitButton("Approve"), "Approve")
		synctest.Wait()
		requests := r.Model.Requests()
		if results := rig.Last(requests[len(requests)-2]); !strings.Contains(results, "does not allow reading") || !strings.Contains(results, "no tool") {
			t.Errorf("the sub-agent got %q", results)
		}

		r.Say("/profile default")
		r.Await("in **auto** mode")
		if result, _ := attempt(r, "read_file", `{"path":"a.key"}`); !strings.Contains(result, "hush") {
			t.Errorf("back on the default, read %q", result)
		}
	})
}

func TestEditsToAProfileNarrowAtOnceAndWidenWithANewConversation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		defined := map[string]profile.Profile{"p": {Tools: []string{"read_file", "list_files"}}}
		r := rig.New(t, withProfiles(defined))
		offered := func() (names []string) {
			_, req := attempt(r, "think", `{}`)
			for _, tool := range req.Tools {
				names = append(names, tool.Name)
			}
			return names
		}
		expect := func(want ...string) {
			t.Helper()
			if got := offered(); !slices.Equal(got, want) {
				t.Errorf("offered %q, want %q", got, want)
			}
		}
		r.Say("/profile p")
		r.Await("is now")
		expect("list_files", "read_file")
		r.Stop()
		defined["p"] = profile.Profile{Tools: []string{"read_file", "write_file"}}
		r.Start()
		expect("read_file")
		r.Say("/new")
		synctest.Wait()
		expect("read_file", "write_file")
		r.Stop()
		delete(defined, "p")
		r.Start()
		expect()
		r.Say("/profile")
		r.Await("no longer exists")
	})
}
