package secrets

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"remora/internal/chat"
)

// label matches a mask. One with no name counts only where a value would stand, since code and TOML have their own.
var label = regexp.MustCompile(`\[secret (\w+)\]|(?:\S=|: |Bearer |["'])\[secret\]`)

// Labels returns the masks in a text that stand for a chat's secrets or the operator's keys.
func (v *Vault) Labels(id chat.ID, text string) (found []string) {
	for _, match := range label.FindAllStringSubmatch(text, -1) {
		if match[1] == "" {
			found = append(found, unnamed)
		} else if slices.Contains(v.Names(id), match[1]) {
			found = append(found, match[0])
		}
	}
	return found
}

// MaskAsValueError tells a model that has used a mask as a value what to do instead.
func MaskAsValueError(mask string) error {
	use := "It cannot be given to a command; tell the user"
	if name, named := strings.CutPrefix(strings.TrimSuffix(mask, "]"), "[secret "); named {
		use = fmt.Sprintf(`To write or use the value, call run_shell with secrets [%q] and use "$%s", which holds all that was saved`, name, name)
	}
	return fmt.Errorf("nothing was done: %s only hides a value from you, and would be taken literally in its place. "+
		"To change a file that holds it, use edit_file on the text around it. %s. To mention the secret, leave out the brackets", mask, use)
}

// Restorer returns what puts a file's own lines back where an edit of it repeats them masked.
// A line may follow a diff's sign. Lines that look alike when masked are not put back.
func (m Masker) Restorer(file string) func(edit string) string {
	lines := map[string]string{}
	for line := range strings.Lines(file) {
		line = strings.TrimSpace(line)
		if masked := m.Text(line); strings.Contains(masked, "[secret") {
			if other, seen := lines[masked]; seen && other != line {
				line = masked
			}
			lines[masked] = line
		}
	}
	return func(edit string) string {
		var b strings.Builder
		for line := range strings.Lines(edit) {
			for _, masked := range []string{strings.TrimSpace(line), strings.TrimSpace(line[1:])} {
				if own, ok := lines[masked]; ok {
					line = strings.Replace(line, masked, own, 1)
					break
				}
			}
			b.WriteString(line)
		}
		return b.String()
	}
}
