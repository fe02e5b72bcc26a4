package skills

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/tools"
)

const (
	usingPrefix = "using-"
	// briefBudget is what the list of skills may add to a conversation, in bytes, however many there are.
	briefBudget = 1000
	invitation  = "Skills (" + activator + " when one fits):"
)

// Attach returns the system prompt's part: the profile's own skills, then the guide to each loaded capability.
func (g Guide) Attach(env *tools.Env) string {
	var text strings.Builder
	known := g.Library.Known()
	if own := pick(known, env.Profile.Skills); len(own) > 0 && env.Scope.Find(activator) != nil {
		fmt.Fprintf(&text, "\n%s\n%s\n", invitation, describe(own))
	}
	for _, capability := range env.Loaded {
		if using := pick(known, []string{usingPrefix + capability}); len(using) > 0 && inScope(env, capability) {
			fmt.Fprintf(&text, "\n%s:\n%s\n", using[0].Name, using[0].Body)
		}
	}
	return text.String()
}

// pick keeps the order of the names. Owners' skills are left out, since people share a prompt.
func pick(known []Skill, names []string) (picked []Skill) {
	for _, name := range names {
		if at := slices.IndexFunc(known, func(s Skill) bool { return s.Name == name && s.Problem == "" && !s.OwnersOnly }); at >= 0 {
			picked = append(picked, known[at])
		}
	}
	return picked
}

// Brief names the skills that Attach does not. It travels with a message, so a new skill leaves the cached prefix alone.
func (g Guide) Brief(env *tools.Env) string {
	if env.Scope.Find(activator) == nil {
		return ""
	}
	others := slices.DeleteFunc(seenIn(env, g.Library.Known()), func(s Skill) bool {
		// Built-ins are left to the tool's own list: a small model takes their names for part of the request.
		return s.Problem != "" || s.Platform || !s.OwnersOnly && (env.Profile.Skills != nil || guided(s) != "")
	})
	if len(others) == 0 {
		return ""
	}
	// Descriptions shrink until all fit; with none left, the names are cut.
	for room := 1024; room >= 32; room /= 2 {
		var lines []string
		for _, s := range others {
			lines = append(lines, s.Name+": "+chat.Clip(s.Description, room))
		}
		if text := strings.Join(lines, "\n"); len(text) <= briefBudget {
			return "[" + invitation + "\n" + text + "]"
		}
	}
	return fmt.Sprintf("[%d %s %s]", len(others), invitation, chat.Clip(names(others), briefBudget))
}

// Offers keeps the tool that runs scripts out of the prompt until an active skill permits one.
func (Guide) Offers(env *tools.Env, tool *tools.Tool) bool {
	return tool.Name != Runner || slices.Contains(env.Loaded, WithScripts)
}

func describe(list []Skill) string {
	var lines []string
	for _, s := range list {
		mark := ""
		if s.Platform {
			mark = " (platform)"
		}
		lines = append(lines, "- "+s.Name+mark+": "+cmp.Or(s.Problem, s.Description))
	}
	return strings.Join(lines, "\n")
}

func names(list []Skill) string {
	var names []string
	for _, s := range list {
		names = append(names, s.Name)
	}
	return strings.Join(names, ", ")
}
