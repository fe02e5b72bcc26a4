package sqltext

import (
	"slices"
	"strings"
	"testing"
)

func FuzzOnlyCodeDecides(f *testing.F) {
	for _, text := range slices.Concat(reads, others) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > longest/4 {
			return
		}
		for _, dialect := range all {
			read := func(text string) bool { return Check(text, dialect).IsZero() }
			if read(text) != read("/* delete */ -- drop\n"+text) {
				t.Errorf("%s: a comment changes the verdict on %q", dialect, text)
			}
			quoted := "select '" + strings.ReplaceAll(text, "'", "''") + "'"
			if !strings.Contains(text, `\`) && !read(quoted) {
				t.Errorf("%s: %q is not a read", dialect, quoted)
			}
			for _, write := range []string{quoted + " into u", "with d as (delete from t returning *) " + text} {
				if read(write) {
					t.Errorf("%s: %q is a read", dialect, write)
				}
			}
		}
	})
}
