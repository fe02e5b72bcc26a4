package download

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzAnOddMessageLosesNoPost(f *testing.F) {
	for _, message := range []string{`[2,{"likes":"many"}]`, `[-1,{"error":"HttpError","message":"429"}]`, `[3,"https://example.org/a.jpg",{}]`, `[]`, `null`, `[2,null]`} {
		f.Add(message)
	}
	f.Fuzz(func(t *testing.T, message string) {
		if !json.Valid([]byte(message)) || !strings.HasPrefix(message, "[") || strings.Count(message, "[")+strings.Count(message, "{") > 1000 {
			_, _ = readPosts([]byte(message))
			return
		}
		posts, err := readPosts([]byte(`[[2,{"description":"first"}],` + message + `,[2,{"description":"last"}]]`))
		if err != nil || len(posts) < 2 || posts[0].Title != "first" || posts[len(posts)-1].Title != "last" {
			t.Errorf("got %v, %v", posts, err)
		}
	})
}
