package fuzzkit

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"slices"
	"testing"
)

// Parts seeds a target of (part uint8, content []byte) with each part of a zip archive, and returns
// what makes that archive with one part replaced. Changing its own bytes would only break a checksum.
func Parts(f *testing.F, archive []byte) (with func(part uint8, content []byte) []byte) {
	whole, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		f.Fatal(err)
	}
	var contents [][]byte
	for i, file := range whole.File {
		content, err := fs.ReadFile(whole, file.Name)
		if err != nil {
			f.Fatal(err)
		}
		contents = append(contents, content)
		f.Add(uint8(i), content)
	}
	return func(part uint8, content []byte) []byte {
		parts := slices.Clone(contents)
		parts[int(part)%len(parts)] = content
		// Writing to a buffer cannot fail.
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		for i, file := range whole.File {
			stored, _ := w.CreateHeader(&zip.FileHeader{Name: file.Name})
			_, _ = stored.Write(parts[i])
		}
		_ = w.Close()
		return out.Bytes()
	}
}
