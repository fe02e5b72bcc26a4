package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"

	"remora/features/memory"
	"remora/features/pools"
	"remora/internal/chat"
	"remora/internal/datadir"
	"remora/internal/disk"
	"remora/internal/workspace"
	"remora/store"
	"remora/store/boltdb"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// folder makes a data folder. Content that begins with "->" makes a link.
func folder(t *testing.T, files map[string]string, write func(*store.Tx)) string {
	data := t.TempDir()
	db := must(boltdb.Open(filepath.Join(data, datadir.Database)))
	defer db.Close()
	records := must(store.Open(t.Context(), db))
	if write != nil {
		check(records.Update(t.Context(), "c", func(tx *store.Tx) error { write(tx); return nil }))
	}
	for name, content := range files {
		path := filepath.Join(data, name)
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "->"); ok {
			check(os.Symlink(strings.ReplaceAll(target, "$DATA", data), path))
		} else {
			check(os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return data
}

// tree describes everything in a folder but the database.
func tree(dir string, times bool) map[string]string {
	all := map[string]string{}
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if name := must(filepath.Rel(dir, path)); err == nil && name != "." && name != datadir.Database && (times || !entry.IsDir()) {
			if target, err := os.Readlink(path); err == nil {
				all[name] = "->" + target
			} else if !entry.IsDir() {
				all[name] = string(must(os.ReadFile(path)))
			}
			if info := must(entry.Info()); times {
				all[name] += fmt.Sprint(" ", info.Mode(), " ", info.ModTime().UnixNano())
			}
		}
		return err
	}))
	return all
}

func pack(t *testing.T, data string) ([]byte, Report) {
	var out bytes.Buffer
	report := must(Write(t.Context(), data, &out, "test"))
	return out.Bytes(), report
}

func unpack(t *testing.T, archive []byte) string {
	data := filepath.Join(t.TempDir(), `new "place"`, "data")
	must(Restore(t.Context(), bytes.NewReader(archive), data))
	t.Cleanup(func() { _ = disk.RemoveAll(data) })
	return data
}

func TestFilesComeBackWithTheirModesAndTimes(t *testing.T) {
	data := folder(t, map[string]string{
		"console-token": "t", "secrets/c/KEY": "s", "skills/a/SKILL.md": "k", "pools/p/files/shared/x": "p", "artifacts/c/a": "a", "some/new/feature": "n",
		"workspaces/c/سلام 👋.txt": "hi", "workspaces/c/bad\xff\nname": "", "workspaces/c/" + strings.Repeat("long/", 80) + "x": "deep",
		"workspaces/c/locked/run.sh": "#!", "workspaces/c/locked/link": "->../سلام 👋.txt", "workspaces/c/dangling": "->nowhere",
		"workspaces/c/app/pyvenv.cfg": "", "workspaces/c/app/main.py": "mine", "private/c/kernel/started": "",
	}, nil)
	check(os.Mkdir(filepath.Join(data, "workspaces/c/empty"), 0o750))
	check(os.Chmod(filepath.Join(data, "workspaces/c/locked/run.sh"), 0o500))
	check(os.Chmod(filepath.Join(data, "workspaces/c/locked"), 0o555))
	t.Cleanup(func() { _ = disk.RemoveAll(data) })
	archive, report := pack(t, data)
	if got, want := tree(unpack(t, archive), true), tree(data, true); !maps.Equal(got, want) || len(report.Notes) > 0 {
		t.Errorf("got %q\nwant %q\nnotes %q", got, want, report.Notes)
	}
}

func TestWhatIsLeftOut(t *testing.T) {
	otherDisk := t.TempDir()
	check(os.WriteFile(filepath.Join(otherDisk, "far"), []byte("far"), 0o600))
	files := map[string]string{
		"workspaces/c/a": "a", "workspaces/c/d/full": "->$DATA/workspaces/c/a", "workspaces/moved": "->" + otherDisk,
		"workspaces/c/out": "->" + otherDisk, "workspaces/c/up": "->../../..", "workspaces/c/round": "->d/../a",
	}
	for name := range strings.FieldsSeq(`serving locks/x downloaders/v/ready remora.db.7.new private/c/tmp/1 private/c/tables/t artifacts/c/%-1 secrets/c/.new1
		skills/.work/x workspaces/c/.venv/pyvenv.cfg workspaces/c/.venv/bin/python workspaces/c/site/node_modules/a/b.js`) {
		files[name] = "scratch"
	}
	data := folder(t, files, nil)
	check(syscall.Mkfifo(filepath.Join(data, "workspaces/c/pipe"), 0o600))
	archive, report := pack(t, data)
	want := map[string]string{"workspaces/c/a": "a", "workspaces/c/d/full": "->../a", "workspaces/moved/far": "far"}
	if got := tree(unpack(t, archive), false); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if notes := strings.Join(report.Notes, "\n"); len(report.Notes) != 3 || !strings.Contains(notes, `"workspaces/c/out" was left out`) {
		t.Errorf("the notes are:\n%s", notes)
	}
}

