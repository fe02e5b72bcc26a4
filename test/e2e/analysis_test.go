package e2e

import (
	"archive/zip"
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remora/internal/programs"
	"remora/test/kit/modeltest"
	"remora/test/kit/needs"
	"remora/test/kit/process"
	"remora/test/kit/samples"
	"remora/test/kit/telegramtest"
	"remora/tools/data/kernel"
)

// analyst takes its figures from the tools' results, so the deck is right only if they were.
func analyst(req modeltest.Request) modeltest.Reply {
	const db = `"integration_id":"attachments/chinook.sqlite"`
	switch asked := req.Asked(); {
	case strings.Contains(asked, "refresh the dashboard"):
		return modeltest.Steps(modeltest.Call("update_dashboard", `{"path":"sales"}`), modeltest.Say("Refreshed."))(req)
	case strings.Contains(asked, "a dashboard"):
		return modeltest.Steps(
			modeltest.Call("create_dashboard", `{"path":"sales","tiles":[{"type":"number","title":"Total",`+db+`,"sql":"SELECT sum(Total) FROM Invoice"}]}`),
			modeltest.Call("schedule_create", `{"prompt":"refresh the dashboard sales","in":"1s","timezone":"UTC"}`),
		)(req)
	}
	figures := ""
	if results := req.Results(); len(results) > 1 {
		figures = results[1].Text
	}
	return modeltest.Steps(
		modeltest.Call("query", `{`+db+`,"sql":"SELECT BillingCountry AS country, Total AS total FROM Invoice","save_as":"invoices"}`),
		modeltest.Call("execute_code", `{"code":"top = invoices.groupby('country').total.sum().nlargest(5)\n`+
			`print(f'{len(invoices)} invoices total {invoices.total.sum():.2f}; {top.index[0]} leads with {top.iloc[0]:.2f}')"}`),
		modeltest.Call("create_chart", `{"type":"bar","source":"top","title":"Sales by country","output":"top.png"}`),
		modeltest.Call("write_pptx", `{"path":"sales.pptx","title":"Sales","slides":[{"title":"Who buys most","bullets":["`+figures+`"],"image":"top.png"}]}`),
		modeltest.Say("The deck is ready."),
	)(req)
}

func TestFromQueryToDataFrameToChartToDeck(t *testing.T) {
	chinook := samples.Read(t, "files/sql/Chinook_Sqlite.sqlite")
	if _, err := kernel.Packages(); err != nil {
		needs.Missing(t, "the analysis environment")
	}
	telegram, models := telegramtest.New(t), modeltest.New(t, analyst)
	process.New(t, slices.Concat(telegram.Env(), models.Env(), sharedEnvironments(), []string{"REMORA_OWNERS=telegram:42"})...).Start()
	ana := telegram.User(42, "Ana")
	named := func(name string) []byte {
		return ana.AwaitMatch(name, func(m telegramtest.Message) bool { return m.File != nil && m.File.Name == name }).File.Content
	}

	ana.Send(telegramtest.File{Kind: "document", Name: "chinook.sqlite", Content: chinook, Caption: "which country buys most? make slides"})
	ana.Await("The deck is ready.")
	if !models.Requests()[0].Offers("query") {
		t.Error("the attachment did not load its tools")
	}
	content := named("sales.pptx")
	deck, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	slide, err := deck.Open("ppt/slides/slide2.xml")
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(slide)
	if want := "412 invoices total 2328.60; USA leads with 523.06"; !bytes.Contains(text, []byte(want)) || !bytes.Contains(text, []byte("<p:pic>")) {
		t.Errorf("the slide lacks the chart or %q:\n%s", want, text)
	}

	ana.Say("make a dashboard and send it again shortly")
	// The conversation has read a received file, so scheduling a prompt asks.
	ana.Tap(ana.AwaitButton("Approve"), "Approve")
	for range 2 {
		if page := named("sales.html"); !bytes.Contains(page, []byte("2,328.60")) {
			t.Errorf("the dashboard is %s", page)
		}
	}
	ana.Await("Refreshed.")
}

// sharedEnvironments lets a bot with a home of its own find what the installer put in the real one.
func sharedEnvironments() []string {
	return []string{"XDG_DATA_HOME=" + filepath.Dir(filepath.Dir(programs.Venvs("analysis")[1]))}
}
