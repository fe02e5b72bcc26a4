package shell

import (
	"path"
	"regexp"
	"strings"
)

// reader reports whether a use of a program only reads, and which files.
type reader func(arguments) (paths arguments, ok bool)

// readers lists the programs that can be of risk none. The options that rule
// that out write, run something, follow links or take file names from a file.
var readers = map[string]reader{
	"basename": noFiles, "dirname": noFiles, "echo": noFiles, "false": noFiles, "id": noFiles, "nproc": noFiles,
	"pwd": noFiles, "seq": noFiles, "sleep": noFiles, "tr": noFiles, "true": noFiles, "uname": noFiles,
	"uptime": noFiles, "whoami": noFiles, "free": noFiles, ":": noFiles,

	"cat": unless(""), "cmp": unless(""), "comm": unless(""), "cut": unless(""), "df": unless(""), "fold": unless(""),
	"head": unless(""), "nl": unless(""), "od": unless(""), "paste": unless(""), "readlink": unless(""),
	"realpath": unless(""), "rev": unless(""), "stat": unless(""), "tac": unless(""), "tail": unless(""),
	"which": unless(""), "type": unless(""),

	"md5sum": unless("-c --check"), "sha1sum": unless("-c --check"), "sha256sum": unless("-c --check"),
	"base64": unless("-o -i --output"),
	"diff":   unless("-l -X --paginate"),
	"du":     unless("-L -X --dereference --files0-from"),
	"file":   unless("-C -f -m -z -Z -p --compile --files-from --uncompress-noreport --preserve-date"),
	"ls":     unless("-L --dereference"),
	"sort":   unless("-o -T --output --compress-program --temporary-directory --files0-from"),
	"tree":   unless("-o -R -l --fromfile"),
	"wc":     unless("--files0-from"),
	// "test -v" evaluates an array's subscript, and so any command in it.
	"test": unless("-v -R"), "[": unless("-v -R"),

	"grep": grep, "egrep": grep, "fgrep": grep,
	"rg": afterPattern("-f -z -L --file --pre --hostname-bin --search-zip --follow", "-e --regexp --files"),
	"jq": afterPattern("-f -L --from-file", ""),

	"date": dateReads, "find": findReads, "git": gitReads, "printf": printfReads, "sed": sedReads, "uniq": uniqReads,
}

var grep = afterPattern("-f -R -S --file --dereference-recursive", "-e --regexp")

// maxFolders bounds the working folders that are kept track of; each cd doubles them.
const maxFolders = 16

// read notes what a command reads, or else that it may change things.
func (c *classifier) read(cmd command) {
	reads, known := readers[cmd.name]
	if cmd.name == "cd" {
		reads, known = c.cdReads, true
	}
	if !known || !cmd.system {
		c.changes()
		return
	}
	paths, ok := reads(cmd.args)
	if !ok {
		c.changes()
		return
	}
	before := len(c.Paths)
	for _, p := range paths {
		if path.IsAbs(p.text) {
			c.Paths = append(c.Paths, p.text)
			continue
		}
		for _, folder := range c.folders {
			c.Paths = append(c.Paths, folder+p.text)
		}
	}
	if cmd.name == "cd" {
		for _, folder := range c.Paths[before:] {
			c.folders = append(c.folders, folder+"/")
		}
	}
}

func (c *classifier) cdReads(args arguments) (arguments, bool) {
	const longestName = 255
	ok := len(args) == 1 && args[0].plain() && !strings.HasPrefix(args[0].text, "-") && len(args[0].text) <= longestName
	return args, ok && len(c.folders) < maxFolders
}

func noFiles(arguments) (arguments, bool) { return nil, true }

func unless(options string) reader {
	return func(args arguments) (arguments, bool) {
		return pathsIn(args), options == "" || !args.has(options) && !args.any(word.mayBeFlag)
	}
}

// afterPattern is for programs whose first operand is no file, unless one of the options in instead is given.
func afterPattern(options, instead string) reader {
	return func(args arguments) (arguments, bool) {
		paths, ok := unless(options)(args)
		if operands := args.operands(); len(operands) > 0 && operands[0].plain() && !args.has(instead) && !takesFile(args) {
			paths = paths[1:]
		}
		return paths, ok
	}
}

// takesFile reports whether the first operand might be the value of a long option such as --exclude-from.
func takesFile(args arguments) bool {
	return args.any(func(w word) bool { return strings.HasPrefix(w.text, "--") && !strings.Contains(w.text, "=") })
}

// pathsIn returns the operands, then whatever in the options may name a file.
func pathsIn(args arguments) arguments {
	paths := args.operands()
	for _, w := range args {
		if _, value, ok := strings.Cut(w.text, "="); ok && strings.HasPrefix(w.text, "--") && value != "" {
			paths = append(paths, word{text: value})
		} else if strings.HasPrefix(w.text, "-") && len(w.text) > 3 && strings.Contains(w.text, "/") {
			paths = append(paths, word{text: w.text[2:]})
		}
	}
	return paths
}

func dateReads(args arguments) (arguments, bool) {
	rest, ok := args.skipOptions("-u -R -I -Iseconds --utc --iso-8601 --rfc-3339", "--date -d")
	// Any operand but a format sets the clock.
	return nil, ok && !rest.any(func(w word) bool { return !strings.HasPrefix(w.text, "+") })
}

func findReads(args arguments) (paths arguments, ok bool) {
	for i, w := range args {
		pattern := i > 0 && among(args[i-1].text, "-name -iname -path -ipath -regex -type -maxdepth -mindepth -size -mtime -printf")
		if !pattern && !strings.HasPrefix(w.text, "-") && !among(w.text, "( ) !") {
			paths = append(paths, w)
		}
	}
	return paths, !args.holds("-fprint -fprint0 -fprintf -fls -files0-from -L -follow") && !args.any(word.mayBeFlag)
}

// printfReads rules out -v and %n, which assign.
func printfReads(args arguments) (arguments, bool) {
	return nil, len(args) > 0 && args[0].plain() && !strings.HasPrefix(args[0].text, "-") && !assigningFormat.MatchString(args[0].text)
}

var (
	assigningFormat = regexp.MustCompile(`%[^a-zA-Z%]*[hjlLtz]*n`)
	// printingScript is a sed script that prints lines or substitutes, with no w, r or e.
	printingScript = regexp.MustCompile(`^(?:(?:(?:\d+|\$|/[^/\\\[\n]*/),?){0,2}(?:[pdq=]|s/[^/\\\[\n]*/[^/\\\n]*/[gip]*)(?:; ?|$))+$`)
)

func sedReads(args arguments) (arguments, bool) {
	rest, ok := args.skipOptions("-n -E -r --quiet", "")
	if !ok || len(rest) == 0 || !rest[0].plain() || !printingScript.MatchString(rest[0].text) {
		return nil, false
	}
	return rest[1:], !rest.any(func(w word) bool { return w.mayBeFlag() || strings.HasPrefix(w.text, "-") })
}

// uniqReads allows one operand, since a second is the output.
func uniqReads(args arguments) (arguments, bool) {
	rest, ok := args.skipOptions("-c -d -u -i --count --repeated --unique --ignore-case", "-f -s -w")
	return rest, ok && (len(rest) == 0 || len(rest) == 1 && rest[0].plain())
}
