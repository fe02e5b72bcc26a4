package tools

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Capability is a group of tools that comes into the prompt as one.
type Capability struct {
	Name string // without the @
	// Summary is its one line in the prompt.
	Summary string
	// OptIn keeps it out of @default.
	OptIn bool
	// Brief, if set, returns what the model should know before a run, such as
	// recalled notes. It travels with the newest message, and only when it has changed.
	Brief func(ctx context.Context, env *Env) string
}

// Both are written only during init.
var (
	registry     []*Tool // by name
	capabilities = map[string]Capability{}
)

// RegisterCapability adds a capability. Call it from init.
func RegisterCapability(c Capability) {
	if _, taken := capabilities[c.Name]; taken {
		panic("capability registered twice: " + c.Name)
	}
	capabilities[c.Name] = c
}

// Capabilities lists the capabilities by name.
func Capabilities() []Capability {
	return slices.SortedFunc(maps.Values(capabilities), func(a, b Capability) int { return strings.Compare(a.Name, b.Name) })
}

func add(tool *Tool) {
	for _, name := range append([]string{tool.Name}, tool.Aliases...) {
		if Set(registry).Find(name) != nil {
			panic("tool registered twice: " + name)
		}
	}
	at, _ := slices.BinarySearchFunc(registry, tool, func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
	registry = slices.Insert(registry, at, tool)
}

// Set is a list of tools in order of name.
type Set []*Tool

// All returns every tool.
func All() Set { return slices.Clone(registry) }

// Find returns the tool with a name or alias, or nil.
func (s Set) Find(name string) *Tool {
	for _, tool := range s {
		if tool.Name == name || slices.Contains(tool.Aliases, name) {
			return tool
		}
	}
	return nil
}

// Select returns the tools that any selector matches: a name, a glob,
// "@capability", "@minimal" or "@default", which no selector at all also means.
func (s Set) Select(selectors []string) Set {
	if len(selectors) == 0 {
		selectors = []string{"@default"}
	}
	return slices.DeleteFunc(slices.Clone(s), func(tool *Tool) bool { return !slices.ContainsFunc(selectors, tool.matches) })
}

// CheckSelectors names the first selector that matches no tool.
func CheckSelectors(selectors []string) error {
	for _, selector := range selectors {
		if len(Set(registry).Select([]string{selector})) == 0 {
			return fmt.Errorf("the tool selector %q matches nothing; `remora tools` lists the tools", selector)
		}
	}
	return nil
}

// Names returns what the tool answers to: its name, its aliases and "@capability".
func (t *Tool) Names() []string {
	return slices.Concat([]string{t.Name}, t.Aliases, []string{"@" + t.Capability})
}

func (t *Tool) matches(selector string) bool {
	switch selector {
	case "@default":
		return !capabilities[t.Capability].OptIn
	case "@minimal":
		return slices.Contains([]string{"core", "introspection", "fs", "pool"}, t.Capability)
	}
	if name, ok := strings.CutPrefix(selector, "@"); ok {
		return name == t.Capability
	}
	// With dots as slashes, a glob stays within one segment.
	match := func(name string) bool {
		ok, _ := path.Match(strings.ReplaceAll(selector, ".", "/"), strings.ReplaceAll(name, ".", "/"))
		return ok
	}
	return match(t.Name) || slices.ContainsFunc(t.Aliases, match)
}
