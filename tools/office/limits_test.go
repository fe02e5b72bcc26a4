package office

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"
)

const linking = `xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"`

func link(kind, target string) string {
	return `<Relationships><Relationship Id="1" Type="x/` + kind + `" Target="` + target + `"/></Relationships>`
}

// zipped stores the parts, and gives those in claimed another size in the archive's index.
func zipped(parts map[string]string, claimed map[string]uint64) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		part, _ := archive.Create(name)
		_, _ = io.WriteString(part, content)
	}
	for name, size := range claimed {
		_, _ = archive.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: size})
	}
	_ = archive.Close()
	return file.String()
}

func TestADeckOfTooManyPartsIsRefused(t *testing.T) {
	r := start(t)
	deck := func(slides int) string {
		return zipped(map[string]string{
			"_rels/.rels":                     link("officeDocument", "ppt/presentation.xml"),
			"ppt/_rels/presentation.xml.rels": link("slide", "slide.xml"),
			"ppt/presentation.xml":            `<p ` + linking + `><sldIdLst>` + strings.Repeat(`<sldId r:id="1"/>`, slides) + `</sldIdLst></p>`,
			"ppt/slide.xml":                   "<sld/>",
		}, nil)
	}
	r.Write("few.pptx", deck(2))
	r.Write("many.pptx", deck(10_000))
	works(t, r, "read_pptx", args{"path": "few.pptx"}, "Slide 2")
	fails(t, r, "read_pptx", args{"path": "many.pptx"}, "10,000 parts")
}

func TestAWorkbookOfTooMuchTextIsRefused(t *testing.T) {
	r := start(t)
	r.Write("a.xlsx", zipped(map[string]string{
		"_rels/.rels":                link("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": strings.Replace(link("worksheet", "a.xml"), "/>", `/><Relationship Id="2" Type="x/sharedStrings" Target="strings.xml"/>`, 1),
		"xl/workbook.xml":            `<workbook ` + linking + `><sheets><sheet name="a" r:id="1"/></sheets></workbook>`,
	}, map[string]uint64{"xl/strings.xml": 100_000_001}))
	fails(t, r, "read_xlsx", args{"path": "a.xlsx"}, "limit of 100 MB")
}

func TestADocumentOfTooManyPicturesIsRefused(t *testing.T) {
	r := start(t)
	r.Write("a.png", string(chartPNG())+strings.Repeat("\x00", largestPictures/2))
	r.Write("b.png", r.Read("a.png"))
	blocks := []args{{"type": "image", "path": "a.png"}, {"type": "image", "path": "b.png"}}
	fails(t, r, "write_docx", args{"path": "a.docx", "blocks": blocks}, "limit of 50 MB")
}
