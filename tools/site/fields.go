package site

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// fields is an object as a model wrote it. Reading a field removes it, so what is left was not understood.
// The methods take the names that a field may go by, with spaces between.
type fields map[string]json.RawMessage

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

func normalizeKey(key string) string { return keySeparators.Replace(strings.ToLower(key)) }

// object reads an object. Any other value becomes its one field, named bare.
func object(raw json.RawMessage, bare string) fields {
	var given fields
	if json.Unmarshal(unquoted(raw), &given) != nil {
		given = fields{bare: raw}
	}
	f := fields{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if value := bytes.TrimSpace(given[key]); !slices.Contains([]string{"", "null", `""`, "[]", "{}"}, string(value)) {
			f[normalizeKey(key)] = value
		}
	}
	return f
}

// unquoted opens a list or an object that was sent as a string.
func unquoted(raw json.RawMessage) json.RawMessage {
	var text string
	if json.Unmarshal(raw, &text) == nil && strings.IndexAny(text, "[{") == 0 && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return raw
}

func (f fields) has(names string) bool {
	return slices.ContainsFunc(strings.Fields(names), func(name string) bool { return f[name] != nil })
}

// take removes and returns the first of the named fields that fits.
func (f fields) take(names string, fits func(json.RawMessage) bool) json.RawMessage {
	for name := range strings.FieldsSeq(names) {
		if raw := f[name]; raw != nil && (fits == nil || fits(raw)) {
			delete(f, name)
			return raw
		}
	}
	return nil
}

func (f fields) text(names string) string {
	return textOf(f.take(names, func(raw json.RawMessage) bool { return textOf(raw) != "" }))
}

func (f fields) list(names string) []json.RawMessage { return listOf(f.take(names, nil)) }

func (f fields) flag(names string, otherwise bool) bool {
	switch strings.ToLower(string(bytes.Trim(f.take(names, nil), `"`))) {
	case "":
		return otherwise
	case "false", "no", "0":
		return false
	}
	return true
}

// textOf reads a string, a number, or a list of them as lines.
func textOf(raw json.RawMessage) string {
	var text string
	var number json.Number
	var lines []json.RawMessage
	switch {
	case json.Unmarshal(raw, &text) == nil:
		return strings.TrimSpace(text)
	case json.Unmarshal(raw, &number) == nil:
		return number.String()
	case json.Unmarshal(raw, &lines) == nil:
		return strings.TrimSpace(strings.Join(texts(lines), "\n"))
	}
	return ""
}

func texts(list []json.RawMessage) (out []string) {
	for _, raw := range list {
		out = append(out, textOf(raw))
	}
	return out
}

// listOf takes a lone value as a list of one.
func listOf(raw json.RawMessage) (list []json.RawMessage) {
	if raw != nil && json.Unmarshal(unquoted(raw), &list) != nil {
		return []json.RawMessage{raw}
	}
	return list
}

// slug keeps only letters and digits, so it is safe as a file name and an id.
func slug(text string) string {
	text = strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(text))
	parts := strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.Nd, unicode.Mc, unicode.Mn) })
	runes := []rune(strings.Join(parts, "-"))
	return strings.Trim(string(runes[:min(len(runes), 48)]), "-")
}
