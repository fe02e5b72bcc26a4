package workflows

import (
	"fmt"
	"slices"
	"strings"
)

// checkGraph names the first thing that keeps nodes from being a workflow.
func checkGraph(nodes []Node) error {
	var ids []string
	for _, node := range nodes {
		if slices.Contains(ids, node.ID) {
			return fmt.Errorf("two nodes have the id %q", node.ID)
		}
		ids = append(ids, node.ID)
	}
	for _, node := range nodes {
		for _, id := range node.DependsOn {
			if !slices.Contains(ids, id) {
				return fmt.Errorf("node %q depends on %q, which is not a node; the nodes are %s", node.ID, id, strings.Join(ids, ", "))
			}
		}
	}
	if path := cycle(nodes, ids, nil, map[string]bool{}); path != nil {
		return fmt.Errorf("the dependencies form a cycle, each waiting for the next: %s", strings.Join(path, " → "))
	}
	return nil
}

// cycle walks down from ids, having come by path. Acyclic holds the nodes known to lead to no cycle.
func cycle(nodes []Node, ids, path []string, acyclic map[string]bool) []string {
	for _, id := range ids {
		if i := slices.Index(path, id); i >= 0 {
			return append(path[i:], id)
		}
		if acyclic[id] {
			continue
		}
		if found := cycle(nodes, nodeByID(nodes, id).DependsOn, append(path, id), acyclic); found != nil {
			return found
		}
		acyclic[id] = true
	}
	return nil
}

// hasDependants reports whether another node is given this one's output.
func hasDependants(w *Workflow, node *Node) bool {
	return slices.ContainsFunc(w.Nodes, func(n Node) bool { return slices.Contains(n.DependsOn, node.ID) })
}
