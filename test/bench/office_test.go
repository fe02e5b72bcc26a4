package bench

import (
	"fmt"
	"strings"
	"testing"

	"remora/test/kit/rig"
	"remora/test/kit/samples"
	_ "remora/tools/office"
)

const (
	writeWorkbook = `
import datetime, sys, openpyxl
book = openpyxl.Workbook(write_only=True)
sheet = book.create_sheet()
sheet.append(["id", "day", "region", "customer", "count", "price"])
for i in range(100_000):
    sheet.append([i, datetime.date(2024, 1, 1) + datetime.timedelta(i % 365), f"Region {i % 12}", f"Customer {i % 9000}", i % 17, i / 8])
book.save(sys.argv[1])`
	// This is openpyxl's fastest mode, timed without Python's start.
	readWorkbook = `
import sys, time, openpyxl
start = time.perf_counter()
rows = sum(1 for _ in openpyxl.load_workbook(sys.argv[1], read_only=True, data_only=True).active.iter_rows(values_only=True))
print(rows, (time.perf_counter() - start) * 1000)`
)

// BenchmarkReadXlsx has read_xlsx and openpyxl each type every cell of 100,000 rows.
func BenchmarkReadXlsx(b *testing.B) {
	r := rig.New(b)
	r.Write("big.xlsx", "")
	samples.OfficePython(b, "-c", writeWorkbook, r.Path("big.xlsx"))
	var rows int
	var theirs float64
	if _, err := fmt.Sscan(samples.OfficePython(b, "-c", readWorkbook, r.Path("big.xlsx")), &rows, &theirs); err != nil || rows != 100_001 {
		b.Fatal(rows, err)
	}
	ours := percentile(timed(1, func() {
		if out := r.Tool("read_xlsx", `{"path":"big.xlsx"}`); !strings.Contains(out.Text, "rows: 100000") || !strings.Contains(out.Text, "| 1 | 2024-01-02 | Region 1 |") {
			b.Fatal(out.Text)
		}
	}), 50)
	report(b, ours, "read-ms")
	atLeast(b, theirs/ours, 2, "times-openpyxl")
}
