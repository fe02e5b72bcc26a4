package workspace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func openShared(data string) *Workspace {
	set := NewSet(data)
	set.Share()
	return set.Open("a")
}

func TestTheWriteLockHoldsAmongProcessesAndEndsWithItsHolder(t *testing.T) {
	if data := os.Getenv("HOLD_WORKSPACE"); data != "" {
		w := openShared(data)
		_, err := w.Record(t.Context(), "killed", func() error {
			fmt.Println(w.Write("theirs.txt", []byte("half done")))
			_, err := io.ReadAll(os.Stdin)
			return err
		})
		t.Fatal(err)
	}
	data := t.TempDir()
	holder := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env = append(os.Environ(), "HOLD_WORKSPACE="+data)
	_, noInput := holder.StdinPipe()
	output, noOutput := holder.StdoutPipe()
	if err := errors.Join(noInput, noOutput, holder.Start()); err != nil {
		t.Fatal(err)
	}
	if said, _ := bufio.NewReader(output).ReadString('\n'); said != "<nil>\n" {
		t.Fatalf("the holder said %q", said)
	}
	w := openShared(data)
	write := func() error { return w.Write("mine.txt", []byte("done")) }
	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := w.Record(brief, "next", write); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("beside the holder: %v", err)
	}
	_ = holder.Process.Kill()
	_ = holder.Wait()
	if _, err := w.Record(t.Context(), "next", write); err != nil {
		t.Fatal(err)
	}
	report, err := w.History().Reverse(t.Context(), Reversal{ID: "1", Choose: func([]string) (string, error) { return "killed", nil }})
	if _, missing := os.Stat(filepath.Join(w.Dir(), "mine.txt")); err != nil || missing != nil || fmt.Sprint(report.Removed) != "[theirs.txt]" {
		t.Errorf("undoing the killed run gave %+v, %v, %v", report, err, missing)
	}
}
