package exec_test

import (
	"fmt"
	"strings"
	"testing"

	"remora/approvals"
	"remora/internal/sandbox"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
)

func TestCode(t *testing.T) {
	needs.Programs(t, "python3", "node")
	r := confinedRig(t)
	r.Write("helper.py", "N = 6")
	r.Write("helper.js", "exports.n = 6")
	rig.Expect(t, r, "run_python", args{"code": "import helper\nopen('out', 'w').write('é')\nprint(helper.N * 7)"}, false, "42")
	rig.Expect(t, r, "run_python", args{"code": "print('a')\n1 / 0"}, true, "Exit status 1", "line 2", "ZeroDivisionError")
	rig.Expect(t, r, "run_node", args{"code": "console.log(require('./helper').n * 7)"}, false, "42")
	rig.Expect(t, r, "run_node", args{"code": "import fs from 'fs/promises'\nconsole.log(await fs.readFile('out', 'utf8'), require('./helper').n)\nboom()"}, true, "é 6", ":3")
	if v := r.Judge("run_node", args{"code": "1"}); v.Risk != approvals.Low || v.Preview != "1" {
		t.Errorf("%v %q", v.Risk, v.Preview)
	}
}

func TestCodeEndsAtItsLimits(t *testing.T) {
	needs.Programs(t, "python3", "node")
	r := rig.New(t, sandboxed(sandbox.Options{Memory: 32 << 20}))
	rig.Expect(t, r, "run_python", args{"code": "import time\nx = b'x' * (64 << 20)\ntime.sleep(20)"}, true, "more than 32 MiB of memory")
	rig.Expect(t, r, "run_python", args{"code": "import time\nend = time.time() + 10\nwhile time.time() < end: pass", "timeout": 1}, true, "time limit of 1 s")
	rig.Expect(t, r, "run_python", args{"code": "print('still fine')"}, false, "still fine")
}

func TestDiagnostics(t *testing.T) {
	needs.Programs(t, "python3", "node")
	r := rig.New(t)
	for name, content := range map[string]string{
		"good/a.py": "\uFEFFopen('ran', 'w')\r\n", "good/a.js": "#!/usr/bin/env node\nreturn", "good/m.js": "import x from 'absent'\nawait x",
		"good/a.json": "\uFEFF{}\r\n", "good/a.go": "package a", "good/tsconfig.json": "// comment", "good/node_modules/x.js": "(",
		"bad/a.py": "x = 1\ndef f(:\n", "bad/-b c.js": "let a;\n\nlet a;", "bad/m.js": "export let a;\nlet b = ;", "bad/a.json": "{\n\"a\": 1,\n}", "bad/a.go": "package a\nfunc {",
		"notes.txt": "",
	} {
		r.Write(name, content)
	}
	rig.Expect(t, r, "diagnostics", args{"path": "good"}, false, "Files checked: 5. Syntax errors: 0.")
	rig.Expect(t, r, "diagnostics", args{}, false, "bad/a.py:2: ", "bad/-b c.js:3: Identifier 'a'", "bad/m.js:2: Unexpected token ';'", "bad/a.json:3: ", "bad/a.go:2: ")
	rig.Expect(t, r, "diagnostics", args{"path": "notes.txt"}, true, "no JavaScript")
	rig.Expect(t, r, "diagnostics", args{"path": "absent"}, true, "no file")
	rig.Expect(t, r, "diagnostics", args{"path": ".."}, true, "outside")
	for i := range 2001 {
		r.Write(fmt.Sprint("many/", i, ".json"), "")
	}
	rig.Expect(t, r, "diagnostics", args{"path": "many"}, true, "over 2000 source files")
}

func TestWritingSourceReportsItsSyntax(t *testing.T) {
	needs.Programs(t, "python3", "node")
	r := rig.New(t)
	rig.Expect(t, r, "write_file", args{"path": "a.py", "content": "x = 1\nprint(x\n"}, false, "Syntax error: a.py:2:")
	if text := rig.Expect(t, r, "edit_file", args{"path": "a.py", "old": "(x", "new": "(x)"}, false); strings.Contains(text, "Syntax") {
		t.Error(text)
	}
	rig.Expect(t, r, "edit_file", args{"path": "a.py", "old": "x = 1", "new": "x = "}, false, "Syntax error: a.py:1:")
}
