package attachments

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/internal/panics"
	"remora/internal/workspace"
	"remora/locales"
)

// packFolder is Pack for a folder, which goes as a zip that unpacks to one folder.
func packFolder(ctx context.Context, ws *workspace.Workspace, root *workspace.Root, rel string, req PackRequest, mask *masking) (chat.Outgoing, error) {
	name := path.Base(rel)
	if rel == "." {
		name = "workspace"
	}
	r, w := io.Pipe()
	defer r.Close()
	z := &zipper{root: root, mask: mask, archive: zip.NewWriter(w)}
	go func() { w.CloseWithError(panics.Catch(func() error { return z.write(ctx, rel, name) })) }()
	file, err := Spool(ws, name+".zip", http.MaxBytesReader(nil, r, req.Limits.Upload))
	if _, tooBig := errors.AsType[*http.MaxBytesError](err); tooBig {
		err = locales.New("folder.too_big").Code("Name", name).Size("Limit", uint64(req.Limits.Upload))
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
	root    *workspace.Root
	mask    *masking
	archive *zip.Writer
	files   int
	leftOut []string
}

func (z *zipper) write(ctx context.Context, folder, name string) error {
	if err := z.add(ctx, folder, name); err != nil {
		return err
	}
	if z.files == 0 {
		return locales.New("attachment.empty").Code("Name", name)
	}
	return z.archive.Close()
}

func (z *zipper) add(ctx context.Context, from, to string) error {
	info, err := z.root.Stat(from)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	header, err := zip.FileInfoHeader(info)
	if err != nil {
		return err
	}
	header.Name = z.mask.Text(to)
	header.Method = zip.Deflate
	if info.IsDir() {
		header.Name += "/"
	}
	entry, err := z.archive.CreateHeader(header)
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
			err = z.add(ctx, path.Join(from, name), path.Join(to, name))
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
