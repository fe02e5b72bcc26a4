package remote_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remora/features/remote/machines"
	"remora/store"
	"remora/test/kit/machinetest"
	"remora/test/kit/rig"
)

const brief = 100 * time.Millisecond

func creates(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(strings.TrimSuffix(r.URL.Path, "es"), "/sandbox")
}

func pauses(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/pause") }

// answer has the stand-in give its own answer to the requests that match.
func (b *bench) answer(match func(*http.Request) bool, handle func(http.ResponseWriter, *http.Request, http.Handler)) {
	b.server.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if match(r) {
			handle(w, r, serve)
		} else {
			serve.ServeHTTP(w, r)
		}
	})
}

func (b *bench) outage() *atomic.Int32 {
	var refused atomic.Int32
	b.server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		refused.Add(1)
		http.Error(w, "down for repairs", http.StatusServiceUnavailable)
	})
	return &refused
}

func (b *bench) forget() {
	b.Say("/forget")
	card := b.AwaitMatch("the question", func(m rig.Message) bool { return len(m.Buttons) > 0 })
	b.Tap(card, card.Buttons[0][0].Label)
}

func (b *bench) awaitNoRecord() {
	b.until("the record went", func() (none bool) {
		b.Records(func(tx *store.Tx) { none = len(machines.Machines.All(tx)) == 0 })
		return none
	})
}

func TestIdlePausesAndACallResumes(t *testing.T) {
	each(t, remotes, brief, func(t *testing.T, b *bench) {
		// The stand-in fails the test if it is paused during the sleep.
		b.works("echo kept >f; sleep 0.4", "This is a new")
		b.server.Await(b.asleep)
		b.Restart()
		if got := b.works("cat f"); got != "kept" {
			t.Error(got)
		}
		b.Stop()
		b.Start()
		b.server.Await(b.asleep)
	})
}

func TestDaytonaPausesWhereItCan(t *testing.T) {
	each(t, []string{"Daytona"}, brief, func(_ *testing.T, b *bench) {
		b.account.Image = machinetest.Custom
		b.Restart()
		b.works("echo kept >f")
		b.server.Await("paused")
		b.works("cat f", "kept")
		b.server.Await("paused")
		b.server.Become("archived", "")
		b.works("cat f", "kept")
	})
}

func TestZeroNeverPauses(t *testing.T) {
	each(t, remotes, 0, func(t *testing.T, b *bench) {
		b.works("true")
		b.Records(func(tx *store.Tx) {
			if due := tx.DueAt(machines.KindMachine, machines.Machines.All(tx)[0].Key); !due.IsZero() {
				t.Error("a pause is due at", due)
			}
		})
		b.server.Advance(59 * time.Minute)
		b.server.Await(b.awake)
	})
}

func TestTheServiceSleepsItIfTheBotIsAway(t *testing.T) {
	each(t, remotes, time.Minute, func(_ *testing.T, b *bench) {
		b.expect("sandbox_exec", fields{"command": "echo kept >f", "timeout": 3600}, false)
		b.Stop()
		b.server.Advance(70 * time.Minute)
		b.server.Await(b.asleep)
		b.Start()
		b.works("cat f", "kept")
	})
}

func TestACallWaitsForAPause(t *testing.T) {
	each(t, remotes, brief, func(_ *testing.T, b *bench) {
		began := make(chan bool, 9)
		b.answer(pauses, func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
			began <- true
			time.Sleep(2 * brief)
			serve.ServeHTTP(w, r)
		})
		b.works("true")
		<-began
		b.works("sleep 0.4; echo done", "done")
		b.server.Await(b.asleep)
	})
}

func TestAFailedPauseIsTriedAgain(t *testing.T) {
	each(t, remotes, brief, func(_ *testing.T, b *bench) {
		var once atomic.Bool
		b.answer(func(r *http.Request) bool { return pauses(r) && !once.Swap(true) }, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.WriteHeader(http.StatusInternalServerError)
		})
		b.works("true")
		b.server.Await(b.asleep)
	})
}

func TestCallsAtOnceShareOneSandbox(t *testing.T) {
	each(t, remotes, time.Minute, func(_ *testing.T, b *bench) {
		b.answer(creates, func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
			time.Sleep(brief)
			serve.ServeHTTP(w, r)
		})
		together := func() {
			var calls sync.WaitGroup
			for range 4 {
				calls.Go(func() { b.works("echo hi", "hi") })
			}
			calls.Wait()
		}
		together()
		b.server.Await(b.awake)
		b.server.Become(b.asleep, "")
		together()
		b.server.Become("destroyed", "")
		together()
		b.server.Await("destroyed", b.awake)
	})
}

// abandonCreation ends a call while the service is still creating its sandbox, which appears a little later.
func (b *bench) abandonCreation() {
	ctx, cancel := context.WithCancel(b.t.Context())
	defer cancel()
	b.answer(creates, func(_ http.ResponseWriter, r *http.Request, serve http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		cancel()
		time.Sleep(4 * brief)
		serve.ServeHTTP(httptest.NewRecorder(), r)
	})
	if out := b.Gate.RunAsOperator(ctx, rig.Home.InitialID(), rig.Call("sandbox_exec", fields{"command": "true"})); !out.Failed {
		b.t.Fatal(out.Text)
	}
}

