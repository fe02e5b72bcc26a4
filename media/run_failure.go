package media

import (
	"regexp"
	"strings"
	"syscall"

	"remora/locales"
)

// damage matches what ffmpeg says of a broken input or an unfinished output, sometimes while exiting with success.
var damage = regexp.MustCompile(`partial file|ended prematurely|overread|moov atom not found|No space left`)

// unreadable matches what programs say when they fail for their input's sake.
var unreadable = regexp.MustCompile(`(?i)invalid data found|invalid input|error while decoding|decoding error|corrupt|end of file|could not (read|decode)|could not find codec|cannot determine format|\[(png|mjpeg|webp|tiff|bmp) @`)

// outOfRoom matches what programs say of a full disk.
var outOfRoom = regexp.MustCompile(`No space left|quota exceeded|File too large`)

// diskFull is a sentence about a full disk. It is the system's error too, so that the call waits for room.
type diskFull struct{ locales.Text }

func (e diskFull) Unwrap() []error { return []error{e.Text, syscall.ENOSPC} }

// causes turn what a program said as it failed into a sentence, which may name what the pattern caught.
var causes = []struct {
	said     *regexp.Regexp
	sentence locales.Text
}{
	{regexp.MustCompile(`(?i)cannot allocate memory|out of memory|malloc.* failed`), locales.New("cut.no_memory")},
	{regexp.MustCompile(`Decoder \(codec (\w+)\) not found|no decoder found for: (\w+)`), locales.New("cut.no_decoder")},
	{regexp.MustCompile(`(?:No such filter:|Unknown encoder|Unrecognized option|Missing argument for option|Option) '([\w:.-]{1,40})'`), locales.New("cut.unknown_option")},
}

// programFailures are the sentences of a run that failed for the sake of what it was given.
var programFailures = []string{"media.damaged", "media.empty_range", "cut.failed", "cut.unknown_option", "cut.ruined_unreadable", "cut.ruined_shape", "cut.ruined_length"}

// failure returns one sentence on why a program failed. Its own words would mean nothing to a person.
func (c command) failure(said []byte) error {
	if outOfRoom.Match(said) {
		return diskFull{locales.New("cut.no_room").File("Name", c.about.Name)}
	}
	for _, cause := range causes {
		if m := cause.said.FindStringSubmatch(string(said)); m != nil {
			return cause.sentence.File("Name", c.about.Name).Code("What", strings.Join(m[1:], ""))
		}
	}
	switch {
	case c.about.Path != "" && strings.Contains(string(said), c.about.Path+": No such file"):
		return locales.New("workspace.missing").Code("Path", c.about.Name)
	case damage.Match(said), unreadable.Match(said) && !c.custom:
		return c.about.damaged()
	case c.custom:
		return locales.New("cut.bad_options").File("Name", c.about.Name)
	}
	return locales.New("cut.failed").File("Name", c.about.Name)
}
