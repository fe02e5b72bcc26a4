package media

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"remora/locales"
)

// ocrCodes are tesseract's names of the languages that are installed with the bot.
var ocrCodes = map[string]string{"en": "eng", "fa": "fas", "ru": "rus", "zh": "chi_sim"}

var (
	ocrCode    = regexp.MustCompile(`^[a-z]{3}(_[a-z]+)*$`)
	ocrMissing = regexp.MustCompile(`Failed loading language '(\w+)'`)
)

// OCRLanguages returns the languages to read in a chat that names none: its own and English.
func OCRLanguages(chatLanguage string) []string {
	return slices.Compact([]string{cmp.Or(ocrCodes[chatLanguage], "eng"), "eng"})
}

// OCR returns the text in a picture, which may be none. Languages are one or more of tesseract's codes, the likeliest first.
func (j *Job) OCR(ctx context.Context, in File, languages []string) (string, error) {
	languages = slices.Clone(languages)
	for i, language := range languages {
		languages[i] = cmp.Or(ocrCodes[language], language)
		if !ocrCode.MatchString(languages[i]) {
			return "", noLanguage(language)
		}
	}
	// tesseract reads no orientation tag, and does best with letters some 30 pixels high.
	page, err := j.render(ctx, in, func(p *picturePlan) {
		const small, large = 1200, 4000
		p.format = "bmp"
		p.shrinkTo(large)
		if max(p.width, p.height) < small {
			_ = p.scale(float64(2*p.width), float64(2*p.height)) // still small
		}
	})
	if err != nil {
		return "", err
	}
	var text bytes.Buffer
	var stderr tail
	err = j.run(ctx, command{
		// Without this setting, Chinese comes with a space after each word.
		args: []string{"tesseract", page.Path, "stdout", "-l", strings.Join(languages, "+"), "-c", "preserve_interword_spaces=1"},
		// Its threads spin while they wait, which on a busy machine is many times slower than one.
		env:    []string{"OMP_THREAD_LIMIT=1"},
		stdout: &text, stderr: &stderr, about: in, memory: pictureMemory(page.Width * page.Height),
	})
	if m := ocrMissing.FindSubmatch(stderr); m != nil {
		return "", noLanguage(string(m[1]))
	}
	return strings.TrimSpace(strings.ToValidUTF8(text.String(), "")), err
}

func noLanguage(code string) error { return locales.New("media.no_language").Code("Language", code) }
