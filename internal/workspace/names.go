package workspace

import "slices"

// Names returns what the operator's rules must see of a path: the path resolved
// and, last, where its links lead.
func (w *Workspace) Names(path string) ([]string, error) {
	rel, err := w.Resolve(path)
	if err != nil {
		return nil, err
	}
	target, err := w.Real(rel)
	return slices.Compact([]string{rel, target}), err
}
