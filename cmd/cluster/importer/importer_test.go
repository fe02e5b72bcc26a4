package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remora/features/memory"
	"remora/features/schedules"
	"remora/internal/chat"
	"remora/internal/datadir"
	"remora/internal/transcript"
	"remora/store"
	"remora/store/boltdb"
	"remora/store/postgres"
	"remora/test/kit/dbtest"
	"remora/test/kit/s3test"
	"remora/tools/artifacts/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

func change(t *testing.T, source string, id chat.ID, fn func(*store.Tx)) {
	db, err := boltdb.Open(filepath.Join(source, datadir.Database))
	must(t, err)
	defer db.Close()
	records, err := store.Open(t.Context(), db)
	must(t, err)
	must(t, records.Update(t.Context(), id, func(tx *store.Tx) error {
		fn(tx)
		return nil
	}))
}

var home = chat.Address{Platform: "test", Chat: "1"}

// newSource makes a data folder that was at "/old place" while its bot ran.
func newSource(t *testing.T) string {
	source := t.TempDir()
	for name, content := range map[string]string{
		"workspaces/a/docs/plan.txt": "plan", "private/a/outbox/1": "spooled", "secrets/a/KEY": "hush", "downloaders/x/ready": "",
	} {
		write(t, source, name, content)
	}
	must(t, os.Symlink("docs/plan.txt", filepath.Join(source, "workspaces/a/link")))
	must(t, storage.New(source, storage.S3{}).Put(t.Context(), "a", "reports/100%.txt", io.NewSectionReader(strings.NewReader("kept"), 0, 4)))
	change(t, source, "a", func(tx *store.Tx) {
		for range pageRecords + 1 {
			store.History.Append(tx, "main", transcript.Message{Parts: []transcript.Part{{Text: `{"path":"/x/private/a/outbox/1"}`}}})
		}
		memory.AddNote(tx, memory.Note{}, "tea")
		schedules.Schedules.Put(tx, "s", schedules.Schedule{})
		tx.SetDue(schedules.KindSchedule, "s", time.Now().Add(time.Hour))
		store.Conversations.Put(tx, "main", store.Conversation{Run: &store.Run{Calls: []store.Call{{State: store.CallAsking}, {}}}})
		tx.Send(home, chat.Outgoing{Files: []chat.File{{Path: "/old place/private/a/outbox/1", Thumbnail: "/private/a/outbox/1"}}})
	})
	return source
}

// describe lists all that could be noticed of a folder but for what lies under skipped names.
func describe(t *testing.T, dir string, skipped ...string) string {
	var b strings.Builder
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		for _, name := range skipped {
			if path == "." || strings.HasPrefix(path, name) {
				return err
			}
		}
		info, _ := entry.Info()
		sum, _ := fingerprint(filepath.Join(dir, path))
		fmt.Fprintf(&b, "%s %v %v %x\n", path, info.Mode(), info.ModTime(), sum)
		return err
	}))
	return b.String()
}

func TestImport(t *testing.T) {
	server := dbtest.StartPostgreSQL(t)
	for name, test := range map[string]func(*testing.T, string, Target){
		"all arrives and the source stays": allArrives,
		"an interrupted one is finished":   interrupted,
		"in place, with a bucket":          inPlace,
		"a damaged record is refused":      damagedRecord,
		"refusals":                         refusals,
	} {
		t.Run(name, func(t *testing.T) {
			db, err := postgres.Open(t.Context(), server.NewDatabase(t))
			must(t, err)
			defer db.Close()
			test(t, newSource(t), Target{DB: db, Data: filepath.Join(t.TempDir(), `new "$1" <data>`)})
		})
	}
	t.Run("a running cluster", func(t *testing.T) {
		var dbs [2]*postgres.DB
		for i := range dbs {
			var err error
			dbs[i], err = postgres.Open(t.Context(), server.URL)
			must(t, err)
			defer dbs[i].Close()
		}
		refused(t, newSource(t), Target{DB: dbs[0], Data: t.TempDir()}, "stop the cluster")
	})
}

func TestACountThatDiffersIsNamed(t *testing.T) {
	db, err := boltdb.Open(filepath.Join(newSource(t), datadir.Database))
	must(t, err)
	defer db.Close()
	want, err := count(t.Context(), db)
	must(t, err)
	must(t, verifyCounts(t.Context(), db, want))
	records, err := store.Open(t.Context(), db)
	must(t, err)
	must(t, records.Write(t.Context(), "a", func(tx *store.Tx) { schedules.Delete(tx, "s") }))
	if err := verifyCounts(t.Context(), db, want); fmt.Sprint(err) != "the count of schedules is 1 in the source, but 0 in the cluster" {
		t.Errorf("got %v", err)
	}
}

func refused(t *testing.T, source string, to Target, why string) {
	t.Helper()
	if _, err := Run(t.Context(), source, to); err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("got %v, want %q", err, why)
	}
}

