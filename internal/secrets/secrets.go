// Package secrets keeps what people entrust with /secret: a file each, outside
// the database and every workspace. A tool gets the Vault with tools.Service.
package secrets

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remora/internal/chat"
	"remora/locales"
)

const (
	// Largest is the most bytes in a secret.
	Largest = 1 << 20
	// Anything shorter could not be masked without garbling all output.
	shortest = 4
	// shortestPart is for the lines of a longer secret, which are masked one by one.
	shortestPart = 8
	// largestVariable is a little under what Linux takes in one.
	largestVariable = 120 << 10
	mostSecrets     = 50
)

// Vault holds each chat's secrets. It is safe for concurrent use.
type Vault struct{ dir string }

// NewVault returns the vault of a data folder. It touches no disk.
func NewVault(data string) *Vault { return &Vault{filepath.Join(data, "secrets")} }

var (
	nameShape = regexp.MustCompile(`^[A-Z][A-Z0-9_]{0,63}$`)
	// These would change what an approved command does, unseen on its card.
	reserved = regexp.MustCompile(`^(PATH|HOME|TMPDIR|LANG|TERM|IFS|ENV|SHELLOPTS|PS4|NODE_OPTIONS|(BASH|LD_|DYLD_|PYTHON|GIT_CONFIG).*|.*_PROXY)$`)
)

// Name returns the variable's name for what a person or a model wrote: "api-key" is API_KEY.
func Name(written string) (string, error) {
	name := strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(strings.TrimPrefix(written, "$")))
	if !nameShape.MatchString(name) {
		// What was written may be the value itself, so it is not repeated.
		return "", locales.New("secret.bad_name")
	} else if reserved.MatchString(name) {
		return "", locales.New("secret.reserved").Code("Name", name)
	}
	return name, nil
}

func (v *Vault) folder(id chat.ID) string { return filepath.Join(v.dir, string(id)) }

// Names lists a chat's secrets in order.
func (v *Vault) Names(id chat.ID) (names []string) {
	entries, _ := os.ReadDir(v.folder(id))
	for _, entry := range entries {
		if nameShape.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Put saves or replaces a secret.
func (v *Vault) Put(id chat.ID, written string, value []byte) error {
	name, err := Name(written)
	switch names := v.Names(id); {
	case err != nil:
		return err
	case len(trimmed(value)) < shortest || len(value) > Largest:
		return locales.New("secret.bad_size")
	case len(names) >= mostSecrets && !slices.Contains(names, name):
		return locales.New("secret.full").With("Most", strconv.Itoa(mostSecrets))
	}
	if err := os.MkdirAll(v.folder(id), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(v.folder(id), ".new")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(value)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(v.folder(id), name))
}

// Get returns a secret as it was sent. A missing one's error tells how to add it.
func (v *Vault) Get(id chat.ID, written string) ([]byte, error) {
	name, err := Name(written)
	if err != nil {
		return nil, err
	}
	value, err := os.ReadFile(filepath.Join(v.folder(id), name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, locales.New("secret.missing").Code("Name", name).Code("Command", "/secret "+name)
	}
	return value, err
}

// Remove forgets a secret, if there is one.
func (v *Vault) Remove(id chat.ID, written string) error {
	name, err := Name(written)
	if err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(v.folder(id), name))
}

// Variables returns secrets as NAME=value, for a command's environment.
func (v *Vault) Variables(id chat.ID, names []string) ([]string, error) {
	var pairs []string
	for _, written := range names {
		value, err := v.Get(id, written)
		if err != nil {
			return nil, err
		}
		name, _ := Name(written)
		if len(value) > largestVariable || slices.Contains(value, 0) {
			return nil, locales.New("secret.no_variable").Code("Name", name)
		}
		pairs = append(pairs, name+"="+trimmed(value))
	}
	return pairs, nil
}

// trimmed drops what editors add around a file's text.
func trimmed(value []byte) string {
	return strings.TrimSpace(strings.TrimPrefix(string(value), "\uFEFF"))
}

// Mask hides a chat's secrets in text: as they are, and as programs commonly print them.
func (v *Vault) Mask(id chat.ID, text string) string {
	var pairs [][2]string
	for _, name := range v.Names(id) {
		value, _ := v.Get(id, name)
		for _, form := range forms(trimmed(value)) {
			if len(form) >= shortest && strings.Contains(text, form) {
				pairs = append(pairs, [2]string{form, "[secret " + name + "]"})
			}
		}
	}
	if pairs == nil {
		return text
	}
	// The longest goes first, in case one secret starts with another.
	slices.SortFunc(pairs, func(a, b [2]string) int { return len(b[0]) - len(a[0]) })
	var flat []string
	for _, pair := range pairs {
		flat = append(flat, pair[:]...)
	}
	return strings.NewReplacer(flat...).Replace(text)
}

func forms(value string) []string {
	quoted, _ := json.Marshal(value)
	all := []string{value, url.QueryEscape(value), url.PathEscape(value), string(quoted[1 : len(quoted)-1])}
	for _, ending := range []string{"", "\n"} {
		all = append(all, base64.RawStdEncoding.EncodeToString([]byte(value+ending)))
	}
	for line := range strings.Lines(value) {
		// A cookie's value is its line's last field, and a setting's follows "=" or ":".
		line = strings.TrimSpace(line)
		_, setting, _ := strings.Cut(line, "=")
		_, member, _ := strings.Cut(line, `":`)
		for _, part := range []string{line, line[strings.LastIndex(line, "\t")+1:], setting, member} {
			if part = strings.Trim(part, ` "',`); len(part) >= shortestPart {
				all = append(all, part)
			}
		}
	}
	return all
}
