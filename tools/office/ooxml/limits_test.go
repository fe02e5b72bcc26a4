package ooxml

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"
)

func TestPartsPastTheLimitsAreRefused(t *testing.T) {
	for _, c := range []struct {
		content string
		// claimed is the size in the archive's index, which is all that a refusal needs to read.
		claimed uint64
		want    string
	}{
		{"<a/>", largestUnpacked + 1, "1.0 GB"},
		{"<a/>", largestTree + 1, "30 MB"},
		{strings.Repeat("<a>", 202), 0, "200 deep"},
		{"<a>" + strings.Repeat("<b/>", 600_000) + "</a>", 0, "600,000 elements"},
	} {
		var file bytes.Buffer
		archive, size := zip.NewWriter(&file), uint64(len(c.content))
		part, _ := archive.CreateRaw(&zip.FileHeader{Name: "word/part.xml", CompressedSize64: size, UncompressedSize64: max(size, c.claimed)})
		_, _ = io.WriteString(part, c.content)
		links, _ := archive.Create("_rels/.rels")
		_, _ = io.WriteString(links, `<Relationships><Relationship Id="1" Type="x/officeDocument" Target="word/part.xml"/></Relationships>`)
		_ = archive.Close()
		p, err := Open(bytes.NewReader(file.Bytes()), int64(file.Len()), "docx")
		if err == nil {
			_, err = p.Tree("word/part.xml")
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q: %v", c.want, err)
		}
	}
}
