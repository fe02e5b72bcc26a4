package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// ArtifactsDir is in the data folder. Each chat's folder there counts against its quota.
	ArtifactsDir = "artifacts"
	// ownFolder, at the top of a workspace, holds the bot's working files.
	ownFolder = ".remora"
	// These two are in the private folder.
	scratchDir     = "tmp"
	checkpointsDir = "checkpoints"
)

// folders are where a workspace lies on the disk. Its methods keep to no rules and no quota.
type folders struct {
	// private is hidden from the chat. Only a workspace of a Set has artifacts.
	files, private, artifacts string
	// limits is here for its Reserve.
	limits *Limits
}

func (d *folders) openRoot() (*os.Root, error) {
	if err := os.MkdirAll(d.files, 0o755); err != nil {
		return nil, Explain(err, "")
	}
	root, err := os.OpenRoot(d.files)
	return root, Explain(err, "")
}

func (d *folders) makePrivate(name string) (string, error) {
	d.makeRoom()
	dir := filepath.Join(d.private, name)
	return dir, Explain(os.MkdirAll(dir, 0o700), "")
}

func (d *folders) scratch() string { return filepath.Join(d.private, scratchDir) }

func (d *folders) makeScratch() (string, error) {
	parent, err := d.makePrivate(scratchDir)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "")
	return dir, Explain(err, "")
}

// makeRoom frees a little of the bot's reserve if the disk is full, so that a journal can be written.
func (d *folders) makeRoom() { d.limits.Reserve.Look() }

func (d *folders) checkpoints(names ...string) string {
	return filepath.Join(append([]string{d.private, checkpointsDir}, names...)...)
}

func readDir(root *os.Root, path string) ([]fs.DirEntry, error) {
	dir, err := root.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return readEntries(int(dir.Fd()))
}

// readEntries lists an open folder in order of name.
func readEntries(fd int) ([]fs.DirEntry, error) {
	own, err := openFolder(fd, ".")
	if err != nil {
		return nil, err
	}
	dir := os.NewFile(uintptr(own), os.DevNull) // so that an entry's Info fails, and does not look it up by a path
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// openFolder follows no link.
func openFolder(parent int, name string) (int, error) {
	return unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

// inParent calls use with the open folder that holds path, and the path's last name.
func inParent(root *os.Root, path string, use func(dir int, name string) error) error {
	dir, err := root.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(int(dir.Fd()), filepath.Base(path))
}
