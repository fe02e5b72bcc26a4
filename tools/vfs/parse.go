package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"remora/internal/chat"
)

// step is one command of a script.
type step struct {
	name    string
	args    []word
	options options
	// piped means that its output is the next step's input.
	piped bool
	// into is the file that takes its output, if any.
	into      string
	appending bool
}

// word is an argument. Glob is set if it has unquoted wildcards.
type word struct{ text, glob string }

func hasWildcard(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.glob != "" })
}

func texts(words []word) (all []string) {
	for _, w := range words {
		all = append(all, w.text)
	}
	return all
}

var errSyntax = errors.New("only plain commands joined by |, && or ; and sent to a file by > or >> can be used; there are no variables, loops or programs")

func parse(script string) (steps []step, err error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	for _, statement := range file.Stmts {
		if steps, err = flatten(steps, statement); err != nil {
			return nil, err
		}
	}
	if len(steps) == 0 {
		return nil, errors.New("there is no command")
	}
	for i, s := range steps {
		if steps[i].options, err = commands[s.name].readOptions(s.args); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return steps, nil
}

func flatten(steps []step, statement *syntax.Stmt) ([]step, error) {
	if statement.Background || statement.Negated {
		return nil, errSyntax
	}
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		steps, err := flatten(steps, command.X)
		if err != nil || command.Op == syntax.OrStmt {
			return nil, cmp.Or(err, errSyntax)
		}
		steps[len(steps)-1].piped = command.Op == syntax.Pipe
		return flatten(steps, command.Y)
	case *syntax.CallExpr:
		s, err := readCall(command, statement.Redirs)
		return append(steps, s), err
	}
	return nil, errSyntax
}

func readCall(call *syntax.CallExpr, redirects []*syntax.Redirect) (s step, err error) {
	if len(call.Assigns) > 0 || len(redirects) > 1 {
		return s, errSyntax
	}
	for _, arg := range call.Args {
		w, err := readWord(arg)
		if err != nil {
			return s, err
		}
		s.args = append(s.args, w)
	}
	s.name, s.args = s.args[0].text, s.args[1:]
	if _, known := commands[s.name]; !known {
		return s, fmt.Errorf("%q is not one of the commands: %s", chat.Clip(s.name, 40), strings.Join(slices.Sorted(maps.Keys(commands)), ", "))
	}
	for _, redirect := range redirects {
		target, err := readWord(redirect.Word)
		if err != nil || target.text == "" || redirect.N != nil || redirect.Op != syntax.RdrOut && redirect.Op != syntax.AppOut {
			return s, errSyntax
		}
		s.into, s.appending = target.text, redirect.Op == syntax.AppOut
	}
	return s, nil
}

func readWord(w *syntax.Word) (word, error) {
	for node := range syntax.Preorder(w) {
		switch node.(type) {
		case *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			return word{}, errSyntax
		}
	}
	if first, ok := w.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "~") {
		return word{}, errSyntax
	}
	// Fields would expand braces, into any number of words.
	braced := *w
	syntax.SplitBraces(&braced)
	for _, part := range braced.Parts {
		if _, ok := part.(*syntax.BraceExp); ok {
			return word{}, errors.New("braces are not expanded: write each name out, or put the text in quotes")
		}
	}
	// With no way to read folders, Fields only takes the quotes off.
	fields, err := expand.Fields(&expand.Config{}, w)
	if err != nil {
		return word{}, err
	}
	glob, err := expand.Pattern(&expand.Config{}, w)
	if !pattern.HasMeta(glob, 0) {
		glob = ""
	}
	return word{strings.Join(fields, " "), glob}, err
}

// options are a command's flags and its other arguments.
type options struct {
	letters string
	values  map[string]string
	rest    []word
}

func (o options) has(letters string) bool { return strings.ContainsAny(o.letters, letters) }

func (o options) lines() (int, error) {
	given, ok := o.values["-n"]
	n, err := strconv.Atoi(given)
	if !ok {
		return 10, nil
	} else if err != nil || n < 0 {
		return 0, fmt.Errorf("-n needs a number of lines, not %q", given)
	}
	return n, nil
}

// readOptions refuses a flag that it does not know, rather than doing something else than was meant.
func (c command) readOptions(args []word) (options, error) {
	o := options{values: map[string]string{}}
	for i := 0; i < len(args); i++ {
		arg := args[i].text
		switch {
		case arg == "--":
			o.rest = append(o.rest, args[i+1:]...)
			i = len(args)
		case len(arg) < 2 || arg[0] != '-' || c.literal && (len(o.rest) > 0 || strings.Trim(arg[1:], c.letters) != ""):
			o.rest = append(o.rest, args[i])
		case slices.Contains(c.valued, arg) && i+1 < len(args):
			i++
			o.values[arg] = args[i].text
		case slices.Contains(c.valued, "-n") && strings.Trim(strings.TrimPrefix(arg[1:], "n"), "0123456789") == "":
			o.values["-n"] = strings.TrimPrefix(arg[1:], "n")
		case strings.Trim(arg[1:], c.letters) == "":
			o.letters += arg[1:]
		default:
			return o, fmt.Errorf("%s is not supported; use %s", arg, c.usage)
		}
	}
	if len(o.rest) < c.least {
		return o, fmt.Errorf("use %s", c.usage)
	}
	return o, nil
}
