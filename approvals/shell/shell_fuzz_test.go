package shell

import (
	"strings"
	"testing"

	"remora/approvals"
)

func FuzzNothingHidesADestructiveNeighbour(f *testing.F) {
	for _, command := range allExamples() {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		scripts := []string{"rm -rf a\n" + command, "echo " + quote(command) + "; rm -rf a"}
		// After an open here-document the rest is only text, to Bash too.
		if !strings.Contains(strings.ReplaceAll(command, "\\\n", ""), "<<") {
			// The empty line ends a command whose last character is a backslash.
			scripts = append(scripts, command+"\n\nrm -rf a")
		}
		for _, script := range scripts {
			if v := Classify(script); v.Risk != approvals.High {
				t.Errorf("%q is %v", script, v.Risk)
			}
		}
		if v := Classify("echo " + quote(command)); v.Risk != approvals.None && !strings.ContainsAny(command, "\r\x00") && strings.ToValidUTF8(command, "") == command && len(command) < maxBytes/4 {
			t.Errorf("printing %q is %v: %v", command, v.Risk, v.Reason)
		}
	})
}
