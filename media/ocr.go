package media

import (
	"bytes"
	"cmp"
	"context"
	"math"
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
	return j.OCRPage(ctx, in, 1, languages)
}

// Skim is OCR for a picture that is only being looked at. A large photo is read at a size that does for a page which fills it.
func (j *Job) Skim(ctx context.Context, in File, languages []string) (string, error) {
	const pageWidth = 1700 // A4 at 200 DPI
	return j.read(ctx, in, 1, pageWidth, languages)
}

// OCRPage is OCR of one of a TIFF's pages, from 1. Options are added to tesseract's arguments.
func (j *Job) OCRPage(ctx context.Context, in File, number int, languages []string, options ...string) (string, error) {
	return j.read(ctx, in, number, mostSide, languages, options...)
}

// read is OCRPage of a copy whose shorter side has at most so many pixels.
func (j *Job) read(ctx context.Context, in File, number, side int, languages []string, options ...string) (string, error) {
	languages = slices.Clone(languages)
	for i, language := range languages {
		languages[i] = cmp.Or(ocrCodes[language], language)
		if !ocrCode.MatchString(languages[i]) {
			return "", noLanguage(language)
		}
	}
	if number > 1 {
		// Pages differ in size.
		in.page = number - 1
		if err := j.probeWithLoader(ctx, &in); err != nil {
			return "", err
		}
	}
	if err := checkPixels(in.Width, in.Height); err != nil {
		return "", err
	}
	// tesseract reads no orientation tag, and does best with letters some 30 pixels high.
	page, err := j.drawStill(ctx, in, func(p *picturePlan) {
		const small, mostArea, longest = 1200, 16e6, 32000
		p.format = plainTIFF
		p.shrink(min(math.Sqrt(mostArea/float64(p.width*p.height)), longest/float64(max(p.width, p.height)), float64(side)/float64(min(p.width, p.height))))
		if max(p.width, p.height) < small {
			p.scaleBy(2)
		}
		p.flatten(white)
		// With no DPI it measures the letters, where a camera's 72 would mislead it.
		p.dpi = 1
	})
	if err != nil {
		return "", err
	}
	var text bytes.Buffer
	var stderr tail
	err = j.run(ctx, command{
		// Without this setting, Chinese comes with a space after each word.
		args: append([]string{"tesseract", page.Path, "stdout", "-l", strings.Join(languages, "+"), "-c", "preserve_interword_spaces=1"}, options...),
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
