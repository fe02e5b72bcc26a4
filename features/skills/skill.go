package skills

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"remora/internal/chat"
)

const (
	// MostBytes bounds a skill's files together, and so also what Add reads.
	MostBytes     = 20 << 20
	mostFiles     = 1000
	mostMainBytes = 128 << 10
	mainFile      = "SKILL.md"
)

// The faults of whoever asked, for errors.Is. Any other error is the disk's.
var (
	ErrUnknown = errors.New("unknown skill")
	ErrInvalid = errors.New("invalid skill")
	ErrInUse   = errors.New("skill in use")
)

// Skill is an entry of the catalogue.
type Skill struct {
	Name          string `json:"name"`
	Description   string `json:"description"`
	Compatibility string `json:"compatibility,omitempty"`
	// AllowedTools can only keep scripts from running. It approves nothing.
	AllowedTools []string `json:"allowed_tools,omitempty"`
	// Platform marks a built-in.
	Platform   bool `json:"platform"`
	OwnersOnly bool `json:"owners_only,omitempty"`
	// Problem says why a folder that was put there by hand cannot be used.
	Problem string `json:"problem,omitempty"`
	// Body is the instructions, without the front matter.
	Body string `json:"-"`
}

type frontMatter struct {
	Name          string   `yaml:"name"`
	Description   string   `yaml:"description"`
	Compatibility string   `yaml:"compatibility"`
	AllowedTools  toolList `yaml:"allowed-tools"`
}

// toolList is written with spaces, with commas or as a YAML list.
type toolList []string

var (
	validName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	toolEntry = regexp.MustCompile(`[^\s,(]+(\([^)]*\))?`)
	sections  = regexp.MustCompile(`(?s)^\s*---[ \t]*(\n.*?)\n---[ \t]*(?:\n|$)(.*)`)
	bareText  = regexp.MustCompile(`(?m)^(description|compatibility):[ \t]+([^"'|>\s].*)$`)
)

func (l *toolList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(l))
	}
	*l = append(toolList{}, toolEntry.FindAllString(node.Value, -1)...)
	return nil
}

// decodeText decodes a skill's file, and reports whether it is text.
func decodeText(raw []byte) (string, bool) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err == nil && utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}

func parse(raw []byte) (Skill, error) {
	if len(raw) > mostMainBytes {
		return Skill{}, fmt.Errorf("%s is over %d KB; move the details to references/", mainFile, mostMainBytes>>10)
	}
	text, ok := decodeText(raw)
	if !ok {
		return Skill{}, fmt.Errorf("%s is not UTF-8 text; save it as that", mainFile)
	}
	parts := sections.FindStringSubmatch(text)
	if parts == nil {
		return Skill{}, fmt.Errorf("%s must begin with a name and a description between two lines of ---", mainFile)
	}
	var front frontMatter
	// Text pasted from a page has no-break spaces, which YAML does not take for spaces.
	parts[1] = strings.ReplaceAll(parts[1], "\u00a0", " ")
	if err := yaml.Unmarshal([]byte(parts[1]), &front); err != nil && yaml.Unmarshal(quoted(parts[1]), &front) != nil {
		return Skill{}, fmt.Errorf("the front matter of %s: %w", mainFile, err)
	}
	skill := Skill{
		Name: front.Name, Description: strings.Join(strings.Fields(front.Description), " "), Compatibility: strings.TrimSpace(front.Compatibility),
		AllowedTools: front.AllowedTools, Body: strings.TrimSpace(parts[2]),
	}
	// Published skills overrun the format's limit, and are none the worse for a cut.
	skill.Description = chat.Clip(skill.Description, 1024)
	switch {
	case len(skill.Name) > 64 || !validName.MatchString(skill.Name):
		return Skill{}, fmt.Errorf("the name %q must be 1 to 64 lower-case letters and digits, with single hyphens between words", skill.Name)
	case skill.Description == "":
		return Skill{}, fmt.Errorf("%s needs a description, which says when to use it", skill.Name)
	}
	return skill, nil
}

// quoted adds the quotes to a line such as "description: Use when: …", which YAML forbids and many published skills have.
func quoted(front string) []byte {
	return []byte(bareText.ReplaceAllStringFunc(front, func(line string) string {
		key, value, _ := strings.Cut(line, ":")
		return key + ": " + strconv.Quote(value)
	}))
}
