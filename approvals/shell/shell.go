// Package shell judges the risk of a Bash command line from its syntax tree. It runs nothing.
//
// The verdict decides when to ask; it is the sandbox that confines. A script or
// a program that the package does not know is medium, whatever it does inside.
package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"remora/approvals"
	"remora/locales"
)

const (
	// maxBytes is what Linux accepts in one argument, such as the script of "bash -c".
	maxBytes = 128 << 10
	// maxDepth bounds the nesting of statements, substitutions and wrappers.
	maxDepth = 32
)

var hiddenCode = locales.New("shell.hidden_code")

// Verdict is what a command line would do.
type Verdict struct {
	Risk   approvals.Risk
	Reason locales.Text
	// Commands holds each simple command, unquoted, with wrappers looked through.
	Commands []string
	// Programs names what runs, once each. It is empty if any of that is
	// unknown, so that no grant can cover the command.
	Programs []string
	// Opaque means that Commands does not show everything: there is a redirect, an
	// assignment, a wildcard, a computed word or something that was not understood.
	Opaque bool
	// Paths holds what a command of risk None may read, absolute or relative to
	// where it starts. If Opaque is set, some are wildcard patterns.
	Paths []string

	// writes means that output is redirected to a file.
	writes bool
}

// AddsNothing reports whether a command line plainly only looks at, moves or deletes files, so that it needs no room on disk.
func (v Verdict) AddsNothing() bool {
	return len(v.Programs) > 0 && !v.writes && !slices.ContainsFunc(v.Commands, func(command string) bool {
		program, _, _ := strings.Cut(command, " ")
		if program == "find" {
			return strings.Contains(command, " -fprint") || strings.Contains(command, " -fls")
		}
		return !among(program, "rm rmdir unlink mv xargs du df") && Classify(command).Risk > approvals.None
	})
}

// Classify judges a command line: none when every part plainly only reads, high
// when a part is destructive or not understood, and otherwise medium.
func Classify(command string) Verdict {
	c := classifier{folders: []string{""}, calledByFunctions: map[string]bool{}}
	c.Reason = locales.New("shell.reads")
	c.script(command, scope{})
	slices.Sort(c.Programs)
	c.Programs = slices.Compact(c.Programs)
	if c.incomplete {
		c.Programs = nil
	}
	if c.Risk != approvals.None {
		c.Paths = nil
	}
	return c.Verdict
}

type classifier struct {
	Verdict
	// incomplete means that something runs which Programs does not name.
	incomplete bool
	// folders are the working folders that the cd commands so far may have led to.
	folders           []string
	calledByFunctions map[string]bool
}

// scope is what a command inherits from those around it.
type scope struct {
	depth      int
	piped      bool
	inFunction bool
}

func (c *classifier) raise(risk approvals.Risk, reason locales.Text) {
	if risk > c.Risk {
		c.Risk, c.Reason = risk, reason
	}
}

func (c *classifier) changes() { c.raise(approvals.Medium, locales.New("shell.changes")) }

// hides notes an effect that Commands does not show.
func (c *classifier) hides() {
	c.Opaque = true
	c.changes()
}

// unknown notes that there is no telling what runs.
func (c *classifier) unknown(reason locales.Text) {
	c.Opaque, c.incomplete = true, true
	c.raise(approvals.High, reason)
}

func (c *classifier) unclear() { c.unknown(locales.New("shell.unclear")) }

// deeper goes one level down, unless that is too far.
func (c *classifier) deeper(in *scope) bool {
	in.depth++
	if in.depth > maxDepth {
		c.unknown(locales.New("shell.too_big"))
		return false
	}
	return true
}

func (c *classifier) script(source string, in scope) {
	if len(source) > maxBytes {
		c.unknown(locales.New("shell.too_big"))
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	// The parser skips NUL and takes CR for a space, where Bash does neither.
	if err != nil || strings.ContainsRune(source, 0) {
		c.unclear()
		return
	}
	if strings.ContainsRune(source, '\r') {
		c.unclear()
	}
	c.inside(file, in)
}

// inside judges all the statements and expansions under a node.
func (c *classifier) inside(root syntax.Node, in scope) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			c.statement(node, in)
			return false
		case *syntax.ProcSubst:
			c.hides()
			for _, stmt := range node.Stmts {
				c.statement(stmt, scope{in.depth, in.piped || node.Op == syntax.CmdOut, in.inFunction})
			}
			return false
		case *syntax.ExtGlob:
			// The parser leaves the pattern as text, but Bash expands it.
			if strings.ContainsAny(node.Pattern.Value, "$`(") {
				c.unclear()
			}
		case *syntax.Assign, *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp:
			c.hides()
		}
		return true
	})
}

func (c *classifier) statement(stmt *syntax.Stmt, in scope) {
	if stmt.Background {
		c.changes()
	}
	for _, redirect := range stmt.Redirs {
		in.piped = c.redirect(redirect, in) || in.piped
	}
	// A long chain is a deep tree, but is not nesting.
	if chain, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
		c.statement(chain.X, in)
		in.piped = in.piped || chain.Op == syntax.Pipe || chain.Op == syntax.PipeAll
		c.statement(chain.Y, in)
		return
	}
	if stmt.Cmd == nil || !c.deeper(&in) {
		return
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		c.call(readWords(cmd.Args), in)
	case *syntax.FuncDecl:
		c.function(cmd, in)
		return
	case *syntax.Subshell, *syntax.Block, *syntax.IfClause:
	case *syntax.TimeClause, *syntax.WhileClause:
		c.changes()
	default:
		c.hides()
	}
	c.inside(stmt.Cmd, in)
}

// function also catches functions that call each other, since one of them is used before it is defined.
func (c *classifier) function(decl *syntax.FuncDecl, in scope) {
	c.hides()
	in.inFunction = true
	c.statement(decl.Body, in)
	if decl.Name == nil || c.calledByFunctions[decl.Name.Value] {
		c.raise(approvals.High, locales.New("shell.fork_bomb"))
	}
}

// redirect reports whether it feeds the command with another command's output.
func (c *classifier) redirect(r *syntax.Redirect, in scope) (piped bool) {
	c.hides()
	c.inside(r, in)
	target := readWord(r.Word)
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return r.Hdoc != nil && readWord(r.Hdoc).substituted
	case syntax.WordHdoc, syntax.RdrIn, syntax.DplIn:
		return target.substituted
	}
	c.writes = c.writes || !target.plain() || target.text != "/dev/null" && (r.Op != syntax.DplOut || !among(target.text, "1 2 -"))
	if isDevice(target) {
		c.raise(approvals.High, locales.New("shell.overwrites"))
	}
	return false
}

// call judges one simple command.
func (c *classifier) call(words arguments, in scope) {
	if len(words) == 0 {
		return
	}
	if words.computed() {
		c.hides()
	}
	c.Opaque = c.Opaque || words.any(func(w word) bool { return w.wildcard })
	if !words[0].plain() {
		c.Commands = append(c.Commands, join(words))
		c.unclear()
		return
	}
	cmd := newCommand(words)
	if in.inFunction {
		c.calledByFunctions[words[0].text] = true
	}
	for _, rule := range rules {
		if rule.matches(cmd) {
			c.raise(approvals.High, locales.New(rule.reason))
		}
	}
	if c.lookThrough(cmd, in) && cmd.system {
		return
	}
	c.Programs = append(c.Programs, cmd.program)
	c.Commands = append(c.Commands, join(append([]word{{text: cmd.program}}, cmd.args...)))
	if runsHiddenCode(cmd, in) {
		c.unknown(hiddenCode)
	}
	c.read(cmd)
}
