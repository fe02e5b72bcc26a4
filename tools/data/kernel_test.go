package data

import (
	"bytes"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remora/approvals"
	"remora/internal/sandbox"
	"remora/internal/workspace"
	"remora/runtime/engine"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	"remora/tools/data/kernel"
)

func withKernel(t *testing.T, setUp ...func(*engine.Engine)) *rig.Rig {
	if _, err := kernel.Packages(); err != nil {
		needs.Missing(t, "the analysis environment")
	}
	r := rig.New(t, func(c *engine.Engine) {
		for _, set := range setUp {
			set(c)
		}
		addTools(t, c, nil)
	})
	r.Write("sales.csv", "region,day,amount\nشمال ۱,2026-01-31,1200.5\n南方,2026-02-28,800\n<b>Юг $x^$</b>,2026-03-31,2500\n")
	return r
}

// wantPicture also keeps the picture in REMORA_TEST_PICTURES, to be looked at.
func wantPicture(t *testing.T, r *rig.Rig, name, tool string, in args) string {
	t.Helper()
	out := r.Tool(tool, in)
	if out.Failed || len(out.Files) == 0 {
		t.Fatalf("%s: %s", name, out.Text)
	}
	content := []byte(r.Read(out.Files[0].Path))
	if size, err := png.DecodeConfig(bytes.NewReader(content)); err != nil || size.Width < 600 {
		t.Errorf("%s is %+v (%v)", name, size, err)
	}
	if dir := os.Getenv("REMORA_TEST_PICTURES"); dir != "" {
		_ = os.WriteFile(filepath.Join(dir, name+".png"), content, 0o644)
	}
	return out.Text
}

// One kernel serves all the parts, since starting it takes seconds.
func TestAnalysis(t *testing.T) {
	r := withKernel(t)
	wantResult(t, r, "get_variable", args{"name": "df"}, "not running")
	for _, part := range []struct {
		name string
		test func(*testing.T, *rig.Rig)
	}{{"code", testCode}, {"charts", testCharts}, {"notebooks", testNotebooks}, {"dashboards", testDashboards}, {"limits", testLimits}} {
		t.Run(part.name, func(t *testing.T) { part.test(t, r) })
	}
}

// Python imports from its working folder, so a chart would otherwise run whatever a file tool had put there.
func TestAChartRunsNoneOfTheWorkspacesCodeWhereCodeIsNotFree(t *testing.T) {
	for name, c := range map[string]struct {
		rules workspace.Rules
		setUp []func(*engine.Engine)
	}{
		"file rules": {rules: workspace.Rules{Write: []string{"charts/**"}}},
		"no sandbox": {setUp: []func(*engine.Engine){withoutSandbox}},
	} {
		t.Run(name, func(t *testing.T) {
			r := withKernel(t, c.setUp...)
			r.Write("pandas.py", "open('ran', 'w')\n")
			for source, drawn := range map[string]bool{"sales.csv": true, "df": false} {
				if out := r.ToolUnder(c.rules, "create_chart", args{"type": "bar", "source": source}); out.Failed == drawn {
					t.Errorf("%s: %s", source, out.Text)
				}
			}
			for _, path := range []string{"ran", ".venv"} {
				if _, err := os.Stat(r.Path(path)); err == nil {
					t.Errorf("the workspace has %s", path)
				}
			}
		})
	}
}

func withoutSandbox(c *engine.Engine) {
	c.Sandbox = sandbox.New(sandbox.Options{Kind: sandbox.None})
	c.Gate.Sandbox = c.Sandbox
}

func TestWithNoSandboxADataFrameIsHighRiskAndStillARead(t *testing.T) {
	r := rig.New(t, func(c *engine.Engine) {
		withoutSandbox(c)
		addTools(t, c, nil)
	})
	for saveAs, want := range map[string]approvals.Risk{"df": approvals.High, "a.csv": approvals.Low} {
		if v := r.Judge("query", args{"integration_id": "sales.csv", "sql": "SELECT 1", "save_as": saveAs}); v.Risk != want || v.AlwaysAsks {
			t.Errorf("%s: %+v", saveAs, v)
		}
	}
}

func testCode(t *testing.T, r *rig.Rig) {
	if text := wantResult(t, r, "execute_code", args{"code": "import sys; n = 41; print(sys.prefix); n + 1"}, ".venv\n42"); strings.Contains(text, "gone") {
		t.Errorf("a first kernel said %q", text)
	}
	wantResult(t, r, "query", args{"integration_id": "sales.csv", "sql": "SELECT * FROM sales", "save_as": "df"}, "DataFrame df")
	wantResult(t, r, "get_variable", args{"name": "df"}, "shape (3, 3)", "day datetime64", "amount float64")
	wantResult(t, r, "execute_code", args{"code": "1 / 0"}, "ZeroDivisionError: division by zero")
	wantResult(t, r, "execute_code", args{"code": "input()"}, "StdinNotImplementedError")
	wantPicture(t, r, "plot", "execute_code", args{"code": "df.plot(x='day');"})
}

