// Package storage keeps each chat's named files apart from its workspace: under the data folder, or in S3.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"remora/internal/chat"
	"remora/internal/ctxio"
	"remora/internal/workspace"
)

const (
	// MostBytes is the size of the largest artifact.
	MostBytes = 1_000_000_000
	// longestKey leaves room within a file system's 255 bytes.
	longestKey = 240
)

// ErrNotFound means that the chat has no artifact of that name.
var ErrNotFound = errors.New("this chat has no such artifact")

// Artifact is an entry of a listing.
type Artifact struct {
	Name  string
	Size  int64
	Saved time.Time
}

// backend holds files under flat keys, a folder a chat. Its put is whole or not at all.
type backend interface {
	put(ctx context.Context, id chat.ID, key string, content *io.SectionReader) error
	get(ctx context.Context, id chat.ID, key string) (io.ReadCloser, error)
	// list returns keys as the names.
	list(ctx context.Context, id chat.ID, prefix string) ([]Artifact, error)
	erase(ctx context.Context, id chat.ID) error
}

// Store is safe for concurrent use, also by several processes.
type Store struct {
	backend backend
	local   folder
}

// Keys are flat, so that "a" and "a/b" can both be names on any backend.
var (
	toKey   = strings.NewReplacer("%", "%25", "/", "%2F")
	fromKey = strings.NewReplacer("%25", "%", "%2F", "/")
)

// New returns the store under a data folder or, if one is named, in a bucket. Whatever is wrong with either shows on use.
func New(data string, s3 S3) *Store {
	s := &Store{local: folder(filepath.Join(data, workspace.ArtifactsDir))}
	s.backend = s.local
	if s3.Bucket != "" {
		s.backend = bucket{s3.Bucket, sync.OnceValues(s3.client)}
	}
	return s
}

// Local reports whether new artifacts go on this machine's disk.
func (s *Store) Local() bool { return s.backend == s.local }

// CheckName says why a name cannot be an artifact's.
func CheckName(name string) error {
	switch {
	case !fs.ValidPath(name) || name == "." || strings.ContainsFunc(name, unicode.IsControl) || strings.Contains(name, `\`):
		return fmt.Errorf("%q cannot name an artifact; use a name such as reports/march.pdf", name)
	case len(toKey.Replace(name)) > longestKey:
		return fmt.Errorf("an artifact's name may have at most %d bytes", longestKey)
	}
	return nil
}

// Put saves an artifact, replacing one of the same name.
func (s *Store) Put(ctx context.Context, id chat.ID, name string, content *io.SectionReader) error {
	if err := CheckName(name); err != nil {
		return err
	}
	if content.Size() > MostBytes {
		return errors.New("an artifact may have at most 1 GB")
	}
	return s.backend.put(ctx, id, toKey.Replace(name), content)
}

// Get copies an artifact to out.
func (s *Store) Get(ctx context.Context, id chat.ID, name string, out io.Writer) (int64, error) {
	if err := CheckName(name); err != nil {
		return 0, err
	}
	content, err := s.backend.get(ctx, id, toKey.Replace(name))
	if err != nil {
		return 0, err
	}
	defer content.Close()
	return io.Copy(out, ctxio.Reader(ctx, content))
}

// List returns the artifacts whose names begin with prefix, in order of name.
func (s *Store) List(ctx context.Context, id chat.ID, prefix string) ([]Artifact, error) {
	list, err := s.backend.list(ctx, id, toKey.Replace(prefix))
	for i := range list {
		list[i].Name = fromKey.Replace(list[i].Name)
	}
	slices.SortFunc(list, func(a, b Artifact) int { return strings.Compare(a.Name, b.Name) })
	return list, err
}

// Erase removes all of a chat's artifacts, those from before a bucket was named too.
func (s *Store) Erase(ctx context.Context, id chat.ID) error {
	return errors.Join(s.local.erase(ctx, id), s.backend.erase(ctx, id))
}