func TestRecordsFollowTheFolderAndDeletedOnesAreGone(t *testing.T) {
	const erased, said = "a-thing-that-was-forgotten", `{"path":"/old/private/c/outbox/1"}`
	data := folder(t, nil, func(tx *store.Tx) {
		tx.Send(chat.Address{}, chat.Outgoing{Text: said, Files: []chat.File{{Path: "/old/private/c/outbox/1", Thumbnail: "/old/private/c/outbox/2"}}})
		memory.AddNote(tx, memory.Note{Text: strings.Repeat(erased, 2000)}, "")
	})
	path := filepath.Join(data, datadir.Database)
	db := must(boltdb.Open(path))
	check(must(store.Open(t.Context(), db)).Update(t.Context(), "c", func(tx *store.Tx) error { memory.DeleteNote(tx, 1); return nil }))
	check(db.Close())
	archive, _ := pack(t, data)
	if plain := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(archive))))); bytes.Contains(plain, []byte(erased)) || !bytes.Contains(must(os.ReadFile(path)), []byte(erased)) {
		t.Error("a deleted record should linger in the database's free pages, and not be in a backup")
	}
	data = unpack(t, archive)
	db = must(boltdb.Open(filepath.Join(data, datadir.Database)))
	defer db.Close()
	check(must(store.Open(t.Context(), db)).View(t.Context(), "c", func(tx *store.Tx) error {
		msg := store.Outbox.All(tx)[0].Message
		if file := msg.Files[0]; file.Path != data+"/private/c/outbox/1" || file.Thumbnail != data+"/private/c/outbox/2" || msg.Text != said {
			t.Errorf("the letter is %+v", msg)
		}
		return nil
	}))
}

func TestABusyBotIsBackedUpWhole(t *testing.T) {
	data := folder(t, map[string]string{"workspaces/c/file": "first"}, nil)
	db, mux := must(boltdb.Open(filepath.Join(data, datadir.Database))), http.NewServeMux()
	defer db.Close()
	server := httptest.NewServer(mux)
	defer server.Close()
	defer must(Offer(mux, server.URL, data, db))()
	stranger, err := http.Post(server.URL+route, "", nil)
	check(err)
	stranger.Body.Close()
	if stranger.StatusCode != http.StatusNotFound {
		t.Errorf("without the token: %s", stranger.Status)
	}
	records, ws := must(store.Open(t.Context(), db)), workspace.NewSet(data).Open("c")
	work := func(n int) {
		check(records.Update(t.Context(), "c", func(tx *store.Tx) error {
			pools.Cursors.Put(tx, "a", uint64(n))
			pools.Cursors.Put(tx, "z", uint64(n))
			return nil
		}))
		must(ws.Record(t.Context(), fmt.Sprint(n), func() error {
			return os.WriteFile(filepath.Join(ws.Dir(), fmt.Sprint(n%3)), bytes.Repeat(fmt.Append(nil, n), 40<<10), 0o644)
		}))
	}
	must(ws.Record(t.Context(), "delete", func() error { return os.Remove(filepath.Join(ws.Dir(), "file")) }))
	busy, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	work(0)
	wg.Go(func() {
		for n := 1; busy.Err() == nil && n < 90; n++ {
			work(n)
		}
	})
	for range 3 {
		archive, _ := pack(t, data)
		moved := unpack(t, archive)
		copied := must(boltdb.Open(filepath.Join(moved, datadir.Database)))
		check(must(store.Open(t.Context(), copied)).View(t.Context(), "c", func(tx *store.Tx) error {
			if rows := pools.Cursors.All(tx); len(rows) != 2 || rows[0].Value != rows[1].Value {
				t.Errorf("half of a transaction: %v", rows)
			}
			return nil
		}))
		check(copied.Close())
		must(workspace.NewSet(moved).Open("c").History().Reverse(t.Context(), workspace.Reversal{ID: "r", Choose: func([]string) (string, error) { return "delete", nil }}))
		if got := tree(moved, false)["workspaces/c/file"]; got != "first" {
			t.Errorf("undo gave %q", got)
		}
	}
	if _, err := Restore(t.Context(), bytes.NewReader(craft(1, nil)), data); err == nil || !strings.Contains(err.Error(), "a bot is using") {
		t.Errorf("restoring under it: %v", err)
	}
}

