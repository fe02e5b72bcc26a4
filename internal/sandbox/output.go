package sandbox

import (
	"bytes"
	"regexp"
	"strings"
)

var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// Readable returns a command's output as valid text, without a terminal's colours.
func Readable(output []byte) string {
	if bytes.IndexByte(output, 0x1b) >= 0 {
		output = terminalCodes.ReplaceAll(output, nil)
	}
	return strings.ToValidUTF8(strings.ReplaceAll(string(output), "\x00", "\uFFFD"), "\uFFFD")
}

// OutputStart is a writer that keeps the start of a program's chatter, which is where it says why it cannot run.
type OutputStart struct{ kept []byte }

func (f *OutputStart) Write(p []byte) (int, error) {
	const most = 2000
	f.kept = append(f.kept, p[:min(len(p), most-len(f.kept))]...)
	return len(p), nil
}

// String may be called once the program has ended.
func (f *OutputStart) String() string { return strings.TrimSpace(Readable(f.kept)) }
