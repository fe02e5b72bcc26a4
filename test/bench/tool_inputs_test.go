package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remora/internal/programs"
	"remora/test/kit/needs"
	"remora/test/kit/samples"
)

// inputSize says how much the files of toolJob hold.
type inputSize struct {
	name                               string
	lines, files, sections, seconds    int
	photoWidth, clipHeight, scanAtInch int
}

var inputSizes = []inputSize{
	{name: "small", lines: 200, files: 20, sections: 2, seconds: 2, photoWidth: 1200, clipHeight: 480, scanAtInch: 100},
	{name: "large", lines: 500_000, files: 3000, sections: 120, seconds: 10, photoWidth: 6000, clipHeight: 1080, scanAtInch: 300},
}

// make writes the inputs into a folder.
func (s inputSize) make(b *testing.B, dir string) {
	needs.Programs(b, "pandoc", "chromium", "sqlite3", "qpdf", "mutool", "zip", "rg", "tesseract", "vips", "node", "curl")
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("ferry lantern cargo tide north pilot berth crane season ticket weather island morning delay repair captain")
	sentence := func(n int) string {
		var said []string
		for range n {
			said = append(said, words[random.IntN(len(words))])
		}
		return strings.Join(said, " ")
	}
	write := func(name, head string, count int, line func(int) string) {
		text := []byte(head)
		for i := range count {
			text = append(text, line(i)...)
		}
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o644); err != nil {
			b.Fatal(err)
		}
	}
	write("log.txt", "", s.lines, func(i int) string { return fmt.Sprintln(i, sentence(7), random.IntN(1e7)) })
	write("sales.csv", "id,day,region,amount\n", s.lines, func(i int) string {
		return fmt.Sprintf("%d,2026-%02d-%02d,%s,%.2f\n", i, i%12+1, i%28+1, sentence(1), random.Float64()*900)
	})
	write("report.md", "# Harbour\n\n", s.sections, func(i int) string {
		return fmt.Sprintf("## Part %d\n\n%s.\n\n- %s\n- **%s**\n\n| Boat | Trips |\n|---|---|\n| %s | %d |\n\n", i, sentence(70), sentence(6), sentence(3), sentence(2), i)
	})
	write("clip.srt", "", s.seconds, func(i int) string {
		return fmt.Sprintf("%d\n00:00:%02d,000 --> 00:00:%02[2]d,900\n%s\n\n", i+1, i, sentence(4))
	})
	for i := range s.files {
		write(fmt.Sprintf("code/p%d/m%d.py", i/100, i), "", 30, func(n int) string { return fmt.Sprintf("def f%d():\n    return %q\n", n, sentence(5)) })
	}
	shell(b, dir, fmt.Sprintf(`head -n %[1]d sales.csv >part.csv
		python -c 'import csv, openpyxl
book = openpyxl.Workbook(write_only=True); sheet = book.create_sheet()
for row in csv.reader(open("part.csv")): sheet.append(row)
book.save("sales.xlsx")'
		zip -qr some.zip code/p0 part.csv
		for kind in docx pptx html; do pandoc -s -M title=Harbour report.md -o report.$kind; done
		%[2]s --print-to-pdf=report.pdf report.html; rm -r .profile*
		pdftoppm -r %[3]d -png -singlefile report.pdf scan
		vips thumbnail %[4]s photo.jpg %[5]d
		ffmpeg -stream_loop -1 -i %[6]s -f lavfi -i anoisesrc=c=pink:a=0.2 -map 0:v -map 1 -t %[7]d -vf fps=30,scale=-2:%[8]d -preset superfast -g 30 clip.mp4`,
		s.lines/10+1, headless, s.scanAtInch, samples.Path(b, "files/images/Landscape_1.jpg"), s.photoWidth,
		samples.Path(b, "files/video/speech-with-pauses.mp4"), s.seconds, s.clipHeight))
}

// shell runs a peer's commands in a folder.
func shell(b *testing.B, dir, script string) {
	runPeer(b, dir, "bash", "-ec", `python() { ~/.cache/remora/office-readers/bin/python "$@"; }; science() { "$0/bin/python" "$@"; }`+"\n"+script, analysisEnvironment())
}

func analysisEnvironment() string {
	packages, _ := programs.Packages("analysis")
	return filepath.Join(packages, "../../..")
}
