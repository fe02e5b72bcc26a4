package workspace

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"syscall"
)

// Report says what a Reversal did. A folder's path ends in a slash, and ".git/" stands for any of a repository's own files.
type Report struct {
	Run               string
	Restored, Removed []string
	// Skipped have been changed since; Uncovered were never saved; Failed met an error.
	Skipped, Uncovered, Failed []string
	// Kept were left because they may be all that remains of one of those.
	Kept []string
	// Packages are the folders of installed packages that could not be brought back, and Altered those whose changes stay.
	Packages, Altered []string
	// Gone are those of Removed that there was no room to keep for a redo.
	Gone []string
	// Unsure are those of Restored and Removed that another run's background program may have changed.
	Unsure []string
	// Stopped names the run's background programs.
	Stopped []string
}

func reportOf(moves []move, changes map[string]change, redo bool) (report Report) {
	for _, m := range moves {
		c := changes[m.path]
		list, name := &report.Restored, label(m.path, c)
		switch {
		case errors.Is(m.err, errChanged), errors.Is(m.err, syscall.ENOTEMPTY), errors.Is(m.err, syscall.ENOTDIR):
			list = &report.Skipped
		case errors.Is(m.err, errNoCopy):
			list = &report.Uncovered
		case errors.Is(m.err, errPackages):
			list = &report.Packages
		case errors.Is(m.err, errLastCopy):
			list = &report.Kept
		case m.err != nil:
			list = &report.Failed
		case c.Mixed && !redo:
			list = &report.Skipped
		case m.to.Kind == absent && repository(m.path) == "":
			list = &report.Removed
		}
		*list = append(*list, name)
		if m.gone && m.err == nil {
			report.Gone = append(report.Gone, m.path)
		}
		if c.Unsure && m.err == nil && !redo {
			report.Unsure = append(report.Unsure, name)
		}
	}
	for path, c := range changes {
		if name := label(path, c); c.Inside && c.Before.Kind == packages && !redo && !slices.Contains(report.Packages, name) {
			report.Altered = append(report.Altered, name)
		}
	}
	for _, list := range []*[]string{&report.Restored, &report.Removed, &report.Unsure, &report.Altered} {
		*list = outermost(*list)
	}
	for _, list := range []*[]string{&report.Skipped, &report.Uncovered, &report.Failed, &report.Kept} {
		*list = innermost(*list)
	}
	// The files of a repository that is gone were not restored.
	report.Restored = slices.DeleteFunc(report.Restored, func(name string) bool {
		return repository(name) != "" && slices.ContainsFunc(report.Removed, func(gone string) bool { return within(name, gone) })
	})
	if len(report.Restored) == 0 {
		report.Restored = nil
	}
	return report
}

func label(path string, c change) string {
	if c.Before.isFolder() || c.Before.Kind == absent && c.After.isFolder() {
		return cmp.Or(repository(path), path+"/")
	}
	return cmp.Or(repository(path), path)
}

// outermost drops the paths that lie in a folder of the list.
func outermost(paths []string) (kept []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if len(kept) == 0 || !within(path, kept[len(kept)-1]) {
			kept = append(kept, path)
		}
	}
	return kept
}

// innermost drops the folders that hold another path of the list.
func innermost(paths []string) (kept []string) {
	slices.Sort(paths)
	for i, path := range paths {
		if i+1 == len(paths) || !within(paths[i+1], path) {
			kept = append(kept, path)
		}
	}
	return kept
}

func within(path, label string) bool {
	return strings.HasSuffix(label, "/") && strings.HasPrefix(path, label)
}
