package tools

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

type mendInput struct {
	Path     string   `json:"path"`
	MaxLines int      `json:"max_lines,omitempty" default:"5" min:"1"`
	Start    string   `json:"start,omitempty"`
	All      bool     `json:"all,omitempty"`
	Order    string   `json:"order,omitempty" enum:"by_name,age"`
	Tags     []string `json:"tags,omitempty" min:"1"`
	Size     *struct {
		Width int `json:"width"`
	} `json:"size,omitempty"`
	Steps []struct {
		Scale float64 `json:"scale"`
	} `json:"steps,omitempty"`
}

func decodeMended(t *testing.T, args string) (in mendInput, err error) {
	t.Helper()
	schema, _ := schemaOf[mendInput]()
	v, err := newValidator(schema)
	if err != nil {
		t.Fatal(err)
	}
	err = v.decode(args, &in)
	return in, err
}

func TestSlightlyWrongCallsAreMended(t *testing.T) {
	for args, meant := range map[string]string{
		`{"path":"a","max_lines":" 7","all":"True"}`:              `{"path":"a","max_lines":7,"all":true}`,
		`{"path":2024,"start":1.50}`:                              `{"path":"2024","start":"1.50"}`,
		`{"path":"a","max_lines":null,"tags":null,"order":""}`:    `{"path":"a"}`,
		`{"file_path":"a","maxLines":7,"order":"By Name"}`:        `{"path":"a","max_lines":7,"order":"by_name"}`,
		`{"path":"a","tags":"x","steps":"[{\"scale\":\"0.5\"}]"}`: `{"path":"a","tags":["x"],"steps":[{"scale":0.5}]}`,
		`{"path":"a","steps":{"scale":1e1}}`:                      `{"path":"a","steps":[{"scale":10}]}`,
		`{"path":"a","max_lines":0,"tags":[],"size":{}}`:          `{"path":"a"}`,
		`{"arguments":{"path":"a"}}`:                              `{"path":"a"}`,
		`{"input":"a"}`:                                           `{"path":"a"}`,
		`"{\"path\":\"a\"}"`:                                      `{"path":"a"}`,
		"```json\n{\"path\":\"a\",\"tags\":[\"x\",],}\n```":       `{"path":"a","tags":["x"]}`,
		`{path: 'it\'s "a", True,}', all: True, start: None}`:     `{"path":"it's \"a\", True,}","all":true}`,
		"{\"path\":\"one\n\ttwo\"}":                               `{"path":"one\n\ttwo"}`,
		`{"path":"\d+\.txt"}`:                                     `{"path":"\\d+\\.txt"}`,
		`{"path":"a"`:                                             `{"path":"a"}`,
		`{"path":"a"}}`:                                           `{"path":"a"}`,
	} {
		got, err := decodeMended(t, args)
		if want, _ := decodeMended(t, meant); err != nil || !reflect.DeepEqual(got, want) || want.Path == "" {
			t.Errorf("%s: got %+v, %v; want %+v", args, got, err, want)
		}
	}
}

func TestDoubtfulCallsAreRefused(t *testing.T) {
	for _, args := range []string{
		`{"path":"a","file":"b"}`, `{"file":"a","filename":"b"}`, `{"path":null}`, `{"path":"a","max_lines":"1,000"}`, `{"path":"a","max_lines":"1.5"}`,
		`{"path":"a","max_lines":-1}`, `{"path":"a","max_lines":"010"}`, `{"path":"a","all":"maybe"}`, `{"path":"a","tags":"x,y"}`, `{"path":"a","tags":"[\"x\""}`,
		`{"path":"C:\new\docs"}`, `{"path":"say "hi" now"}`, `{"path":"a"}{"path":"b"}`, `{"path":a}`, `[]`, `"a"`, `null`, `}`, "``````",
	} {
		if got, err := decodeMended(t, args); err == nil || !strings.Contains(err.Error(), "Expected: {") {
			t.Errorf("%s was read as %+v, %v", args, got, err)
		}
	}
}

func TestNoCutLeavesAShortenedValue(t *testing.T) {
	const whole = `{"path":"old/it's \"x\"} 'y'","max_lines":120,"tags":["a","b"],"steps":[{"scale":1.25},{"scale":2}],"start":"0:10"}`
	var want map[string]any
	_ = json.Unmarshal([]byte(whole), &want)
	for cut := range len(whole) {
		value, _ := readLoosely(whole[:cut])
		raw, _ := json.Marshal(value)
		var got map[string]any
		_ = json.Unmarshal(raw, &got)
		for key := range got {
			if !reflect.DeepEqual(got[key], want[key]) {
				t.Errorf("%s gave %s = %v", whole[:cut], key, got[key])
			}
		}
	}
}
