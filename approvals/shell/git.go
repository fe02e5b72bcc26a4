package shell

import (
	"path"
	"strings"
)

// gitVerb splits Git's arguments into its own options, the subcommand and the subcommand's arguments.
func gitVerb(args arguments) (global arguments, verb string, rest arguments, ok bool) {
	rest, ok = args.skipOptions(
		"-p -P -v -h --version --help --paginate --no-pager --bare --no-optional-locks --literal-pathspecs --no-replace-objects",
		"-C -c --git-dir --work-tree --namespace")
	if !ok || len(rest) == 0 {
		return args, "", nil, ok
	}
	return args[:len(args)-len(rest)], rest[0].text, rest[1:], rest[0].plain()
}

func gitUnclear(args arguments) bool {
	global, _, _, ok := gitVerb(args)
	return !ok || global.any(func(w word) bool { return strings.HasPrefix(strings.ToLower(w.text), "alias.") })
}

func gitRewritesRemote(args arguments) bool {
	_, verb, rest, _ := gitVerb(args)
	forcedRef := func(w word) bool { return strings.HasPrefix(w.text, "+") || strings.HasPrefix(w.text, ":") }
	return verb == "push" && (with("-f -d --force-with-lease --delete --mirror --prune")(rest) || rest.any(forcedRef))
}

func gitDiscardsWork(args arguments) bool {
	_, verb, rest, _ := gitVerb(args)
	everything := rest.any(func(w word) bool {
		return among(path.Clean(w.text), ". ..") || strings.HasPrefix(w.text, ":") || strings.Contains(w.text, "*")
	})
	switch verb {
	case "reset":
		return with("--hard")(rest)
	case "clean":
		// A setting can make -f needless.
		return with("-f --force")(rest) || !rest.has("-n --dry-run")
	case "checkout", "switch":
		return everything || rest.computed() || rest.has("--force --discard-changes") || rest.holds("-f -qf -fq -fb -fB -fc -fC")
	case "restore":
		onlyIndex := rest.holds("-S --staged") && !rest.has("-W --worktree")
		return rest.computed() || everything && !onlyIndex
	case "rm":
		return rest.computed() || (everything || rest.has("-r")) && !rest.holds("--cached")
	case "stash":
		return len(rest) > 0 && rest[0].text == "clear"
	}
	return false
}

func gitReads(args arguments) (paths arguments, ok bool) {
	global, verb, rest, ok := gitVerb(args)
	_, harmless := global.skipOptions("-P --no-pager --no-optional-locks --version", "-C")
	if !ok || !harmless || rest.any(word.mayBeFlag) {
		return nil, false
	}
	paths = append(global.operands(), pathsIn(rest)...)
	switch verb {
	case "":
		return paths, global.holds("--version")
	case "status", "log", "show", "diff", "shortlog", "rev-parse", "rev-list", "describe", "ls-files", "ls-tree", "blame", "grep":
		return paths, !rest.has("-O --output --open-files-in-pager --ext-diff --textconv --show-signature --help")
	case "branch", "tag", "remote":
		left, known := rest.skipOptions("-a -r -v -l --all --remotes --verbose --list --show-current", "")
		return paths, known && len(left) == 0
	case "stash":
		return paths, join(rest) == "list"
	}
	return nil, false
}