func allArrives(t *testing.T, source string, to Target) {
	before := describe(t, source)
	report, err := Run(t.Context(), source, to)
	must(t, err)
	if want := []Count{{"chats", 1}, {"history", pageRecords + 1}, {"memory notes", 1}, {"schedules", 1}, {"open approvals", 1}}; !slices.Equal(report.Contents, want) ||
		report.Due != 2 || report.Files != 5 || report.Artifacts != 1 {
		t.Errorf("the report is %+v", report)
	}
	if want, got := describe(t, source, datadir.Database, "downloaders"), describe(t, to.Data, "none"); got != want || describe(t, source) != before {
		t.Errorf("the source was\n%s\nand the copy is\n%s", before, got)
	}
	must(t, CheckFinished(t.Context(), to.DB))
	records, err := store.Open(t.Context(), to.DB)
	must(t, err)
	must(t, records.View(t.Context(), "a", func(tx *store.Tx) error {
		file, said := store.Outbox.All(tx)[0].Message.Files[0], store.History.Newest(tx, "main", 1)[0].Value.Text()
		if want := filepath.Join(to.Data, "private/a/outbox/1"); file.Path != want || file.Thumbnail != want || !strings.Contains(said, `"/x/private`) {
			t.Errorf("the outbox has %+v, and the history %s", file, said)
		}
		return nil
	}))
	refused(t, source, to, "not empty")
}

// fuse is a context that fails from some look at it on.
type fuse struct {
	context.Context
	left atomic.Int32
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func interrupted(t *testing.T, source string, to Target) {
	write(t, source, "workspaces/a/gone/soon.txt", "x")
	change(t, source, "b", func(tx *store.Tx) { tx.Wake(store.KindTidy, "", time.Now()) })
	// Each try gets further, until one has left the chat's records but not finished.
	for looks, left := int32(1), 0; left == 0; looks += 3 {
		ctx := &fuse{Context: t.Context()}
		ctx.left.Store(looks)
		if _, err := Run(ctx, source, to); err == nil {
			t.Fatal("no try was interrupted late enough")
		}
		_, left, _ = dueWork(t.Context(), to.DB)
	}
	if CheckFinished(t.Context(), to.DB) == nil {
		t.Error("a bot could start on half an import")
	}
	refused(t, newSource(t), to, "part of an import")

	must(t, os.RemoveAll(filepath.Join(source, "workspaces/a/gone")))
	write(t, source, "workspaces/a/docs/plan.txt", "next")
	change(t, source, "b", func(tx *store.Tx) { tx.SetDue(store.KindTidy, "", time.Time{}) })
	change(t, source, "a", func(tx *store.Tx) { schedules.Delete(tx, "s") })
	report, err := Run(t.Context(), source, to)
	must(t, err)
	_, due, _ := dueWork(t.Context(), to.DB)
	if want, got := describe(t, source, datadir.Database, "downloaders"), describe(t, to.Data, "none"); got != want || !slices.Contains(report.Contents, Count{"schedules", 0}) || due != 1 {
		t.Errorf("%+v and %d due; the source is\n%s\nand the copy\n%s", report, due, want, got)
	}
}

func inPlace(t *testing.T, source string, to Target) {
	to.Data = source
	to.Bucket, _ = s3test.Start(t)
	before := describe(t, source)
	report, err := Run(t.Context(), source, to)
	must(t, err)
	var kept bytes.Buffer
	_, err = storage.New(t.TempDir(), to.Bucket).Get(t.Context(), "a", "reports/100%.txt", &kept)
	if err != nil || kept.String() != "kept" || !slices.Contains(report.Contents, Count{"memory notes", 1}) || describe(t, source) != before {
		t.Errorf("%+v; the bucket has %q, %v", report, &kept, err)
	}
}

func refusals(t *testing.T, source string, to Target) {
	refused(t, t.TempDir(), to, "not a data folder")
	refused(t, source, Target{DB: to.DB, Data: filepath.Join(source, "inner")}, "inside the other")
	bot, err := boltdb.Open(filepath.Join(source, datadir.Database))
	must(t, err)
	refused(t, source, to, "in use")
	must(t, bot.Close())
	write(t, to.Data, "workspaces/z/mine.txt", "mine")
	refused(t, source, to, "holds workspaces")
	must(t, CheckFinished(t.Context(), to.DB))
}

func damagedRecord(t *testing.T, source string, to Target) {
	db, err := boltdb.Open(filepath.Join(source, datadir.Database))
	must(t, err)
	must(t, db.Update(t.Context(), "a", func(kv store.KV) error {
		return kv.Put("history\x1fmain\x1f0000000000000001", []byte(`{"parts":`))
	}))
	must(t, db.Close())
	if _, err := Run(t.Context(), source, to); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("got %v", err)
	}
	if chats, err := to.DB.Chats(t.Context()); err != nil || len(chats) > 0 {
		t.Errorf("the cluster has %v, %v", chats, err)
	}
}
