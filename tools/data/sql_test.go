package data

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/runtime/engine"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	"remora/test/kit/samples"
	"remora/tools/browser/chromium"
	"remora/tools/data/kernel"
)

type args = map[string]any

// withShop has a SQLite database as "shop", writable, and as "books", read-only; both for Home alone.
func withShop(t *testing.T) *rig.Rig {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "shop.db"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	return rig.New(t, func(c *engine.Engine) {
		url, home := "sqlite:"+filepath.Join(dir, "shop.db"), []string{"test:1"}
		addTools(t, c, map[string]Database{"shop": {URL: url, Chats: home, Writable: true}, "books": {URL: url, Chats: home}})
	})
}

func wantResult(t *testing.T, r *rig.Rig, tool string, in args, wanted ...string) string {
	t.Helper()
	text := r.Tool(tool, in).Text
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s %v lacks %q:\n%s", tool, in, want, text)
		}
	}
	return text
}

func TestAWriteShowsItsStatementAndAsksEvenInYolo(t *testing.T) {
	needs.Programs(t, "python3")
	r := withShop(t)
	const statement = "CREATE TABLE t (a); INSERT INTO t VALUES (1), (2)"
	r.Say("/mode yolo")
	r.Model.Script(rig.Calls(rig.Call("query", args{"integration_id": "books", "sql": statement})))
	r.Say("write")
	r.Await("re: books is read-only")

	r.Model.Script(rig.Calls(rig.Call("query", args{"integration_id": "shop", "sql": statement})))
	r.Say("write")
	card := r.AwaitButton("Approve")
	if _, grant := card.Button("Allow"); grant || !strings.Contains(card.Text, statement) || !strings.Contains(card.Text, "⚠\ufe0f /undo") {
		t.Errorf("the card is %+v", card.Outgoing)
	}
	wantResult(t, r, "inspect_schema", args{"integration_id": "shop"}, "0 tables")
	r.Tap(card, "Approve")
	r.Await("re: Done; 2 rows")
	wantResult(t, r, "preview", args{"integration_id": "books", "table": "T", "rows": 1}, "| a |\n| --- |\n| 1 |")
	wantResult(t, r, "preview", args{"integration_id": "books", "table": "t; DROP TABLE t"}, "there is no table")

	r.Model.Script(rig.Calls(rig.Call("query", args{"integration_id": "shop", "sql": "SELECT * FROM t"})))
	r.Receive(chat.Incoming{At: chat.Address{Platform: "test", Chat: "2"}, From: rig.Member, Text: "read"})
	r.Await(`there is no file or database "shop"; this chat's databases are: []`)
}

func TestRisks(t *testing.T) {
	r := withShop(t)
	for want, in := range map[approvals.Risk]args{
		approvals.None: {"integration_id": "a.csv", "sql": "select 1"},
		approvals.Low:  {"integration_id": "a.csv", "sql": "select 1", "save_as": "b.csv"},
		approvals.High: {"integration_id": "a.csv", "sql": "delete from a"},
	} {
		if v := r.Judge("query", in); v.Risk != want || (v.Outcome == approvals.Refuse) != (want == approvals.High) {
			t.Errorf("%v: %v, outcome %v", in, v.Risk, v.Outcome)
		}
	}
}

func TestACSVAsPeopleSaveItIsQueriedAtOnce(t *testing.T) {
	needs.Programs(t, "python3")
	r := withShop(t)
	r.Write("Sales 26.csv", "\uFEFFSales report\r\n\r\nregion;year;amount;day\r\nNorth;2025;1234,5;31.01.2025\r\n\r\nNorth;2026;0,25;01.02.2026\r\nSouth;2026;3;\r\n")
	in := args{"integration_id": "Sales 26.csv", "sql": "SELECT region, sum(amount), max(day) FROM Sales_26 WHERE year >= '2025' GROUP BY 1"}
	wantResult(t, r, "query", in, "2 rows\n", "| North | 1234.75 | 2026-02-01 |", "| South | 3", "NULL |")
	wantResult(t, r, "query", args{"integration_id": "Sales 26.csv", "sql": "SELECT nope FROM data"}, "no such column", "Sales_26(region TEXT, year INTEGER, amount REAL")
	r.Write("Sales 26.csv", "a\n7\n")
	wantResult(t, r, "query", args{"integration_id": "Sales 26.csv", "sql": "SELECT * FROM data"}, "| 7 |")
}

func TestLargeResultsBecomeFilesAndTextStaysText(t *testing.T) {
	needs.Programs(t, "python3")
	r := withShop(t)
	const count = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i, '=1+1' AS f, '007' AS code FROM n"
	out := r.Tool("query", args{"integration_id": "books", "sql": count, "max_rows": 300})
	if !strings.Contains(out.Text, "cut at 300 rows") || strings.Contains(out.Text, "| 51 |") || len(out.Products) != 1 || out.Changed {
		t.Fatalf("got %s", out.Text)
	}
	back := args{"integration_id": out.Files[0].Path, "sql": "SELECT count(*), sum(i), min(f), min(code) FROM data"}
	wantResult(t, r, "query", back, "| 300 | 45150 | =1+1 | 007 |")
	for name, want := range map[string]string{
		"a.csv":  "\uFEFFi,f,code\n1,'=1+1,007\n",
		"a.json": "[\n" + `{"i": 1, "f": "=1+1", "code": "007"}` + "\n]\n",
	} {
		wantResult(t, r, "query", args{"integration_id": "books", "sql": count + " LIMIT 1", "save_as": name}, "1 rows")
		if got := r.Read(name); got != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
}

func TestALargeResultNeedsNoLeaveToWrite(t *testing.T) {
	needs.Programs(t, "python3")
	r, readOnly := withShop(t), workspace.Rules{Write: []string{}}
	r.Write("a.csv", "n\n"+strings.Repeat("1\n", 60))
	in := args{"integration_id": "a.csv", "sql": "SELECT * FROM a"}
	if out := r.ToolUnder(readOnly, "query", in); out.Failed || len(out.Files) != 1 {
		t.Errorf("got %s", out.Text)
	}
	in["save_as"] = "b.csv"
	if out := r.ToolUnder(readOnly, "query", in); !out.Failed {
		t.Errorf("got %s", out.Text)
	}
}

func TestChinook(t *testing.T) {
	needs.Programs(t, "python3")
	r := withShop(t)
	r.Write("chinook.sqlite", string(samples.Read(t, "files/sql/Chinook_Sqlite.sqlite")))
	for statement, want := range map[string]string{
		"SELECT count(*), round(sum(Total), 2) FROM Invoice":                                "| 412 | 2328.6 |",
		"SELECT BillingCountry, sum(Total) FROM Invoice GROUP BY 1 ORDER BY 2 DESC LIMIT 1": "| USA | 523.06 |",
	} {
		wantResult(t, r, "query", args{"integration_id": "chinook.sqlite", "sql": statement}, want)
	}
	wantResult(t, r, "inspect_schema", args{"integration_id": "chinook.sqlite"}, fmt.Sprint("SQLite, ", 11, " tables"), "CustomerId INTEGER references Customer")
}

func addTools(t *testing.T, c *engine.Engine, databases map[string]Database) {
	browsers := &chromium.Pool{Sandbox: c.Sandbox}
	bundle, err := New(Settings{Databases: databases}, c.Sandbox, &kernel.Pool{Sandbox: c.Sandbox}, browsers)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(bundle.Close)
	t.Cleanup(browsers.Close)
	c.AddTools(bundle)
}
