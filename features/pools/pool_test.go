package pools_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"remora/approvals/profile"
	"remora/features/pools"
	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/runtime/engine"
	"remora/store"
	"remora/test/kit/rig"
	"remora/tools"
	"remora/tools/vfs"
)

func TestProfilesShareABoardAndAFolderByRole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		data, all := t.TempDir(), []string{"@pool", "@vfs"}
		var set *pools.Set
		r := rig.New(t, func(c *engine.Engine) {
			c.Profiles.Defined = map[string]profile.Profile{
				"boss": {Tools: all}, "a": {Tools: all}, "b": {Tools: all}, "eye": {Tools: all, FS: workspace.Rules{Deny: []string{"*.key"}}},
			}
			settings := pools.Settings{Pools: map[string]pools.Pool{"team": {
				Chats: []string{"test:boss", "test:a", "test:b", "test:eye", "test:default"}, Leads: []string{"boss"}, Members: []string{"a", "b"}, Observers: []string{"eye"},
			}}}
			var err error
			set, err = pools.New(settings, c.Store, c.Profiles, data, 0)
			if err != nil {
				t.Fatal(err)
			}
			c.Add(set.Feature())
			c.AddTools(vfs.New(set))
		})
		for _, step := range []struct{ chat, profile, tool, args, want, not string }{
			{"a", "a", "pool_info", `{}`, `"you_may_write":["/pools/team/shared","/pools/team/a"]`, ""},
			{"a", "a", "pool_post", `{"message":"for all"}`, "Posted #1", ""},
			{"a", "a", "pool_post", `{"message":"for b","to":"b"}`, "Posted #2", ""},
			{"a", "a", "pool_post", `{"message":"x","to":"c"}`, "a, b, boss, eye", ""},
			{"eye", "eye", "pool_post", `{"message":"x"}`, "cannot post", ""},
			{"eye", "eye", "pool_inbox", `{}`, `a to all: "for all"`, "for b"},
			{"b", "b", "pool_inbox", `{}`, "for b", ""},
			{"b", "b", "pool_inbox", `{}`, "No new messages", ""},
			{"b", "b", "pool_inbox", `{"after":0}`, "for all", ""},
			{"boss", "boss", "pool_inbox", `{}`, "for b", ""},
			{"default", "default", "pool_inbox", `{}`, "in no pool", ""},
			{"unlisted", "boss", "pool_inbox", `{}`, "in no pool", ""},
			{"unlisted", "boss", "vfs_execute", `{"command":"ls /pools/team"}`, "in no pool", ""},
			{"a", "a", "vfs_execute", `{"command":"echo mine > /pools/team/a/n; echo hush > /pools/team/shared/x.key"}`, "(no output)", ""},
			{"b", "b", "vfs_execute", `{"command":"cat /pools/team/a/n; echo x >> /pools/team/a/n"}`, "mine\n\necho: This chat's profile does not allow changing", ""},
			{"b", "b", "vfs_execute", `{"command":"touch /pools/team/a/b/n"}`, "does not allow changing", ""},
			{"eye", "eye", "vfs_execute", `{"command":"grep -r . /pools/team; touch /pools/team/shared/y"}`, "does not allow changing", "hush"},
			{"boss", "boss", "vfs_execute", `{"command":"echo ok >> /pools/team/a/n; cat /pools/team/a/n"}`, "mine\nok", ""},
		} {
			r.Restart()
			at := chat.Address{Platform: "test", Chat: step.chat}
			r.Receive(chat.Incoming{At: at, Text: "/profile " + step.profile})
			synctest.Wait()
			r.Model.Script(rig.Calls(rig.Call(step.tool, step.args)))
			r.Receive(chat.Incoming{At: at, Text: "go"})
			synctest.Wait()
			requests := r.Model.Requests()
			if got := rig.Last(requests[len(requests)-1]); !strings.Contains(got, step.want) || step.not != "" && strings.Contains(got, step.not) {
				t.Errorf("%+v: got %q", step, got)
			}
		}

		env := tools.Env{Chat: chat.Address{Platform: "test", Chat: "eye"}.InitialID(), Workspace: r.Workspace()}
		env.Profile.Name, env.Run.Terms = "boss", store.Terms{Profile: "boss", Within: []string{"default"}}
		if seat, err := set.Find(&env, ""); err == nil {
			t.Errorf("a lead that an outsider started is %v", seat.Role)
		}
		env.Settings.Profile, env.Run.Terms.Within = "eye", []string{"eye"}
		if seat, err := set.Find(&env, ""); err != nil || seat.Role != pools.Observer {
			t.Errorf("a lead that an observer started is %v, %v", seat.Role, err)
		}
	})
}
