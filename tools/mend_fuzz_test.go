package tools

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzMending(f *testing.F) {
	for _, args := range []string{
		`{"path":"a","max_lines":" 7","all":"True","order":"By Name"}`, `{"arguments":{"file_path":2024,"tags":"x","size":{"width":12345678901234567}}}`,
		"```json\n{path: 'it\\'s', tags: ['x',], start: None}\n```", `{"path":"C:\new\docs","steps":"[{\"scale\":\"0.5\"}]"`, `{"path":"a\u00e9\"","steps":[{"scale":1e1}]}`,
	} {
		f.Add(args, uint8(12))
	}
	schema, _ := schemaOf[mendInput]()
	v, err := newValidator(schema)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, args string, length uint8) {
		// Valid JSON has one reading.
		if json.Valid([]byte(args)) && utf8.ValidString(args) {
			var want any
			in := json.NewDecoder(strings.NewReader(args))
			in.UseNumber()
			_ = in.Decode(&want)
			if got, ok := readLoosely(args); !ok || !reflect.DeepEqual(got, want) {
				t.Errorf("%s was read as %v, %v", args, got, ok)
			}
		}
		// What is accepted fits the schema as it stands.
		var in mendInput
		if v.decode(args, &in) == nil {
			clean, _ := json.Marshal(in)
			if _, err := v.check(clean); err != nil {
				t.Errorf("%s was accepted as %s: %v", args, clean, err)
			}
		}
		// As a value, any text is read whole or not at all, wherever the call breaks off.
		whole, _ := json.Marshal(map[string]string{"path": args})
		var cut mendInput
		if short := string(whole[:min(int(length), len(whole))]); v.decode(short, &cut) == nil && cut.Path != args && utf8.ValidString(args) {
			t.Errorf("%s gave the path %q", short, cut.Path)
		}
	})
}
