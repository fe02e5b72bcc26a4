package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"remora/internal/ctxio"
	"remora/internal/datadir"
	"remora/internal/disk"
	"remora/store/damage"
)

// Save writes the archive of a data folder to a private file, which appears whole or not at all.
func Save(ctx context.Context, data, file, version string) (Report, error) {
	if err := checkDestination(data, file); err != nil {
		return Report{}, err
	}
	out, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file)+".*.part")
	if err != nil {
		return Report{}, fmt.Errorf("cannot write in %s: %w", filepath.Dir(file), errors.Unwrap(err))
	}
	defer os.Remove(out.Name())
	report, err := Write(ctx, data, out, version)
	if err == nil {
		err = out.Sync()
	}
	if err := errors.Join(err, out.Close()); err != nil {
		return report, err
	}
	if err := os.Rename(out.Name(), file); err != nil {
		return report, err
	}
	return report, disk.SyncFolder(filepath.Dir(file))
}

// checkDestination lets a backup replace only an earlier one, and keeps it out of its own source.
func checkDestination(data, file string) error {
	if info, err := os.Lstat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !isBackup(file)) {
		return fmt.Errorf("%s exists and is not a backup: name a new file", file)
	}
	dir, err := filepath.Abs(filepath.Dir(file))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", file, err)
	}
	source, _ := filepath.EvalSymlinks(data)
	if rel, _ := filepath.Rel(source, dir); filepath.IsLocal(rel) {
		return fmt.Errorf("%s is inside the data folder: name a file outside %s", file, data)
	}
	return nil
}

func isBackup(file string) bool {
	in, err := os.Open(file)
	if err != nil {
		return false
	}
	defer in.Close()
	_, err = openArchive(in)
	return err == nil
}

// Write streams the archive of a data folder, whose bot may be running. The database is
// taken first, so every file that a record names existed by then.
func Write(ctx context.Context, data string, out io.Writer, version string) (Report, error) {
	made := time.Now()
	database, size, err := reach(ctx, data, "")
	if err != nil {
		return Report{}, err
	}
	defer database.Close()
	// A database that has lost records is not saved until someone has been shown that.
	if err := damage.Unseen(data); err != nil {
		return Report{}, err
	}
	buffered := bufio.NewWriterSize(out, 1<<18)
	zipped, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed)
	p := &packer{ctx: ctx, data: data, tar: tar.NewWriter(zipped), report: Report{Made: made}}
	if file, ok := out.(*os.File); ok {
		p.self, _ = file.Stat()
	}
	text, _ := json.Marshal(manifest{layout, version, made.UTC()})
	entry := func(kind byte, name string, mode, size int64) *tar.Header {
		return &tar.Header{Typeflag: kind, Name: name, Mode: mode, Size: size, ModTime: made}
	}
	// Once one entry has failed, the tar writer refuses the next.
	err = cmp.Or(
		p.put(entry(tar.TypeReg, manifestName, 0o600, int64(len(text))), bytes.NewReader(text)),
		p.put(entry(tar.TypeDir, top+"/", 0o700, 0), nil),
		p.put(entry(tar.TypeReg, path.Join(top, datadir.Database), 0o600, size), database),
	)
	for _, step := range []func() error{database.Close, p.walk, p.tar.Close, zipped.Close, buffered.Flush} {
		if err == nil {
			err = step()
		}
	}
	return p.report, err
}

// packer writes one archive.
type packer struct {
	ctx  context.Context
	data string
	tar  *tar.Writer
	// self is the file being written, which a shell may have put in the data folder.
	self   fs.FileInfo
	report Report
}

func (p *packer) put(header *tar.Header, content io.Reader) error {
	// Only PAX keeps times to the nanosecond, and open approvals rest on them.
	header.Format = tar.FormatPAX
	if err := p.tar.WriteHeader(header); err != nil || content == nil {
		return err
	}
	if header.Name != manifestName {
		p.report.Files++
		p.report.Bytes += header.Size
	}
	_, err := io.CopyN(p.tar, ctxio.Reader(p.ctx, content), header.Size)
	return err
}
