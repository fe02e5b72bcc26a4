package workspace

import (
	"fmt"
	"hash/crc32"
	"io"

	"remora/locales"
)

// A large file's stamp rests on so many samples of it.
const stampSamples, stampSample = 16, 64 << 10

// Stamp tells one file from another that takes its name. It goes by content, so it outlasts
// an undo or a restored backup. What is not a readable file has none.
func (w *Workspace) Stamp(path string) string {
	stamp, _ := sample(w, path)
	return stamp
}

// CheckStamp says whether a file has gone or changed since it was stamped.
func (w *Workspace) CheckStamp(path, stamp string) error {
	if stamp == "" {
		return nil
	}
	now, err := sample(w, path)
	if err == nil && now != stamp {
		return locales.New("button.file_changed").Code("Path", path)
	}
	return err
}

// sample returns a file's size, and a checksum of parts spread over it.
func sample(w *Workspace, path string) (string, error) {
	file, info, err := w.OpenInfo(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	buffer := make([]byte, stampSample)
	stride := max(stampSample, (info.Size()-stampSample)/(stampSamples-1))
	for at := int64(0); at < info.Size(); at += stride {
		if _, err := io.CopyBuffer(sum, io.NewSectionReader(file, at, stampSample), buffer); err != nil {
			return "", Explain(err, path)
		}
	}
	return fmt.Sprintf("%d-%x", info.Size(), sum.Sum32()), nil
}
