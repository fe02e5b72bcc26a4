package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remora/test/kit/modeltest"
)

func BenchmarkMillionRowQuery(b *testing.B) {
	s := newStage(b, 1)
	s.models = modeltest.New(b, modeltest.Steps(modeltest.Call("query", `{"integration_id":"big.csv","sql":"SELECT count(*), sum(units) FROM big"}`)))
	s.bot.Env = append(s.bot.Env, s.models.Env()...)
	rows := bytes.NewBufferString("id,region,day,units,price\n")
	for i := range 1_000_000 {
		fmt.Fprintf(rows, "%d,region %d,2026-01-%02d,%d,%d.99\n", i, i%40, 1+i%28, i%10, i%90)
	}
	workspace := filepath.Join(s.bot.Data, "workspaces", "telegram-1")
	if err := os.MkdirAll(workspace, 0o755); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(workspace, "big.csv"), rows.Bytes(), 0o644); err != nil {
		b.Fatal(err)
	}
	s.bot.Start()
	user := s.telegram.User(1, "Ana")
	for _, unit := range []string{"first-query-s", "second-query-s"} {
		start := time.Now()
		user.Say("count")
		if reply := user.Await("re: ").Text; !strings.Contains(reply, "| 1000000 | 4500000 |") {
			b.Fatal(reply)
		}
		report(b, time.Since(start).Seconds(), unit)
	}
	atMost(b, s.bot.Memory("VmHWM"), 200, "peak-MiB")
}
