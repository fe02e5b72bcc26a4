package shell

import (
	"slices"
	"strings"
)

// wrapper is a program that runs the command in its arguments. An option that is not listed makes a call unclear.
type wrapper struct {
	switches, valued string
	// operands is how many come before the command.
	operands int
	// shown keeps the wrapper in the verdict, since it changes what the command can do.
	shown bool
}

var wrappers = map[string]wrapper{
	"builtin": {},
	"busybox": {},
	"command": {switches: "-p"},
	"doas":    {switches: "-n", valued: "-u", shown: true},
	"env":     {switches: "- -i -0 -v --ignore-environment", valued: "-u -C --unset --chdir"},
	"exec":    {switches: "-c -l"},
	"flock":   {switches: "-s -x -n -o -u", valued: "-w -E", operands: 1, shown: true},
	"ionice":  {switches: "-t", valued: "-c -n"},
	"nice":    {switches: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", valued: "-n --adjustment"},
	"nohup":   {},
	"setsid":  {switches: "-c -f -w --fork --wait"},
	"stdbuf":  {valued: "-i -o -e --input --output --error"},
	"strace":  {switches: "-f -c -t -T -q", valued: "-e -o -s", shown: true},
	"sudo":    {switches: "-E -H -n -S -k", valued: "-u -g --user", shown: true},
	"taskset": {switches: "-c -a", operands: 1},
	"time":    {switches: "-p -v -l --verbose", valued: "-f --format"},
	"timeout": {switches: "-v --foreground --preserve-status --verbose", valued: "-k -s --kill-after --signal", operands: 1},
	"unshare": {switches: "-U -r -n -m -p -f", shown: true},
	"watch":   {switches: "-d -t -e -g", valued: "-n --interval"},
	"xargs":   {switches: "-0 -r -t -x --null --no-run-if-empty", valued: "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter"},
}

const (
	shells       = "sh bash dash ash zsh ksh mksh"
	interpreters = shells + " fish csh tcsh pwsh python pypy ipython node nodejs deno bun perl ruby php lua luajit tclsh rscript osascript source ."
)

// lookThrough judges the commands that cmd runs, and reports whether they stand in for it.
func (c *classifier) lookThrough(cmd command, in scope) bool {
	if !c.deeper(&in) {
		return false
	}
	w, wraps := wrappers[cmd.name]
	switch {
	case among(cmd.name, shells):
		return c.shellScript(cmd.args, in)
	case cmd.name == "trap":
		if operands := cmd.args.operands(); len(operands) > 1 && operands[0].text != "-" {
			c.code(operands[:1], in)
		}
	case cmd.name == "eval" && !cmd.args.computed():
		c.unknown(hiddenCode)
		c.code(cmd.args, in)
	case cmd.name == "find":
		c.findCommand(cmd.args, in)
	case cmd.name == "command" && len(cmd.args) > 0 && among(cmd.args[0].text, "-v -V"):
	case wraps:
		return c.unwrap(cmd, w, in) && !w.shown
	}
	return false
}

func (c *classifier) unwrap(cmd command, w wrapper, in scope) bool {
	c.changes()
	rest, ok := cmd.args.skipOptions(w.switches, w.valued)
	if !ok || len(rest) < w.operands || !rest[:w.operands].plain() {
		c.unclear()
		return false
	}
	options := cmd.args[:len(cmd.args)-len(rest)]
	rest = rest[w.operands:]
	for among(cmd.name, "env sudo") && len(rest) > 0 && strings.Contains(rest[0].text, "=") {
		c.hides()
		rest = rest[1:]
	}
	switch {
	case len(rest) == 0:
		return false
	case strings.HasPrefix(rest[0].text, "-"):
		c.unclear()
	case cmd.name == "watch":
		c.code(rest, in)
	case cmd.name == "xargs":
		c.call(withInput(rest, options), in)
	default:
		c.Opaque = c.Opaque || cmd.name == "env" && len(options) > 0
		c.call(rest, in)
	}
	return true
}

// withInput marks where xargs puts its input: wherever the marker of -I is, or else at the end.
func withInput(words, options arguments) arguments {
	words = slices.Clone(words)
	for i, option := range options {
		_, marker, found := strings.Cut(option.text, "I")
		if !found || !strings.HasPrefix(option.text, "-") {
			continue
		}
		if marker == "" && i+1 < len(options) {
			marker = options[i+1].text
		}
		for j := range words {
			words[j].computed = words[j].computed || strings.Contains(words[j].text, marker)
		}
	}
	return append(words, word{text: "…", computed: true})
}

func (c *classifier) findCommand(args arguments, in scope) {
	for {
		start := slices.IndexFunc(args, func(w word) bool { return among(w.text, findRunners) })
		if start < 0 {
			return
		}
		args = args[start+1:]
		end := slices.IndexFunc(args, func(w word) bool { return among(w.text, "; +") })
		if end < 0 {
			end = len(args)
		}
		c.hides()
		c.call(withInput(args[:end], arguments{{text: "-I{}"}})[:end], in)
		args = args[end:]
	}
}

// shellScript judges the script of "sh -c", and reports whether there was one.
func (c *classifier) shellScript(args arguments, in scope) bool {
	rest, ok := args.skipOptions("-c -e -u -x -v -l -n -f --login --norc --noprofile --posix --version", "-o -O")
	options := args[:len(args)-len(rest)]
	switch {
	case !ok, len(rest) > 0 && (strings.HasPrefix(rest[0].text, "+") || rest[0].mayBeFlag()):
		c.unknown(hiddenCode)
	case len(rest) == 0 && !options.holds("--version"):
		// It takes its commands from its input.
		c.unknown(hiddenCode)
	case len(rest) > 0 && options.has("-c"):
		if in.piped {
			c.unknown(hiddenCode)
		}
		c.code(rest[:1], in)
		return true
	}
	return false
}

// code judges arguments that a shell will read as a script.
func (c *classifier) code(words arguments, in scope) {
	c.changes()
	if !words.plain() {
		c.unknown(hiddenCode)
		return
	}
	c.script(join(words), in)
}

// runsHiddenCode reports whether cmd runs code that comes from another command or cannot be followed.
func runsHiddenCode(cmd command, in scope) bool {
	if among(cmd.name, "eval parallel") || among(cmd.name, "alias hash enable") && len(cmd.args) > 0 {
		return true
	}
	// python3.12 is python.
	if !among(cmd.name, interpreters) && !among(strings.TrimRight(cmd.name, "0123456789."), interpreters) {
		return false
	}
	operands := cmd.args.operands()
	if len(operands) == 0 {
		return in.piped
	}
	fromInput := operands[0].text == "/dev/stdin" || strings.HasPrefix(operands[0].text, "/dev/fd/")
	return in.piped || operands[0].substituted || fromInput
}
