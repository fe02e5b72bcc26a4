package storage_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"remora/internal/chat"
	"remora/test/kit/s3test"
	"remora/tools/artifacts/storage"
)

func text(s string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(s), 0, int64(len(s)))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func names(t *testing.T, s *storage.Store, id chat.ID, prefix string) (names []string) {
	t.Helper()
	list, err := s.List(t.Context(), id, prefix)
	must(t, err)
	for _, artifact := range list {
		names = append(names, artifact.Name)
	}
	return names
}

func contract(t *testing.T, s *storage.Store) {
	ctx := t.Context()
	holds := func(id chat.ID, name, want string) {
		t.Helper()
		var got bytes.Buffer
		if n, err := s.Get(ctx, id, name, &got); err != nil || got.String() != want || n != int64(len(want)) {
			t.Errorf("%s holds %.40q (%d bytes), %v", name, got.String(), n, err)
		}
	}
	if got := names(t, s, "c-1", ""); got != nil {
		t.Errorf("a new chat has %q", got)
	}
	odd := []string{"%-x", ".hidden", "a", "a b+c&d=e?#<.txt", "a%2Fb", "a/b", "گزارش/فروش ۱۴۰۵.xlsx", "报告.pdf"}
	for _, name := range odd {
		must(t, s.Put(ctx, "c-1", name, text("in "+name)))
	}
	for _, name := range odd {
		holds("c-1", name, "in "+name)
	}
	if all, some := names(t, s, "c-1", ""), names(t, s, "c-1", "a/"); !slices.Equal(all, odd) || !slices.Equal(some, []string{"a/b"}) {
		t.Errorf("listed %q and %q", all, some)
	}

	big := make([]byte, 9<<20)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(big)
	for _, content := range []string{"", string(big), "last"} {
		must(t, s.Put(ctx, "c-12", "a", text(content)))
		holds("c-12", "a", content)
	}
	stopped, stop := context.WithCancel(ctx)
	stop()
	shrunk := io.NewSectionReader(strings.NewReader("half"), 0, 8)
	huge := io.NewSectionReader(strings.NewReader(""), 0, storage.MostBytes+1)
	for i, err := range []error{s.Put(stopped, "c-12", "a", text("no")), s.Put(ctx, "c-12", "a", shrunk), s.Put(ctx, "c-12", "a", huge)} {
		if err == nil {
			t.Errorf("bad save %d passed", i)
		}
	}
	holds("c-12", "a", "last")
	if list, err := s.List(ctx, "c-12", ""); err != nil || len(list) != 1 || list[0].Size != 4 || time.Since(list[0].Saved).Abs() > time.Hour {
		t.Errorf("listed %+v, %v", list, err)
	}

	if _, err := s.Get(ctx, "c-12", "a/b", io.Discard); !errors.Is(err, storage.ErrNotFound) {
		t.Errorf("another chat's: %v", err)
	}
	for _, name := range []string{"", ".", "..", "../c-1/a", "/a", "a/", "a\nb", "\xff", strings.Repeat("é", 121)} {
		if _, err := s.Get(ctx, "c-12", name, io.Discard); err == nil || !strings.Contains(err.Error(), "name") || s.Put(ctx, "c-12", name, text("x")) == nil {
			t.Errorf("the name %q: %v", name, err)
		}
	}

	must(t, s.Erase(ctx, "c-1"))
	must(t, s.Erase(ctx, "c-1"))
	if got := names(t, s, "c-1", ""); got != nil {
		t.Errorf("left: %q", got)
	}
	holds("c-12", "a", "last")
}

func TestLocal(t *testing.T) { contract(t, storage.New(t.TempDir(), storage.S3{})) }

func TestS3(t *testing.T) {
	bucket, kill := s3test.Start(t)
	data := t.TempDir()
	local := storage.New(data, storage.S3{})
	must(t, local.Put(t.Context(), "c-1", "from before", text("x")))
	contract(t, storage.New(data, bucket))
	if left := slices.Concat(names(t, local, "c-1", ""), names(t, local, "c-12", "")); len(left) > 0 {
		t.Errorf("on the disk: %q", left)
	}

	fails := func(want string, change func(*storage.S3)) {
		t.Helper()
		broken := bucket
		change(&broken)
		if _, err := storage.New(data, broken).Get(t.Context(), "c-12", "a", io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	fails("must set REMORA_S3_ACCESS_KEY", func(s *storage.S3) { s.SecretKey = "" })
	fails("refused the key", func(s *storage.S3) { s.SecretKey = "mistyped" })
	fails("refused the key", func(s *storage.S3) { s.AccessKey = "mistyped" })
	fails(`no bucket "other"`, func(s *storage.S3) { s.Bucket = "other" })
	fails("without the bucket", func(s *storage.S3) { s.Endpoint += "/remora" })
	kill()
	fails("does not answer", func(*storage.S3) {})
	if err := storage.New(data, bucket).Erase(t.Context(), "c-12"); err == nil {
		t.Error("erased with the server down")
	}
}
