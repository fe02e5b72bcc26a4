package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"remora/features/memory"
	_ "remora/features/memory"
	"remora/store"
	"remora/test/kit/rig"
)

// BenchmarkRecall times whole calls through the gate, commit included, for words that thousands of the notes hold.
func BenchmarkRecall(b *testing.B) {
	r := rig.New(b)
	// These are already in the folded form that notes are indexed in.
	words := strings.Fields("meeting project budget travel doctor garden invoice school recipe birthday with the for отпуск работа کتاب سفر 北京 会议")
	random := rand.New(rand.NewPCG(1, 2))
	r.Records(func(tx *store.Tx) {
		for i := range 10_000 {
			text := fmt.Sprint("item", i)
			for range 12 {
				text += " " + words[random.IntN(len(words))]
			}
			memory.AddNote(tx, memory.Note{Text: text, Category: "fact", Saved: time.Now().Add(time.Duration(i-10_000) * time.Hour)}, " "+text+" ")
		}
	})
	topics := []string{"what is the travel budget for the garden project", "работа и отпуск", "北京的会议", "كتاب سفر"}
	samples := timed(200, func() {
		wanted := fmt.Sprint("item", random.IntN(10_000), " ")
		out := r.Tool("recall", map[string]string{"query": wanted + topics[random.IntN(len(topics))]})
		if !strings.Contains(out.Text, wanted) {
			b.Fatalf("%s is not in:\n%s", wanted, out.Text)
		}
	})
	atMost(b, percentile(samples, 50), 10, "ms/recall")
	report(b, percentile(samples, 95), "ms/recall-p95")
}
