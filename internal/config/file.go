package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is remora.toml. Each feature decodes its own section.
type File struct {
	// Dir is what the file's relative paths start from.
	Dir string

	path     string
	meta     toml.MetaData
	sections map[string]toml.Primitive
	claimed  map[string]bool
}

func readText(path string) (string, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	return text, err
}

func readFile(named string) (*File, error) {
	f := &File{path: cmp.Or(named, "remora.toml"), claimed: map[string]bool{}}
	f.Dir, _ = filepath.Abs(filepath.Dir(f.path))
	text, err := readText(f.path)
	if errors.Is(err, fs.ErrNotExist) && named == "" {
		return f, nil
	}
	if err == nil {
		f.meta, err = toml.Decode(text, &f.sections)
	}
	if err != nil {
		return f, fmt.Errorf("%s: %w", f.path, err)
	}
	return f, nil
}

// Section decodes a top-level key into a struct, map or slice, which it leaves alone if the key is absent.
func (f *File) Section(name string, into any) error {
	f.claimed[name] = true
	section, ok := f.sections[name]
	if !ok {
		return nil
	}
	if err := f.meta.PrimitiveDecode(section, into); err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}

// CheckUnknown names a key that no Section call took.
func (f *File) CheckUnknown() error {
	for _, key := range f.meta.Keys() {
		if !f.claimed[key[0]] {
			return fmt.Errorf("%s: unknown key %q", f.path, key[0])
		}
	}
	if left := f.meta.Undecoded(); len(left) > 0 {
		return fmt.Errorf("%s: unknown key %q", f.path, left[0].String())
	}
	return nil
}
