package vfs

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func FuzzParse(f *testing.F) {
	for _, script := range []string{
		`cat a.txt 'd/b c.txt' | head -n 2 > x`, `echo "a  b" '*' -x >> x; ls d/*.txt && rm -rf d\ e`, `find d -name '*.csv' -type f`, `cp a{1,2} -- -b`, `cat $(ls) ~/x`,
	} {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		// In quotes, any text is one argument.
		if utf8.ValidString(script) && !strings.ContainsAny(script, "\x00\r") {
			if steps, err := parse("echo " + quote(script)); err != nil || len(steps) != 1 || !slices.Equal(steps[0].args, []word{{text: script}}) {
				t.Errorf("echo %s is %+v, %v", quote(script), steps, err)
			}
		}
		steps, err := parse(script)
		if err != nil {
			return
		}
		if len(steps) == 0 || steps[len(steps)-1].piped {
			t.Fatalf("%q is %+v", script, steps)
		}
		for _, s := range steps {
			c, known := commands[s.name]
			if o, err := c.readOptions(s.args); !known || err == nil && (len(o.rest) < c.least || strings.Trim(o.letters, c.letters) != "") {
				t.Errorf("%q runs %s with %+v", script, s.name, o)
			}
			// Nothing is expanded, so that the card shows what is touched.
			for _, w := range append(s.args, word{text: s.into}) {
				if !strings.ContainsAny(script, "'\"\\\x00\r") && !strings.Contains(script, w.text) || len(w.text) > len(script) {
					t.Errorf("%q has the word %.100q", script, w.text)
				}
			}
		}
	})
}
