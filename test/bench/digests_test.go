package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"remora/features/schedules"
	"remora/internal/chat"
	"remora/store"
	"remora/store/boltdb"
	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
	"remora/test/kit/trendtest"
)

const firstReader = 1000

// BenchmarkDigests has REMORA_BENCH_DIGESTS chats, 10,000 by default, due a digest at
// one moment. At Telegram's 30 a second that takes about six minutes.
func BenchmarkDigests(b *testing.B) {
	chats, err := strconv.Atoi(cmp.Or(os.Getenv("REMORA_BENCH_DIGESTS"), "10000"))
	if err != nil {
		b.Fatal(err)
	}
	telegram, sites := telegramtest.New(b), trendtest.New()
	telegram.LimitRates()
	_, sources := sites.Serve(b)
	bot := process.New(b, slices.Concat(telegram.Env(), modeltest.New(b, nil).Env(), sources,
		[]string{"REMORA_OWNERS=telegram:1", "REMORA_MEMBERS=telegram:*", "REMORA_PACING=on"})...)
	readers := make([]*telegramtest.User, chats)
	for i := range readers {
		readers[i] = telegram.User(int64(firstReader+i), "Reader")
	}
	due := time.Now().Add(5*time.Second + time.Duration(chats)*time.Millisecond)
	planDigests(b, bot.Data, chats, due)
	bot.Start()
	time.Sleep(time.Until(due))

	// A person chats all the while, from the first instant of the rush.
	live, waiting := telegram.User(1, "Ana"), slices.Clone(readers)
	var replies []time.Duration
	for deadline := due.Add(time.Duration(chats)*time.Second/20 + time.Minute); len(waiting) > 0 && time.Now().Before(deadline); {
		text, asked := fmt.Sprintf("ping %d.", len(replies)), time.Now()
		live.Say(text)
		replies = append(replies, live.Await("re: "+text).At.Sub(asked))
		time.Sleep(2 * time.Second)
		waiting = slices.DeleteFunc(waiting, func(u *telegramtest.User) bool { return len(u.Messages()) > 0 })
	}

	last, wrong := due, 0
	for _, reader := range readers {
		if got := reader.Messages(); len(got) != 1 || !strings.Contains(got[0].Text, "ana/tide") {
			wrong++
		} else if got[0].At.After(last) {
			last = got[0].At
		}
	}
	fetches := max(sites.Hits("/trending/rss"), sites.Hits("/v0/topstories.json"), sites.Hits("/v0/item/1.json"), sites.Hits("/search/repositories"))
	atMost(b, float64(wrong), 0, "lost-or-doubled")
	atMost(b, float64(fetches), 1, "fetches/source")
	atLeast(b, float64(chats)/last.Sub(due).Seconds(), 27, "digests/s")
	atMost(b, percentile(replies, 50), 100, "ms-live-median")
	atMost(b, percentile(replies, 100), 2000, "ms-live-slowest")
	report(b, bot.Memory("VmHWM"), "MiB-peak")
}

func planDigests(b *testing.B, data string, chats int, due time.Time) {
	if err := os.MkdirAll(data, 0o700); err != nil {
		b.Fatal(err)
	}
	db, err := boltdb.Open(filepath.Join(data, "remora.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	records, err := store.Open(b.Context(), db)
	if err != nil {
		b.Fatal(err)
	}
	digest := json.RawMessage(`{"sources":[{"platform":"google"},{"platform":"hackernews"},{"platform":"github"}],"region":"DE"}`)
	var group errgroup.Group
	group.SetLimit(500)
	for i := range chats {
		at := chat.Address{Platform: "telegram", Chat: strconv.Itoa(firstReader + i)}
		group.Go(func() error {
			return records.Update(b.Context(), at.InitialID(), func(tx *store.Tx) error {
				store.Settings.Put(tx, store.Chat{Home: at, Mode: "auto", Zone: "Europe/Berlin"})
				schedules.Save(tx, "daily", schedules.Schedule{
					At: at, Creator: chat.User{ID: chat.UserID("telegram:" + at.Chat)}, Created: time.Now(), Digest: digest, Cron: "@every 1d", Next: due,
				})
				return nil
			})
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
}
