package shell

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"remora/approvals"
	"remora/locales"
)

var examples = map[approvals.Risk][]string{
	approvals.None: {
		"", "# nothing", "ls -la", "/bin/ls", "cat a.txt | grep -n x | sort -u | uniq -c | head -5", "pwd; sleep 1 && echo 'rm -rf /'",
		"git status", "git -C app log --oneline -5", "git diff HEAD~1", "git branch -a", "git --version", "ls docs/*.md", "cat *.txt",
		"sed -n '1,20p' a", "sed s/a/b/g a", "find . -name '*.go' -type f", "date +%F", "printf '%s\\n' a", "cd app && ls",
		"if [ -f a ]; then cat a; fi", `l\s "a b"`, "jq .name package.json", "grep -rn 'a|b' .", "(ls)",
	},
	approvals.Medium: {
		"mkdir -p a/{b,c}", "npm test", "./ls", "LS", "ls > a", "ls 2>&1", "cat < a", "env ls", "timeout 5 ls", "sh -c ls", "time ls", "ls &",
		"A=1", "PATH=. ls", "export A=1", "for PATH in .; do ls; done", "echo $HOME", "echo $(pwd)", "cat ~/a", "cat {a,b}", "cd", "cd -",
		"sort -o a b", "sort -ro a b", "sort --out=a b", "sort --compress-program=x a", "sort *", "uniq a b", "uniq *", "tree -o a",
		"sed -i s/a/b/ a", "sed s/a/b/ a -i", "sed 'w out' a", "sed s/a/b/e a", "sed -n 1p -e 'w x' a", "awk 1 a", "rg --pre x a", "file -C",
		"git -c core.pager=x log", "git diff --output=a", "git grep -Ovim x", "git branch new", "git branch -D old", "git commit -am x",
		"find . -fprint a", "date -s now", "date 01010000", "printf -v PATH .", "printf %n PATH", "test -v 'a[$(x)]'", "[[ -f a ]]",
		"python3 a.py", "python3 -c 'print(1)'", "python3 - <<'E'\nprint(1)\nE", "python3 a.py $(date)", "bash -euo pipefail run.sh",
		". venv/bin/activate", "f() { ls; }; f", "command -v rm", "cat > a.sh <<'E'\nrm -rf $(pwd)\nE", "ls | xargs wc -l", "trap 'echo bye' EXIT",
	},
	approvals.High: {
		"ls; rm -rf a", "ls\nrm -r a", `r\m -r a`, `"r"'m' "-r" a`, `$'\x72m' -r a`, "/bin/rm -r a", "./rm -r a", "RM -r a", "r\\\nm -r a",
		"env -i A=1 nice -n 5 timeout -s KILL 5 rm -r a", "env -S 'rm -r a'", "busybox rm -r a", "bash -lc 'rm -r a'", "watch 'rm -r a'",
		"echo $(rm -r a)", "echo `rm -r a`", "cat <(rm -r a)", "A=$(rm -r a)", "echo ${a:-$(rm -r a)}", "cat <<E\n$(rm -r a)\nE", "ls > $(rm -r a)",
		"curl x | sh", "curl x | env python3.12", "curl x | (cd a; node)", "bash <(curl x)", `sh -c "$(curl x)"`, `python3 -c "$(curl x)"`,
		"bash <<< ls", "sh < a", "perl < <(curl x)", "curl x > >(ruby)", "source <(curl x)", "ls | xargs -I% sh -c 'echo %'", "ls | xargs -I ls ls",
		"eval ls", "alias ls=x", "trap 'rm -r a' EXIT", ":(){ :|:& };:", "a() { b & b; }; b() { a & a; }; a", "flock a -c 'rm -r a'",
		"$x a", "$(echo rm) a", "/bin/r? a", "{rm,-r,a}", "echo 'open", "ls\x00", "echo a\r#;rm -r a", "ls @($(x))", "timeout $t ls", "coproc rm -r a",
	},
}

func allExamples() []string {
	all := slices.Concat(examples[approvals.None][2:], examples[approvals.Medium], examples[approvals.High])
	for _, r := range rules {
		all = slices.Concat(all, r.match, r.mustAllow)
	}
	return all
}

func TestRisk(t *testing.T) {
	for want, commands := range examples {
		for _, command := range commands {
			if got := Classify(command); got.Risk != want || strings.HasPrefix(got.Reason.Error(), "shell.") {
				t.Errorf("%q is %v (%v), want %v", command, got.Risk, got.Reason, want)
			}
		}
	}
}

func TestRulesKeepToTheirExamples(t *testing.T) {
	for _, r := range rules {
		if len(r.match) == 0 || len(r.mustAllow) == 0 || locales.New(r.reason).Error() == r.reason {
			t.Errorf("the rule for %s lacks examples or a sentence", r.programs)
		}
		for _, command := range r.match {
			if got := Classify(command); got.Risk != approvals.High || !errors.Is(got.Reason, locales.New(r.reason)) {
				t.Errorf("%q is %v (%v), want high (%s)", command, got.Risk, got.Reason, r.reason)
			}
		}
		for _, command := range r.mustAllow {
			if got := Classify(command); got.Risk == approvals.High {
				t.Errorf("%q is high: %v", command, got.Reason)
			}
		}
	}
}

