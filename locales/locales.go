// Package locales holds every sentence that the bot itself says. Each language
// is a folder of TOML files, one a feature or part, whose sentences are Markdown.
package locales

import (
	"embed"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
)

// English is the language of last resort, and the one that models are told things in.
const English = "en"

//go:embed */*.toml
var files embed.FS

// Text is a sentence whose language is chosen later. As an error it reads in
// English, so one value can tell both the model and the person what went wrong.
type Text struct {
	id    string
	args  map[string]arg
	count *int
}

// arg is one of a literal string, inline code, ready Markdown or another sentence.
type arg struct {
	plain, markdown string
	text            *Text
	// figure means that its digits follow the language.
	figure bool
}

// New returns the sentence with the given key.
func New(id string) Text { return Text{id: id} }

func (t Text) with(name string, value arg) Text {
	args := map[string]arg{}
	maps.Copy(args, t.args)
	args[name] = value
	t.args = args
	return t
}

// With fills {{.name}} with text that stays text, whatever it holds.
func (t Text) With(name, value string) Text {
	return t.with(name, arg{plain: value, markdown: chat.Escape(value)})
}

// Code fills {{.name}} with inline code, as for a file name.
func (t Text) Code(name, value string) Text {
	return t.with(name, arg{plain: value, markdown: chat.Code(value)})
}

// File fills {{.name}} with a file's path for a model, and with only its name for a person, who never chose the folder.
func (t Text) File(name, path string) Text {
	return t.with(name, arg{plain: path, markdown: chat.Code(path[strings.LastIndexByte(path, '/')+1:])})
}

// Nest fills {{.name}} with another sentence, in the same language.
func (t Text) Nest(name string, value Text) Text { return t.with(name, arg{text: &value}) }

// Size fills {{.name}} with a number of bytes, in the language's digits and units. Latin ones would be scrambled in Persian.
func (t Text) Size(name string, bytes uint64) Text { return t.Nest(name, Size(bytes)) }

// Size names a number of bytes.
func Size(bytes uint64) Text {
	figure, unit, _ := strings.Cut(humanize.Bytes(bytes), " ")
	return New("size."+strings.ToLower(unit)).with("N", arg{plain: figure, markdown: chat.Escape(figure), figure: true})
}

// Count chooses the plural form and fills {{.Count}}.
func (t Text) Count(n int) Text {
	t.count = &n
	return t.With("Count", strconv.Itoa(n))
}

// Counted returns what Count was given, or zero.
func (t Text) Counted() int {
	if t.count == nil {
		return 0
	}
	return *t.count
}

// Revealed spells out the hidden characters in t's values. The sentences keep
// their own, which shape an emoji or order Persian text.
func (t Text) Revealed() Text {
	for name, value := range t.args {
		if value.text != nil {
			t = t.Nest(name, value.text.Revealed())
		} else if !value.figure {
			t = t.with(name, arg{plain: chat.Reveal(value.plain), markdown: chat.Reveal(value.markdown)})
		}
	}
	return t
}

// IsZero reports whether t is no sentence at all.
func (t Text) IsZero() bool { return t.id == "" }

// First returns the sentence of the first key that is defined, or none.
func First(ids ...string) Text {
	for _, id := range ids {
		if phrasebooks[English]().has(id) {
			return New(id)
		}
	}
	return Text{}
}

// Markdown renders t for a message.
func (t Text) Markdown(lang string) string { return t.render(lang, true) }

// Plain renders t for a button, a toast or a terminal.
func (t Text) Plain(lang string) string { return t.render(lang, false) }

func (t Text) Error() string { return t.Plain(English) }

// Is matches by key, so that errors.Is(err, locales.New(key)) works.
func (t Text) Is(target error) bool {
	other, ok := target.(Text)
	return ok && other.id == t.id
}

// Explain returns the sentence inside err, or err's own words.
func Explain(err error) Text {
	if text, ok := errors.AsType[Text](err); ok {
		return text
	}
	return New("common.verbatim").With("Text", err.Error())
}

func (t Text) render(lang string, markdown bool) string {
	if t.IsZero() {
		return ""
	}
	data := make(map[string]string, len(t.args))
	for name, value := range t.args {
		switch {
		case value.text != nil:
			data[name] = value.text.render(lang, markdown)
		case markdown:
			data[name] = value.markdown
		default:
			data[name] = value.plain
		}
		if value.figure {
			data[name] = Digits(Match(lang), data[name])
		}
	}
	for _, lang := range []string{Match(lang), English} {
		if out := phrasebooks[lang]().say(t.id, data, t.count); out != "" {
			return out
		}
	}
	return t.id
}

// Languages lists the codes of the languages that the bot speaks.
func Languages() []string { return slices.Sorted(maps.Keys(phrasebooks)) }

var baseLanguage = regexp.MustCompile(`^[a-z]+`)

// Match returns the language to use for a hint such as "es-419".
func Match(hint string) string {
	if base := baseLanguage.FindString(strings.ToLower(hint)); phrasebooks[base] != nil {
		return base
	}
	return English
}

// Digits writes the digits in a text as a language does.
func Digits(lang, text string) string {
	if lang != "fa" {
		return text
	}
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return r - '0' + '۰'
		}
		return r
	}, text)
}

// Number is Digits for a whole number.
func Number(lang string, n int) string { return Digits(lang, strconv.Itoa(n)) }
