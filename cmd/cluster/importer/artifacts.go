package importer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"

	"remora/internal/chat"
	"remora/tools/artifacts/storage"
)

const artifactsFolder = "artifacts"

// uploadArtifacts counts the source's artifacts and, if the cluster has a bucket, puts
// them there. It reads the folder itself, since listing a local store also tidies it.
func uploadArtifacts(ctx context.Context, source string, to Target) (n int, err error) {
	bucket := storage.New(to.Data, to.Bucket)
	keys, _ := fs.Glob(os.DirFS(filepath.Join(source, artifactsFolder)), "*/*")
	for _, key := range keys {
		// The name of one that was being written does not decode.
		name, unfinished := url.PathUnescape(path.Base(key))
		if unfinished != nil {
			continue
		}
		n++
		if to.Bucket.Bucket == "" {
			continue
		}
		if err := upload(ctx, bucket, chat.ID(path.Dir(key)), name, filepath.Join(source, artifactsFolder, key)); err != nil {
			return 0, fmt.Errorf("the artifact %s: %w", key, err)
		}
	}
	return n, nil
}

func upload(ctx context.Context, bucket *storage.Store, id chat.ID, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := bucket.Put(ctx, id, name, io.NewSectionReader(file, 0, info.Size())); err != nil {
		return err
	}
	got := sha256.New()
	if _, err := bucket.Get(ctx, id, name, got); err != nil {
		return err
	}
	want, err := fingerprint(path)
	if err == nil && want != string(got.Sum(nil)) {
		return fmt.Errorf("%s did not arrive as it was sent", name)
	}
	return err
}