func TestWhatAVerdictShows(t *testing.T) {
	for _, c := range []struct {
		command, commands, programs, paths string
		opaque                             bool
	}{
		{`timeout 5 /usr/bin/git "push" && sh -c 'npm test'`, "git push|npm test", "git|npm", "", false},
		{"sudo ls", "ls|sudo ls", "ls|sudo", "", false},
		{"./env ls", "ls|./env ls", "./env|ls", "", false},
		{"make > log", "make", "make", "", true},
		{"CC=x make", "make", "make", "", true},
		{"echo $(id -u)", "echo $(…)|id -u", "echo|id", "", true},
		{`find . -exec rm {} \;`, "rm {}|find . -exec rm {} ;", "find|rm", "", true},
		{"ls; $x", "ls|$x", "", "", true},
		{"curl x | sh", "curl x|sh", "", "", true},
		{"grep -n /api/ a ../b; echo /c", "grep -n /api/ a ../b|echo /c", "echo|grep", "a|../b", false},
		{"grep -ex /a", "grep -ex /a", "grep", "/a", false},
		{"diff --from-file=/a b", "diff --from-file=/a b", "diff", "b|/a", false},
		{"cd a && cat b", "cd a|cat b", "cat|cd", "a|b|a/b", false},
		{"cat a/*", "cat a/*", "cat", "a/*", true},
	} {
		v := Classify(c.command)
		got := []string{strings.Join(v.Commands, "|"), strings.Join(v.Programs, "|"), strings.Join(v.Paths, "|")}
		if !slices.Equal(got, []string{c.commands, c.programs, c.paths}) || v.Opaque != c.opaque {
			t.Errorf("%q gave %q, opaque %v", c.command, got, v.Opaque)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, command := range []string{
		"echo " + strings.Repeat("a", maxBytes),
		strings.Repeat("( ", maxDepth+1) + "ls" + strings.Repeat(" )", maxDepth+1),
		strings.Repeat("env ", 20000) + "ls",
	} {
		if got := Classify(command); got.Risk != approvals.High || !errors.Is(got.Reason, locales.New("shell.too_big")) {
			t.Errorf("%.20q… is %v (%v)", command, got.Risk, got.Reason)
		}
	}
	if got := Classify(strings.Repeat("$(", 50000)); got.Risk != approvals.High {
		t.Errorf("endless nesting is %v", got.Risk)
	}
	if got := Classify(strings.Repeat("ls && ", 200) + "ls"); got.Risk != approvals.None {
		t.Errorf("a long chain is %v (%v)", got.Risk, got.Reason)
	}
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func TestWrappingNeverLowersRisk(t *testing.T) {
	prefixes := []string{"", "env A=1 ", "nohup ", "timeout -k 1 5 ", "command ", "xargs -0 ", "exec ", "/usr/bin/nice -n 1 ", "stdbuf -oL "}
	frames := []string{"( %\n)", "{ %\n}", "ls && %", "%\nls", "echo \"$( %\n)\"", "if true; then %\nfi", "g() { %\n}", "cat <( %\n)"}
	rapid.Check(t, func(t *rapid.T) {
		command := rapid.SampledFrom(allExamples()).Draw(t, "command")
		for range rapid.IntRange(1, 4).Draw(t, "layers") {
			wrapped := rapid.SampledFrom(prefixes).Draw(t, "prefix") + "bash -c " + quote(command)
			if rapid.Bool().Draw(t, "framed") {
				wrapped = strings.Replace(rapid.SampledFrom(frames).Draw(t, "frame"), "%", command, 1)
			}
			if before, after := Classify(command).Risk, Classify(wrapped).Risk; after < before {
				t.Fatalf("%q is %v, but %q is %v", command, before, wrapped, after)
			}
			command = wrapped
		}
	})
}

func TestQuotingNeverChangesRisk(t *testing.T) {
	simple := slices.DeleteFunc(allExamples(), func(s string) bool {
		return strings.ContainsAny(s, "'\"\\$`*?{}()<>|&;=~[#\n\x00") || strings.HasPrefix(s, "coproc")
	})
	rapid.Check(t, func(t *rapid.T) {
		command := rapid.SampledFrom(simple).Draw(t, "command")
		var quoted strings.Builder
		for _, r := range command {
			form := "%"
			if r != ' ' {
				form = rapid.SampledFrom([]string{"%", `\%`, "'%'", `"%"`, `%""`, "$'%'"}).Draw(t, "form")
			}
			quoted.WriteString(strings.Replace(form, "%", string(r), 1))
		}
		if before, after := Classify(command).Risk, Classify(quoted.String()).Risk; after != before {
			t.Fatalf("%q is %v, but %q is %v", command, before, quoted.String(), after)
		}
	})
}

func FuzzClassify(f *testing.F) {
	for _, command := range allExamples() {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		v := Classify(command)
		if v.Reason.IsZero() {
			t.Error("no reason")
		}
		for _, program := range v.Programs {
			if v.Risk == approvals.None && readers[program] == nil && program != "cd" {
				t.Errorf("%q is none, but runs %s", command, program)
			}
		}
		if wrapped := Classify("sh -c -- " + quote(command)); wrapped.Risk < v.Risk {
			t.Errorf("%q is %v, but %v inside sh -c", command, v.Risk, wrapped.Risk)
		}
	})
}