// craft makes an archive that no backup would. A file's Uname is its content.
func craft(version int, entries []tar.Header) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	if version > 0 {
		entries = slices.Insert(entries, 0, tar.Header{Name: manifestName, Uname: fmt.Sprintf(`{"layout":%d,"version":"v9"}`, version)})
	}
	for _, entry := range entries {
		content := entry.Uname
		entry.Size, entry.Uname, entry.Mode = int64(len(content)), "", 0o700
		check(w.WriteHeader(&entry))
		must(io.WriteString(w, content))
	}
	check(w.Close())
	check(zipped.Close())
	return out.Bytes()
}

func TestBadArchivesAreRefusedAndLeaveNothing(t *testing.T) {
	noise := make([]byte, 20_000)
	must(rand.NewChaCha8([32]byte{1}).Read(noise))
	good, _ := pack(t, folder(t, map[string]string{"workspaces/c/noise": string(noise)}, nil))
	flipped := bytes.Clone(good)
	flipped[len(good)/2] ^= 1
	newer := folder(t, nil, nil)
	db := must(boltdb.Open(filepath.Join(newer, datadir.Database)))
	check(db.Update(t.Context(), store.Global, func(kv store.KV) error { return kv.Put("format\x1f", []byte("999")) }))
	check(db.Close())
	newerData, _ := pack(t, newer)
	within := func(entries ...tar.Header) []byte {
		return craft(1, append([]tar.Header{{Name: "data/w/"}, {Name: "data/w/c/"}}, entries...))
	}
	link := func(name, target string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: "data/w/c/" + name, Linkname: target}
	}
	outside := t.TempDir()
	for _, c := range []struct {
		name, want string
		archive    []byte
	}{
		{"empty", "not an archive made by", nil},
		{"text", "not an archive made by", []byte("a shopping list, not a backup")},
		{"another tar", "not an archive made by", craft(0, []tar.Header{{Name: "data/remora.db", Uname: "x"}})},
		{"cut at the start", "cut off", good[:30]},
		{"cut in a file", "cut off", good[:len(good)/2]},
		{"cut in the checksum", "cut off", good[:len(good)-3]},
		{"one bit", "damaged", flipped},
		{"newer layout", `newer Remora ("v9")`, craft(layout+1, nil)},
		{"newer records", "run a newer Remora", newerData},
		{"no database", "no database", within()},
		{"false database", "database cannot be opened", within(tar.Header{Name: "data/remora.db", Uname: "text"})},
		{"linked database", "no backup does", within(tar.Header{Typeflag: tar.TypeSymlink, Name: "data/remora.db", Linkname: "w"})},
		{"dots", "lead out", within(tar.Header{Name: "data/../../x"})},
		{"absolute", "lead out", within(tar.Header{Name: outside + "/x"})},
		{"absolute link", "lead out", within(link("l", outside))},
		{"link upwards", "lead out", within(link("l", "../../.."))},
		{"link by a link", "lead out", within(link("a", "../.."), link("b", "a/.."))},
		{"through a link", "lead out", within(link("a", "../.."), link("a/b", "../.."))},
		{"over a link", "twice", within(link("a", "b"), tar.Header{Name: "data/w/c/a"})},
		{"hard link", "not a file", within(tar.Header{Typeflag: tar.TypeLink, Name: "data/w/h", Linkname: "../x"})},
	} {
		data := filepath.Join(outside, "data")
		if _, err := Restore(t.Context(), bytes.NewReader(c.archive), data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", c.name, err)
		}
		if left := tree(outside, true); len(left) > 0 {
			t.Fatalf("%s left %q", c.name, left)
		}
	}
}