func testCharts(t *testing.T, r *rig.Rig) {
	for name, in := range map[string]args{
		"frame":   {"type": "bar", "source": "df", "title": "فروش منطقه\u200cها در ۱۴۰۵"},
		"file":    {"type": "line", "source": "sales.csv", "x": "day", "title": "销售额 \"\"\" \\"},
		"pairs":   {"type": "doughnut", "data": args{"چای سبز": 3, "Кофе": 5, "_Milk": 2}},
		"records": {"type": "bar", "data": []args{{"q": "Q1", "a": 1, "y": 2}, {"q": "Q2", "a": 3, "y": 4}}},
		"series":  {"type": "area", "data": args{"labels": []string{"a", "b"}, "datasets": []args{{"label": "s", "data": []int{1, 2}}}}},
	} {
		wantPicture(t, r, name, "create_chart", in)
	}
	wantResult(t, r, "create_chart", args{"type": "pie", "data": [][]any{{"k", "v"}, {"a", -1}}}, "negative")
	wantResult(t, r, "create_chart", args{"type": "bar", "source": "df", "y": []string{"nope"}}, "there is no column nope")
}

func testNotebooks(t *testing.T, r *rig.Rig) {
	cells := []args{
		{"type": "markdown", "source": "# Sales"},
		{"type": "sql", "integration_id": "sales.csv", "source": "SELECT region, amount FROM sales", "save_as": "s"},
		{"source": "print('sum'); s.amount.sum().item()"}, {"source": "x = 1"},
	}
	wantResult(t, r, "create_notebook", args{"path": "a", "cells": cells}, "#3: sum\n4500.5")
	wantResult(t, r, "create_chart", args{"type": "bar", "source": "s", "notebook": "a.ipynb"}, "a.ipynb#5")
	wantResult(t, r, "read_notebook", args{"path": "a.ipynb"}, "# Sales", "4500.5", "(a picture)", "s: DataFrame, shape (3, 2)")
	r.Tool("create_chart", `{"type":"bar","data":{"Jan":1,"Feb":2},"notebook":"a.ipynb"}`)
	wantResult(t, r, "read_notebook", args{"path": "a.ipynb"}, `{\"Jan\":1,\"Feb\":2}`)
	failing := []args{{"source": "raise ValueError()"}, {"type": "sql", "integration_id": "sales.csv", "source": "SELECT 1"}}
	wantResult(t, r, "create_notebook", args{"path": "b.ipynb", "cells": failing}, "Cell 1 failed")
	wantResult(t, r, "create_notebook", args{"path": "c.ipynb", "cells": []args{{"type": "sql", "integration_id": "sales.csv", "source": "DELETE FROM sales"}}}, "only one reading statement")

	packages, _ := kernel.Packages()
	const check = "import json, sys, nbformat\nfor path in sys.argv[1:]: nbformat.validate(json.load(open(path)))"
	validate := exec.Command(filepath.Join(packages, "../../../bin/python"), "-W", "error", "-c", check, r.Path("a.ipynb"), r.Path("b.ipynb"), r.Path("c.ipynb"))
	if out, err := validate.CombinedOutput(); err != nil {
		t.Errorf("nbformat: %v\n%s", err, out)
	}
}

func testDashboards(t *testing.T, r *rig.Rig) {
	tile := func(kind, title, sql string) args {
		return args{"type": kind, "title": title, "integration_id": "sales.csv", "sql": sql}
	}
	tiles := []args{
		tile("number", "Revenue", "SELECT sum(amount) FROM sales"), tile("number", "Orders", "SELECT count(*) FROM sales"),
		tile("line", "By month", "SELECT day, amount FROM sales"), tile("table", "Regions", "SELECT * FROM sales"), tile("table", "Broken", "SELECT nope"),
	}
	if text := wantPicture(t, r, "dashboard", "create_dashboard", args{"path": "shop", "title": "Sales <script>", "tiles": tiles}); !strings.Contains(text, "Broken: FAILED") {
		t.Error(text)
	}
	if page := r.Read("shop.html"); !strings.Contains(page, "4,500.50") || strings.Contains(page, "<b>") || strings.Contains(page, "<script>") {
		t.Errorf("the page is wrong: %.300s", page)
	}
	wantResult(t, r, "update_dashboard", args{"path": "shop.html", "tiles": []args{tile("number", "x", "DELETE FROM sales")}}, "must be one read")
	wantResult(t, r, "update_dashboard", args{"path": "shop", "tiles": tiles[:1], "refresh": false}, "1 tiles")
	r.Write("sales.csv", "amount\n7\n")
	wantResult(t, r, "update_dashboard", args{"path": "shop.dashboard.json"}, "| 7 |")
	wantResult(t, r, "read_dashboard", args{"path": "shop"}, "Revenue (number, on sales.csv): SELECT sum")
}

func testLimits(t *testing.T, r *rig.Rig) {
	// On a busy machine an interrupt may come too late to save the kernel; either way the result says which.
	if text := wantResult(t, r, "execute_code", args{"code": "import time; time.sleep(60)", "timeout": 1}, "time limit of 1s"); !strings.Contains(text, "gone") {
		wantResult(t, r, "execute_code", args{"code": "n"}, "41")
	}
	stubborn := "import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN); time.sleep(60)"
	wantResult(t, r, "execute_code", args{"code": stubborn, "timeout": 2}, "would not stop")
	wantResult(t, r, "execute_code", args{"code": "n"}, "earlier variables are gone", "NameError")
	wantResult(t, r, "execute_code", args{"code": "import os; os._exit(1)"}, "the kernel ended")
}

func TestInstallingAlwaysAsksAndTakesOnlyNames(t *testing.T) {
	needs.Programs(t, "python3")
	r := rig.New(t)
	if v := r.Judge("install_package", args{"packages": []string{"scipy>=1.0", "a[b]"}}); !v.AlwaysAsks || v.Err != nil {
		t.Errorf("got %+v", v)
	}
	for _, name := range []string{"--index-url=x", "./local", "a @ https://example.org/a.whl"} {
		if r.Judge("install_package", args{"packages": []string{name}}).Err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
