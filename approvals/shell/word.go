package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// word is an argument with its quoting removed. Parts that are only known at run time keep their source.
type word struct {
	text string
	// computed is set by a variable, a substitution, braces or a tilde.
	computed bool
	// substituted is set when the value is another command's output.
	substituted bool
	wildcard    bool
}

func (w word) plain() bool { return !w.computed && !w.wildcard }

// mayBeFlag reports whether expansion could turn w into an option, as a file named "-o" does to "*".
func (w word) mayBeFlag() bool {
	return w.computed || w.wildcard && strings.ContainsAny(w.text[:1], "*?[-")
}

func readWords(words []*syntax.Word) (out arguments) {
	for _, w := range words {
		out = append(out, readWord(w))
	}
	return out
}

func readWord(source *syntax.Word) word {
	var r wordReader
	r.parts(source.Parts, false)
	r.text = r.all.String()
	bare := r.unquoted.String()
	_, afterBracket, _ := strings.Cut(bare, "[")
	r.wildcard = strings.ContainsAny(bare, "*?") || strings.Contains(afterBracket, "]")
	_, afterBrace, _ := strings.Cut(bare, "{")
	braces := strings.Contains(afterBrace, "}") && (strings.Contains(afterBrace, ",") || strings.Contains(afterBrace, ".."))
	r.computed = r.computed || braces || strings.HasPrefix(bare, "~") || strings.Contains(bare, "=~")
	return r.word
}

type wordReader struct {
	word
	// unquoted holds the characters that can be special to the shell.
	all, unquoted strings.Builder
}

func (r *wordReader) parts(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			r.literal(part.Value, quoted)
		case *syntax.DblQuoted:
			r.parts(part.Parts, true)
		case *syntax.SglQuoted:
			text, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}})
			// Shells disagree on the rarer escapes of $'…'.
			r.computed = r.computed || err != nil || part.Dollar && strings.Contains(part.Value, `\`)
			r.all.WriteString(text)
		case *syntax.CmdSubst, *syntax.ProcSubst:
			// What is inside is listed as a command of its own.
			r.computed, r.substituted = true, true
			r.all.WriteString("$(…)")
		case *syntax.ParamExp:
			r.computed = true
			r.all.WriteString("$")
			if part.Param != nil {
				r.all.WriteString(part.Param.Value)
			}
		default:
			r.computed = true
			r.all.WriteString("…")
		}
	}
}

func (r *wordReader) literal(text string, quoted bool) {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.ContainsRune("$`\"\\", rune(text[i+1]))) {
			i++
		} else if !quoted {
			r.unquoted.WriteByte(text[i])
		}
		r.all.WriteByte(text[i])
	}
}

func join(words []word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}

// command is a simple command whose name is known.
type command struct {
	// program is the name as typed, less a system folder.
	program string
	// name is what rules go by: no folder, and lower case since some file systems ignore case.
	name string
	// system is false for a file such as ./ls, which may be anything.
	system bool
	args   arguments
}

func newCommand(words []word) command {
	folder, base := path.Split(words[0].text)
	cmd := command{program: words[0].text, name: strings.ToLower(base), args: words[1:]}
	if among(folder, "/bin/ /sbin/ /usr/bin/ /usr/sbin/ /usr/local/bin/") || folder == "" {
		cmd.program, cmd.system = base, base == cmd.name
	}
	return cmd
}

// among reports whether a space-separated list holds the item.
func among(item, list string) bool { return slices.Contains(strings.Fields(list), item) }

type arguments []word

// has looks for any of the listed options as getopt would: "-r" also in "-fr", "--force" also as "--forc".
// It looks past "--", which may itself be an option's value.
func (args arguments) has(options string) bool {
	return slices.ContainsFunc(strings.Fields(options), func(option string) bool {
		return args.any(func(w word) bool { return isOption(w.text, option) })
	})
}

func isOption(arg, option string) bool {
	if strings.HasPrefix(arg, "--") {
		name, _, _ := strings.Cut(arg, "=")
		return len(name) > 2 && strings.HasPrefix(option, name)
	}
	return len(option) == 2 && strings.HasPrefix(arg, "-") && strings.Contains(arg[1:], option[1:])
}

// holds looks for any of the listed words exactly.
func (args arguments) holds(list string) bool {
	return args.any(func(w word) bool { return among(w.text, list) })
}

func (args arguments) any(test func(word) bool) bool { return slices.ContainsFunc(args, test) }

func (args arguments) computed() bool { return args.any(func(w word) bool { return w.computed }) }

func (args arguments) plain() bool { return !args.any(func(w word) bool { return !w.plain() }) }

// operands leaves out the options. An option's separate value counts as an operand.
func (args arguments) operands() arguments {
	var out arguments
	for i, w := range args {
		if w.text == "--" {
			return append(out, args[i+1:]...)
		}
		if w.text == "-" || !strings.HasPrefix(w.text, "-") {
			out = append(out, w)
		}
	}
	return out
}

// skipOptions returns what follows the leading options. It fails on an option that is in neither list.
func (args arguments) skipOptions(switches, valued string) (rest arguments, ok bool) {
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") {
		if args[0].text == "--" {
			return args[1:], true
		}
		n := optionWidth(args[0].text, switches, valued)
		if n == 0 || n > len(args) || !args[:n].plain() {
			return nil, false
		}
		args = args[n:]
	}
	return args, true
}

// optionWidth is the number of arguments that an option takes up, or 0 if it is unknown.
func optionWidth(arg, switches, valued string) int {
	name, _, attached := strings.Cut(arg, "=")
	switch {
	case among(name, switches), attached && among(name, valued):
		return 1
	case among(name, valued):
		return 2
	case strings.HasPrefix(arg, "--"), arg == "-":
		return 0
	}
	for i := 1; i < len(arg); i++ {
		switch option := "-" + arg[i:i+1]; {
		case among(option, valued) && i == len(arg)-1:
			return 2
		case among(option, valued):
			return 1
		case !among(option, switches):
			return 0
		}
	}
	return 1
}
