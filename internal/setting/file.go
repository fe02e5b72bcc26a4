package setting

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// file is remora.toml.
type file struct {
	path     string
	meta     toml.MetaData
	sections map[string]toml.Primitive
	claimed  []string
}

// ReadText reads a file in UTF-8, or in UTF-16 with a byte-order mark.
func ReadText(path string) (string, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	return text, err
}

// OpenFile adds the named file, or else any remora.toml.
func (s *Source) OpenFile(named Path) error {
	f := &s.file
	f.path = cmp.Or(string(named), "remora.toml")
	text, err := ReadText(f.path)
	if errors.Is(err, fs.ErrNotExist) && named == "" {
		return nil
	}
	if err == nil {
		f.meta, err = toml.Decode(text, &f.sections)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}

// fill decodes into each field the section that its toml tag names.
func (f *file) fill(settings reflect.Value) error {
	for _, field := range reflect.VisibleFields(settings.Type()) {
		if field.Type == reflect.TypeFor[Folder]() {
			folder, _ := filepath.Abs(filepath.Dir(f.path))
			settings.FieldByIndex(field.Index).SetString(folder)
		}
		name := field.Tag.Get("toml")
		if section, ok := f.sections[name]; ok && name != "" {
			f.claimed = append(f.claimed, name)
			if err := f.meta.PrimitiveDecode(section, settings.FieldByIndex(field.Index).Addr().Interface()); err != nil {
				return fmt.Errorf("%s: %w", f.path, err)
			}
		}
	}
	return nil
}

// CheckUnknown names a key of remora.toml that no struct has taken.
func (s *Source) CheckUnknown() error {
	f := &s.file
	for _, key := range f.meta.Keys() {
		if !slices.Contains(f.claimed, key[0]) {
			return fmt.Errorf("%s: unknown key %q", f.path, key[0])
		}
	}
	if left := f.meta.Undecoded(); len(left) > 0 {
		return fmt.Errorf("%s: unknown key %q", f.path, left[0].String())
	}
	return nil
}
