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
