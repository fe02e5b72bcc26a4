// Package secrets keeps what people save with /secret, a file each, outside the database and every
// workspace. It also finds and masks those secrets, and the operator's keys, in any text.
package secrets

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/internal/disk"
	"remora/locales"
)

const (
	// Largest is the most bytes in a secret.
	Largest = 1 << 20
	// Anything shorter could not be masked without garbling all output.
	shortest = 4
	// largestVariable is a little under what Linux takes in one.
	largestVariable = 120 << 10
	mostSecrets     = 50
)

// Vault holds each chat's secrets. It is safe for concurrent use.
type Vault struct {
	dir string
	// operator and hiders hide the operator's keys, in every chat.
	operator *dictionary
	keys     []secret
	hiders   []func(string) string

	mu     sync.Mutex
	cached map[chat.ID]*saved
}

// NewVault returns the vault of a data folder. It touches no disk.
func NewVault(data string) *Vault { return &Vault{dir: filepath.Join(data, "secrets")} }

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
	defer v.forget(id)
	err = disk.WriteWhole(filepath.Join(v.folder(id), name), ".new", func(file *os.File) error {
		_, err := file.Write(value)
		// The kernel's own clock is too coarse for other processes to see every change.
		_ = os.Chtimes(file.Name(), time.Time{}, time.Now())
		return err
	})
	if err != nil {
		return err
	}
	// The message that gave it is acknowledged next, and cannot be had again.
	return disk.SyncFolder(v.folder(id))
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
	defer v.forget(id)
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

// PutAs is Put by a person. Where owners save is noted, for ForSender.
func (v *Vault) PutAs(role chat.Role, id chat.ID, name string, value []byte) error {
	if role == chat.Owner {
		dir := filepath.Join(v.dir, ownersFolder)
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, string(id)), nil, 0o600)); err != nil {
			return err
		}
	}
	return v.Put(id, name, value)
}

// Version changes whenever a secret does.
func (v *Vault) Version(id chat.ID, name string) string {
	info, err := os.Stat(filepath.Join(v.folder(id), name))
	if err != nil {
		return ""
	}
	return strconv.FormatInt(info.ModTime().UnixNano(), 36)
}
