package consoletest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"remora/internal/programs"
	"remora/test/kit/needs"
)

// Browser is a tab of headless Chromium. A script's exception or a breach of the page's policy fails the test.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Browse opens an address in a new Chromium, which ends with the test.
func Browse(t testing.TB, address string) *Browser {
	t.Helper()
	program, err := programs.Find("chromium")
	if err != nil {
		needs.Missing(t, "chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("lang", "en-US"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(patience))
	ctx, quit := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	exceptions, entries := chromedp.Events(ctx, runtime.ExceptionThrown), chromedp.Events(ctx, log.EntryAdded)
	ended := make(chan struct{}, 2)
	go func() {
		defer func() { ended <- struct{}{} }()
		for event, err := range exceptions {
			if err == nil {
				t.Errorf("the page threw: %v", &chromedp.ExceptionError{ExceptionDetails: event.ExceptionDetails})
			}
		}
	}()
	go func() {
		defer func() { ended <- struct{}{} }()
		for event, err := range entries {
			if err == nil && strings.Contains(event.Entry.Text, "Content Security Policy") {
				t.Errorf("the page broke its policy: %s", event.Entry.Text)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		quit()
		<-ended
		<-ended
	})
	b := &Browser{t, ctx}
	b.Do(chromedp.EmulateViewport(1100, 760), chromedp.Navigate(address))
	return b
}

// Do runs steps in the tab.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// Run runs JavaScript in the page.
func (b *Browser) Run(script string) {
	b.t.Helper()
	b.Do(chromedp.Evaluate[chromedp.Void](script))
}

// Until waits, across reloads, for a JavaScript expression to be true.
func (b *Browser) Until(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience / 3); ; time.Sleep(30 * time.Millisecond) {
		ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if ok {
			return
		}
		if time.Now().After(deadline) {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Fatalf("never true: %s (%v)\nThe page reads:\n%s", expression, err, text)
		}
	}
}

func find(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].findLast(e => e.checkVisibility() && e.textContent.includes(%q))`, selector, text)
}

// See waits for a visible element that holds text.
func (b *Browser) See(selector, text string) {
	b.t.Helper()
	b.Until(find(selector, text))
}

// Click clicks the last visible element that holds text.
func (b *Browser) Click(selector, text string) {
	b.t.Helper()
	b.Until(`(e => e && (e.click(), true))(` + find(selector, text) + `)`)
}

// Type presses keys wherever the focus is.
func (b *Browser) Type(keys string) {
	b.t.Helper()
	b.Do(chromedp.KeyEvent(keys))
}

// Shoot checks that nothing sticks out sideways and, if REMORA_SCREENSHOTS names a folder, saves a picture there.
func (b *Browser) Shoot(name string) {
	b.t.Helper()
	b.Until(`[...document.querySelectorAll("html, .scroller, .stage")].every(e => e.scrollWidth <= e.clientWidth)`)
	if dir := os.Getenv("REMORA_SCREENSHOTS"); dir != "" {
		time.Sleep(time.Second) // Players fade their spinners out.
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o644)
		}
		if err != nil {
			b.t.Fatal(err)
		}
	}
}