func TestAnUnrecordedSandboxIsFound(t *testing.T) {
	each(t, remotes, time.Minute, func(_ *testing.T, b *bench) {
		b.abandonCreation()
		b.Restart()
		b.works("echo hi", "hi")
		b.server.Await(b.awake)
	})
}

func TestForgetFindsAnUnrecordedSandbox(t *testing.T) {
	each(t, remotes, time.Minute, func(_ *testing.T, b *bench) {
		b.abandonCreation()
		b.server.Await(b.awake)
		b.forget()
		b.server.Await("destroyed")
		b.awaitNoRecord()
	})
}

func TestForgetOutlastsAnOutage(t *testing.T) {
	each(t, remotes, 0, func(t *testing.T, b *bench) {
		b.works("echo private >f")
		refused := b.outage()
		b.forget()
		b.until("deleting was tried", func() bool { return refused.Load() > 0 })
		b.Restart()
		b.server.Intercept(nil)
		b.server.Await("destroyed")
		b.awaitNoRecord()
		if got := b.fails("cat f", "This is a new"); strings.Contains(got, "gone") {
			t.Error(got)
		}
	})
}

func TestAVanishedSandboxIsReplaced(t *testing.T) {
	each(t, remotes, time.Minute, func(t *testing.T, b *bench) {
		b.works("echo lost >f")
		b.server.Become("destroyed", "")
		// The news must outlast a first attempt that fails.
		b.answer(creates, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			http.Error(w, `{"message":"over quota"}`, http.StatusTooManyRequests)
		})
		b.fails("true", "429", "over quota")
		b.server.Intercept(nil)
		b.expect("sandbox_download", fields{"remote_path": "f"}, true, "does not exist", "is gone, with its files")
		if got := b.works("echo hi"); got != "hi" {
			t.Error(got)
		}
		b.server.Await("destroyed", b.awake)
	})
}

func TestAFailedDaytonaSandboxIsDeleted(t *testing.T) {
	each(t, []string{"Daytona"}, time.Minute, func(_ *testing.T, b *bench) {
		b.works("true")
		b.server.Become("error", "its runner was lost")
		b.works("echo hi", "is gone", "hi")
		b.server.Await("destroyed", "started")
	})
}

func TestBadSettingsLoseNothing(t *testing.T) {
	each(t, remotes, time.Minute, func(_ *testing.T, b *bench) {
		b.works("echo kept >f")
		good, dead := b.account, httptest.NewServer(nil)
		dead.Close()
		for want, spoil := range map[string]func(){
			"_API_KEY":       func() { b.account.Key = "wrong" },
			"404":            func() { b.account.URL += "/wrong" },
			"did not answer": func() { b.account.URL = dead.URL },
		} {
			spoil()
			b.Restart()
			b.fails("cat f", want)
			b.account = good
		}
		b.Restart()
		b.outage()
		b.fails("cat f", "503", "down for repairs")
		b.server.Intercept(nil)
		b.works("cat f", "kept")
	})
}

func TestImages(t *testing.T) {
	each(t, remotes, time.Minute, func(t *testing.T, b *bench) {
		use := func(image string) {
			b.account.Image = image
			b.Restart()
		}
		use("misspelt")
		b.fails("true", "misspelt", "not found")
		use(machinetest.NoShell)
		b.fails("true", `"no-shell" has no login shell`)
		b.fails("true", `"no-shell" has no login shell`)
		use(machinetest.Custom)
		b.fails("no-such-program", "Exit status 127")
		b.server.Await("destroyed", b.awake)
		if image := b.server.Boxes()[1].Image; image != machinetest.Custom {
			t.Error(image)
		}
	})
}

func TestBrokenAnswers(t *testing.T) {
	each(t, remotes, time.Minute, func(t *testing.T, b *bench) {
		b.works("echo whole >f")
		elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
		defer elsewhere.Close()
		toDaemon := func(r *http.Request) bool { return "http://"+r.Host == b.server.SandboxURL }
		for _, body := range []string{"", "{}", "<html>", "\x00\xff\xff\xff\xff", "\x00\x00\x00\x00\x09{", "\x02\x00\x00\x00\x02{}"} {
			b.answer(toDaemon, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = io.WriteString(w, body) })
			b.fails("true", "outcome is unknown")
		}
		b.answer(toDaemon, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		})
		b.expect("sandbox_download", fields{"remote_path": "f"}, true, "302")
		b.answer(toDaemon, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Length", "6")
			_, _ = io.WriteString(w, "who")
		})
		b.expect("sandbox_download", fields{"remote_path": "f"}, true, "broke off")
		if _, err := os.Stat(b.Path("f")); err == nil {
			t.Error("half a file was saved")
		}
	})
}

func TestBackgroundWorkLasts(t *testing.T) {
	each(t, remotes, time.Minute, func(_ *testing.T, b *bench) {
		b.works("mkfifo p; nohup timeout 20 sh -c 'echo alive >p' >log 2>&1 &")
		b.expect("sandbox_exec", fields{"command": "cat p", "timeout": 10}, false, "alive")
		b.expect("sandbox_exec", fields{"command": "while :; do cat /dev/zero; done"}, true, "1 MiB")
	})
}
