package boltdb

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/store"
	"remora/store/damage"
)

const chatCount = 120

var damageSeeds = flag.Int("damage-seeds", 60, "how many ways to damage the file")

func chatID(i int) chat.ID { return chat.ID(fmt.Sprintf("test-%03d", i)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func say(t *testing.T, s *store.Store, id chat.ID, texts ...string) error {
	return s.Update(t.Context(), id, func(tx *store.Tx) error {
		if store.Settings.Get(tx).Mode == "" {
			store.Settings.Put(tx, store.Chat{Mode: "auto", Home: chat.Address{Platform: "test", Chat: string(id[5:])}})
			store.Conversations.Put(tx, "main", store.Conversation{Epoch: 1})
		}
		for _, text := range texts {
			store.History.Append(tx, "main", transcript.Say(transcript.User, text))
		}
		tx.TidyLater()
		return nil
	})
}

func opened(t *testing.T, path string) (*DB, *store.Store) {
	t.Helper()
	db, err := OpenAndMend(path)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	db.file.Load().bolt.NoSync = true
	s, err := store.Open(t.Context(), db)
	must(t, err)
	return db, s
}

// sample makes a file with a tree of three levels, overflow pages, a paged index of due work and old copies of pages.
func sample(t *testing.T) []byte {
	path, random := filepath.Join(t.TempDir(), "db"), rand.New(rand.NewPCG(1, 1))
	db, s := opened(t, path)
	for round := range 4 {
		for i := range chatCount {
			size := []int{40, 300, 900, 900, 9000}[random.IntN(5)]
			must(t, say(t, s, chatID(i), fmt.Sprint(i, round, strings.Repeat("x", size))))
		}
	}
	head := db.file.Load().head.Load()
	must(t, db.Close())
	content, err := os.ReadFile(path)
	must(t, err)
	return content[:int64(head.pages)*head.pageSize]
}

func histories(t *testing.T, s *store.Store) map[chat.ID][]string {
	all := map[chat.ID][]string{}
	for i := range chatCount {
		must(t, s.View(t.Context(), chatID(i), func(tx *store.Tx) error {
			for _, entry := range store.History.After(tx, "main", 0, 0) {
				all[chatID(i)] = append(all[chatID(i)], entry.Value.Text())
			}
			return nil
		}))
	}
	return all
}

// layout lists a file's pages by their part in it, and the chats that have records in each.
func layout(t *testing.T, path string) (parts map[string][]uint64, holders map[uint64][]chat.ID) {
	raw, err := os.Open(path)
	must(t, err)
	defer raw.Close()
	head := readMetas(raw)[0]
	p := pagesOf(raw, head)
	records, due, _ := p.buckets(head.top)
	parts, holders = map[string][]uint64{"meta": {0, 1}, "top": {head.top}, "freelist": {head.freelist}}, map[uint64][]chat.ID{}
	must(t, due.walk(walk{page: func(n node, _ keyRange) bool {
		parts["due"] = append(parts["due"], n.id)
		return true
	}}))
	must(t, records.walk(walk{page: func(n node, _ keyRange) bool {
		for i := range p.length(n) {
			part := "leaf"
			if !n.leaf {
				part = "branch"
			} else if i > 0 {
				part = "overflow"
			}
			parts[part] = append(parts[part], n.id+i)
			for e := 0; n.leaf && e < n.count; e++ {
				id, _, _ := splitKey(n.key(e))
				holders[n.id+i] = append(holders[n.id+i], id)
			}
		}
		return true
	}}))
	if len(parts["branch"]) < 3 || len(parts["due"]) < 3 || len(parts["overflow"]) == 0 {
		t.Fatalf("the sample is too simple: %v", parts)
	}
	return parts, holders
}

// ruin zeroes a page or garbles it, whole or in part.
func ruin(t *testing.T, path string, id uint64, random *rand.Rand) {
	size := os.Getpagesize()
	from, length := 0, size
	if random.IntN(2) == 0 {
		from, length = []int{0, 16, 32, random.IntN(size / 2)}[random.IntN(4)], 16+random.IntN(size/4)
	}
	junk := make([]byte, length)
	if random.IntN(2) == 0 {
		for i := range junk {
			junk[i] = byte(random.Uint32())
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt(junk, int64(id)*int64(size)+int64(from))
	must(t, errors.Join(err, file.Close()))
}

func TestDamageStaysWithTheChatsOnThosePages(t *testing.T) {
	good, master := sample(t), filepath.Join(t.TempDir(), "db")
	must(t, os.WriteFile(master, good, 0o600))
	parts, holders := layout(t, master)
	_, whole := opened(t, master)
	before := histories(t, whole)
	for seed := range uint64(*damageSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, path := rand.New(rand.NewPCG(seed, 2)), filepath.Join(t.TempDir(), "db")
			must(t, os.WriteFile(path, good, 0o600))
			var db *DB
			var s *store.Store
			if seed%2 == 0 {
				db, s = opened(t, path)
			}
			hit, chosen := map[chat.ID]bool{}, map[string]bool{}
			for range 1 + random.IntN(4) {
				part := slices.Sorted(maps.Keys(parts))[random.IntN(len(parts))]
				id := parts[part][random.IntN(len(parts[part]))]
				ruin(t, path, id, random)
				t.Log(part, id)
				chosen[part] = true
				for _, holder := range holders[id] {
					hit[holder] = true
				}
			}
			if db == nil {
				db, s = opened(t, path)
			}
			if seed%4 < 2 { // Otherwise a reader meets the damage first.
				writeToAll(t, s)
			}
			histories(t, s)
			must(t, db.Check())
			if seed%4 >= 2 {
				writeToAll(t, s)
			}
			// With the list of free pages gone as well as a way down, only histories can be vouched for.
			blind := (chosen["freelist"] || chosen["meta"]) && (chosen["top"] || chosen["branch"])
			wantMended(t, db, s, before, hit, blind, chosen["due"] && len(hit) > 0)
		})
	}
}

func writeToAll(t *testing.T, s *store.Store) {
	var writers sync.WaitGroup
	for i := range chatCount {
		writers.Go(func() {
			err := say(t, s, chatID(i), "afterwards")
			if errors.Is(err, store.ErrDamaged) {
				err = say(t, s, chatID(i), "afterwards")
			}
			if err != nil {
				t.Errorf("%s cannot write: %v", chatID(i), err)
			}
		})
	}
	writers.Wait()
}

func wantMended(t *testing.T, db *DB, s *store.Store, before map[chat.ID][]string, hit map[chat.ID]bool, blind, nameless bool) {
	must(t, db.check(db.file.Load(), true))
	reports, err := damage.Read(filepath.Dir(db.path))
	must(t, err)
	named, behind := map[chat.ID]bool{}, false
	for _, report := range reports {
		behind = behind || report.Behind
		for _, loss := range report.Losses {
			named[loss.Chat] = true
		}
	}
	due := map[chat.ID]bool{}
	must(t, s.Due(t.Context(), func(wake store.Wake) bool {
		due[wake.Chat] = due[wake.Chat] || wake.Kind == store.KindTidy
		return true
	}))
	for id, after := range histories(t, s) {
		if after[len(after)-1] != "afterwards" || !due[id] {
			t.Errorf("%s does not work: due %v, last %.20q", id, due[id], after[len(after)-1])
		}
		want := before[id]
		if behind && id == chatID(chatCount-1) { // It made the last commit.
			want = want[:len(want)-1]
		}
		lost := slices.ContainsFunc(want, func(text string) bool { return !slices.Contains(after, text) })
		// A chat may vanish whole, with its entry among the due work.
		if lost && !named[id] && (!nameless || len(after) > 1) {
			t.Errorf("%s lost a message in silence", id)
		}
		if lost && !hit[id] && !blind {
			t.Errorf("%s lost a message that was on no damaged page", id)
		}
	}
}

func TestABadRecordIsRemovedAndItsChatTold(t *testing.T) {
	type inPlace struct{ store.Backend }
	for _, bad := range []string{`{"role":"us`, `[1]`} {
		for _, rebuilds := range []bool{true, false} {
			db, s := opened(t, filepath.Join(t.TempDir(), "db"))
			var losses []store.Loss
			if !rebuilds {
				s, _ = store.Open(t.Context(), inPlace{db})
				s.OnLoss(func(loss store.Loss) { losses = append(losses, loss) })
			}
			must(t, errors.Join(say(t, s, chatID(0), "a", "b", "c"), say(t, s, chatID(1), "d")))
			must(t, db.Update(t.Context(), chatID(0), func(kv store.KV) error {
				return kv.Put("history\x1fmain\x1f0000000000000002", []byte(bad))
			}))
			if got := fmt.Sprint(histories(t, s), histories(t, s)[chatID(0)]); got != "map[test-000:[a c] test-001:[d]] [a c]" {
				t.Errorf("the histories are %s", got)
			}
			reports, _ := damage.Read(filepath.Dir(db.path))
			for _, report := range reports {
				losses = append(losses, report.Losses...)
			}
			if got := fmt.Sprint(losses); got != "[{test-000 [history] 1 false}]" {
				t.Errorf("the losses are %s", got)
			}
			must(t, s.View(t.Context(), chatID(0), func(tx *store.Tx) error {
				if letters := store.Outbox.All(tx); len(letters) != 1 || !strings.Contains(letters[0].Message.Text, "earlier messages") {
					t.Errorf("the chat is sent %v", letters)
				}
				return nil
			}))
		}
	}
}

func TestWipeLeavesNoDeletedByteAndHarmsNoOtherChat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db, s := opened(t, path)
	for i := range 300 {
		must(t, say(t, s, chatID(1), strings.Repeat("plum ", 1+i*i%3000)))
		must(t, db.Update(t.Context(), chatID(1), func(kv store.KV) error { return kv.Put(fmt.Sprintf("menus\x1f%0200dplum", i), []byte("{}")) }))
		must(t, say(t, s, chatID(i%2*2), "pear"))
	}
	// A reader from before the deletion must still see what it began with.
	reading, wiped := make(chan struct{}), make(chan struct{})
	var others sync.WaitGroup
	others.Go(func() {
		_ = s.View(t.Context(), chatID(1), func(tx *store.Tx) error {
			close(reading)
			select {
			case <-wiped:
				t.Error("the wipe did not wait for a reader")
			case <-time.After(200 * time.Millisecond):
			}
			if n := len(store.History.After(tx, "main", 0, 0)); n != 300 {
				t.Errorf("an older reader saw %d messages", n)
			}
			return nil
		})
	})
	<-reading
	others.Go(func() {
		for range 150 {
			if err := say(t, s, chatID(0), "pear"); err != nil {
				t.Error(err)
			}
		}
	})
	must(t, s.Update(t.Context(), chatID(1), func(tx *store.Tx) error {
		tx.ForgetContent()
		return nil
	}))
	holds := func() bool {
		content, err := os.ReadFile(path)
		must(t, err)
		return bytes.Contains(content, []byte("plum"))
	}
	if !holds() {
		t.Fatal("there is nothing to wipe")
	}
	must(t, db.Wipe(t.Context()))
	close(wiped)
	others.Wait()
	if holds() {
		t.Error("the file still holds the deleted words")
	}
	must(t, db.check(db.file.Load(), true))
	if all := histories(t, s); len(all[chatID(0)]) != 300 || len(all[chatID(2)]) != 150 {
		t.Errorf("the others have %d and %d messages", len(all[chatID(0)]), len(all[chatID(2)]))
	}
}

func TestOnlyTheLastDamagedFilesAreKept(t *testing.T) {
	db, _ := opened(t, filepath.Join(t.TempDir(), "db"))
	for range 5 {
		must(t, db.rebuild(db.file.Load(), nil))
	}
	if kept, err := os.ReadDir(db.damagedFolder()); len(kept) != 3 {
		t.Errorf("kept %v: %v", kept, err)
	}
}