func TestRestoreTakesOnlyAnEmptyFolder(t *testing.T) {
	used := folder(t, map[string]string{"workspaces/c/a": "mine"}, nil)
	archive, _ := pack(t, used)
	before := tree(used, true)
	if _, err := Restore(t.Context(), bytes.NewReader(archive), used); err == nil || !strings.Contains(err.Error(), "not empty") || !maps.Equal(tree(used, true), before) {
		t.Errorf("into a used folder: %v", err)
	}
	killed := t.TempDir()
	check(os.MkdirAll(filepath.Join(killed, staging, "workspaces"), 0o700))
	check(os.Mkdir(filepath.Join(killed, "lost+found"), 0o700))
	if CheckFinished(killed) == nil {
		t.Error("a bot could start on half a restore")
	}
	var second error
	midway := readFunc(func() { _, second = Restore(t.Context(), bytes.NewReader(archive), killed) })
	must(Restore(t.Context(), io.MultiReader(iotest.OneByteReader(bytes.NewReader(archive[:len(archive)-4])), midway, bytes.NewReader(archive[len(archive)-4:])), killed))
	if second == nil || CheckFinished(killed) != nil || tree(killed, false)["workspaces/c/a"] != "mine" {
		t.Errorf("the second restore said %v, and the folder holds %q", second, tree(killed, false))
	}
}

type readFunc func()

func (f readFunc) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestTheFileIsPrivateAndWholeOrAbsent(t *testing.T) {
	data, dir := folder(t, nil, nil), t.TempDir()
	file, other := filepath.Join(dir, "b.tar.gz"), filepath.Join(dir, "thesis.txt")
	check(os.WriteFile(other, []byte("years of work"), 0o644))
	must(Save(t.Context(), data, file, ""))
	must(Save(t.Context(), data, file, ""))
	if mode := must(os.Stat(file)).Mode(); mode != 0o600 {
		t.Errorf("its mode is %v", mode)
	}
	before := tree(dir, true)
	broken := folder(t, map[string]string{"workspaces": "->" + filepath.Join(dir, "unmounted")}, nil)
	for want, args := range map[string][2]string{
		"is not a backup": {data, other}, "inside the data folder": {data, filepath.Join(data, "b")}, "cannot write": {data, filepath.Join(dir, "no/b")},
		"has no remora.db": {t.TempDir(), file}, "leads nowhere": {broken, file},
	} {
		if _, err := Save(t.Context(), args[0], args[1], ""); err == nil || !strings.Contains(err.Error(), want) || !maps.Equal(tree(dir, true), before) {
			t.Errorf("want %q and no change, got %v", want, err)
		}
	}
}

func TestOnlyAChatsUnreadableFilesArePassedOver(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read anything")
	}
	data := folder(t, map[string]string{"workspaces/c/file": "", "workspaces/c/folder/x": "", "secrets/c/KEY": ""}, nil)
	t.Cleanup(func() { _ = disk.RemoveAll(data) })
	check(os.Chmod(filepath.Join(data, "workspaces/c/file"), 0))
	check(os.Chmod(filepath.Join(data, "workspaces/c/folder"), 0))
	if _, report := pack(t, data); len(report.Notes) != 2 {
		t.Errorf("the notes are %q", report.Notes)
	}
	check(os.Chmod(filepath.Join(data, "secrets/c/KEY"), 0))
	if _, err := Write(t.Context(), data, io.Discard, ""); err == nil || !strings.Contains(err.Error(), "secrets/c/KEY") {
		t.Errorf("got %v", err)
	}
}

func TestRootRestoresForTheFoldersOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	archive, _ := pack(t, folder(t, map[string]string{"workspaces/c/a": "a", "workspaces/c/link": "->a"}, nil))
	data := t.TempDir()
	check(os.Chown(data, 10001, 10001))
	must(Restore(t.Context(), bytes.NewReader(archive), data))
	for _, name := range []string{datadir.Database, "workspaces", "workspaces/c/a", "workspaces/c/link"} {
		if owner := must(os.Lstat(filepath.Join(data, name))).Sys().(*syscall.Stat_t).Uid; owner != 10001 {
			t.Errorf("%s belongs to %d", name, owner)
		}
	}
}
