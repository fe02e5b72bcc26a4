package attachments

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/locales"
)

var errOverLimit = errors.New("over the limit")

// folderAt reports whether a path is a folder, and returns it resolved.
func folderAt(ws *workspace.Workspace, name string) (string, bool) {
	rel, err := ws.Resolve(name)
	if err != nil {
		return "", false
	}
	root, err := ws.Root()
	if err != nil {
		return "", false
	}
	defer root.Close()
	info, err := root.Stat(rel)
	return rel, err == nil && info.IsDir()
}

// packFolder is Pack for a folder, which goes as a zip that unpacks to one folder.
func packFolder(ctx context.Context, ws *workspace.Workspace, rel string, req PackRequest, mask *masking) (chat.Outgoing, error) {
	root, err := ws.Root()
	if err != nil {
		return chat.Outgoing{}, err
	}
	defer root.Close()
	z := &zipper{root: root, mask: mask, from: rel, name: path.Base(rel), room: req.Limits.Upload}
	if rel == "." {
		z.name = "workspace"
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(z.write(ctx, w)) }()
	file, err := Spool(ws, z.name+".zip", r)
	if errors.Is(err, errOverLimit) {
		err = locales.New("folder.too_big").Code("Name", z.name).With("Limit", humanize.Bytes(uint64(req.Limits.Upload)))
	}
	if err != nil {
		return chat.Outgoing{}, err
	}
	file.Source = req.Path
	msg := chat.Outgoing{Files: []chat.File{file}}
	slices.Sort(z.leftOut)
	if len(z.leftOut) > 0 {
		msg.Text = locales.New("folder.left_out").Code("Names", chat.Clip(strings.Join(slices.Compact(z.leftOut), ", "), 200)).Markdown(req.Language)
	}
	msg.Text = strings.TrimSpace(msg.Text + "\n\n" + mask.note(req.Language))
	return msg, nil
}

type zipper struct {
	root       *workspace.Root
	mask       *masking
	from, name string
	room       int64
	out        io.Writer
	files      int
	leftOut    []string
}

func (z *zipper) Write(p []byte) (int, error) {
	z.room -= int64(len(p))
	if z.room < 0 {
		return 0, errOverLimit
	}
	return z.out.Write(p)
}

func (z *zipper) write(ctx context.Context, out io.Writer) error {
	z.out = out
	archive := zip.NewWriter(z)
	if err := z.add(ctx, archive, z.from, z.name); err != nil {
		return err
	}
	if z.files == 0 {
		return locales.New("attachment.empty").Code("Name", z.name)
	}
	return archive.Close()
}

func (z *zipper) add(ctx context.Context, archive *zip.Writer, from, to string) error {
	info, err := z.root.Stat(from)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	header, err := zip.FileInfoHeader(info)
	if err != nil {
		return err
	}
	header.Name, header.Method = z.mask.Text(to), zip.Deflate
	if info.IsDir() {
		header.Name += "/"
	}
	entry, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return z.copy(ctx, entry, from)
	}
	children, err := z.root.ReadDir(from)
	for i := 0; i < len(children) && err == nil; i++ {
		switch name := children[i].Name(); {
		case name == ".remora":
		case z.skips(from, children[i]):
			z.leftOut = append(z.leftOut, name)
		default:
			err = z.add(ctx, archive, path.Join(from, name), path.Join(to, name))
		}
	}
	return err
}

func (z *zipper) copy(ctx context.Context, to io.Writer, from string) error {
	f, err := z.root.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })()
	z.files++
	content, err := z.mask.read(f)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, content)
	return err
}

// skips leaves out links, and what can be installed or cloned again.
func (z *zipper) skips(dir string, entry fs.DirEntry) bool {
	if !entry.IsDir() {
		return !entry.Type().IsRegular()
	}
	_, err := z.root.Lstat(path.Join(dir, entry.Name(), "pyvenv.cfg"))
	return err == nil || slices.Contains([]string{"node_modules", ".git", "__pycache__"}, entry.Name())
}
