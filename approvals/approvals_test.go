package approvals

import (
	"testing"

	"remora/internal/chat"
)

func TestModesByRisk(t *testing.T) {
	for mode, want := range map[Mode][4]Outcome{
		Plan: {Run, Refuse, Refuse, Refuse},
		Ask:  {Run, AskStarter, AskStarter, AskStarter},
		Auto: {Run, Run, Run, AskStarter},
		Yolo: {Run, Run, Run, Run},
	} {
		for risk, want := range want {
			if got, _ := (Policy{Mode: mode, Role: chat.Owner}).Decide(Call{Risk: Risk(risk)}); got != want {
				t.Errorf("%s, %s: got %d, want %d", mode, Risk(risk), got, want)
			}
		}
	}
}

func TestPrecedence(t *testing.T) {
	shell := func(risk Risk, commands ...string) Call {
		return Call{Names: []string{"run_shell", "bash", "@exec"}, Risk: risk, Subjects: commands, Needs: []string{"git", "make"}}
	}
	always, opaque := shell(High, "git push"), shell(Medium, "git log")
	always.AlwaysAsks, opaque.Opaque = true, true
	rules := Rules{
		Allow: []Rule{{Tool: "run_*", Match: "git *"}, {Tool: "bash", Match: "make"}},
		Deny:  []Rule{{Tool: "@exec", Match: "git push --force*"}, {Tool: "bash", Match: "cat secret"}},
	}
	both := []string{"make", "git"}
	for name, c := range map[string]struct {
		policy Policy
		call   Call
		want   Outcome
	}{
		"allow beats the mode":             {Policy{Ask, chat.Owner, nil, rules}, shell(High, "git push", "make"), Run},
		"allow must cover every command":   {Policy{Ask, chat.Owner, nil, rules}, shell(High, "git log", "rm -r x"), AskStarter},
		"allow skips what it cannot see":   {Policy{Ask, chat.Owner, nil, rules}, opaque, AskStarter},
		"deny beats allow, grant and yolo": {Policy{Yolo, chat.Owner, both, rules}, shell(High, "make", "git push --force x"), Refuse},
		"deny holds at no risk":            {Policy{Auto, chat.Owner, nil, rules}, shell(None, "cat secret"), Refuse},
		"nothing overrides plan":           {Policy{Plan, chat.Owner, both, rules}, shell(Low, "git add"), Refuse},
		"nothing overrides always asks":    {Policy{Yolo, chat.Owner, both, rules}, always, AskStarter},
		"a whole grant runs":               {Policy{Ask, chat.Owner, both, Rules{}}, shell(Medium), Run},
		"half a grant asks":                {Policy{Ask, chat.Owner, both[:1], Rules{}}, shell(Medium), AskStarter},
		"a member approves up to medium":   {Policy{Ask, chat.Member, nil, Rules{}}, shell(Medium), AskStarter},
		"a member's high asks in yolo":     {Policy{Yolo, chat.Member, nil, rules}, shell(High, "git push"), AskOwner},
		"a stranger runs nothing":          {Policy{Yolo, chat.Stranger, nil, Rules{}}, shell(None), Refuse},
	} {
		if got, reason := c.policy.Decide(c.call); got != c.want || reason.IsZero() == (got == Refuse) {
			t.Errorf("%s: got %d (%v), want %d", name, got, reason, c.want)
		}
	}
}

func TestAtMost(t *testing.T) {
	if Yolo.AtMost(Ask) != Ask || Plan.AtMost(Auto) != Plan || Auto.AtMost("") != Auto {
		t.Error("AtMost did not choose the stricter mode")
	}
}
