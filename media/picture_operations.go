package media

import (
	"cmp"
	"context"
	"slices"

	"remora/locales"
)

const (
	stickerSide, mostStickerBytes = 512, 500_000
	compressedSide                = 2560
)

// ImageOperation names one of the operations on pictures.
type ImageOperation string

// Enum lists them for a tool's schema.
func (ImageOperation) Enum() []string { return pictureOperations.names() }

// ImageHints explains them in a tool's description.
func ImageHints() string { return pictureOperations.hints() }

var pictureOperations = operations[picturePlan, ImageStep]{
	{
		name: "resize", does: "Scales the picture, or fits it to a size.", needs: "width, height, scale, preset", takes: "fit, background", sent: asDocumentIfLarge,
		hint:    "width, height, scale or preset",
		buttons: []Button{{ID: "resize", Label: locales.New("edit.resize"), Order: 10, For: []Kind{Image}, Question: askSize}},
	},
	{
		name: "crop", does: "Keeps a rectangle, or a ratio such as 9:16.", needs: "crop, preset",
		buttons: []Button{
			{ID: "crop", Label: locales.New("picture.crop"), Order: 5, For: []Kind{Image}, Question: askCrop},
			{ID: "passport", Label: locales.New("edit.passport"), Order: 76, For: []Kind{Image}, Question: askPassport},
		},
	},
	{
		name: "rotate", does: "Turns clockwise, by default a quarter.", takes: "rotate, background",
		prepare: func(_ *picturePlan, s *ImageStep) error {
			s.Rotate = cmp.Or(s.Rotate, 90)
			return nil
		},
		buttons: []Button{{ID: "rotate", Label: locales.New("edit.rotate"), Order: 62, For: []Kind{Image}, Question: askAngle}},
	},
	{
		name: "flip", does: "Mirrors, by default left to right.", takes: "direction",
		prepare: func(_ *picturePlan, s *ImageStep) error {
			s.Direction = cmp.Or(s.Direction, "horizontal")
			return nil
		},
		buttons: []Button{{ID: "flip", Label: locales.New("picture.flip"), Order: 64, For: []Kind{Image}}},
	},
	{
		name: "convert", does: "Changes the format, which the output's name may give.", needs: "format", sent: asDocument,
		prepare: func(p *picturePlan, s *ImageStep) error {
			s.Format = cmp.Or(s.Format, p.outputFormat)
			return nil
		},
		buttons: []Button{{ID: "convert", Label: locales.New("edit.convert"), Order: 40, For: []Kind{Image}, Question: askFormat("JPG", "PNG", "WebP")}},
	},
	{
		name: "compress", does: "Makes the file smaller.", takes: "quality, max_kb", hint: "quality or max_kb", plan: compressPicture, sent: asDocument,
		buttons: []Button{{ID: "compress", Label: locales.New("edit.compress"), Order: 20, For: []Kind{Image}}},
	},
	{
		name: "enhance", does: "Evens the tones, lifts a dark picture and livens the colours.", hint: "automatic tones and colour",
		plan:    func(p *picturePlan, _ *ImageStep) { p.enhance() },
		buttons: []Button{{ID: "enhance", Label: locales.New("picture.enhance"), Order: 30, For: []Kind{Image}}},
	},
	{
		name: "grayscale", does: "Takes the colour out.",
		plan:    func(p *picturePlan, _ *ImageStep) { p.then(layer.grey) },
		buttons: []Button{{ID: "grayscale", Label: locales.New("picture.grayscale"), Order: 70, For: []Kind{Image}}},
	},
	{
		name: "adjust", does: "Multiplies the brightness, contrast or saturation.", needs: "brightness, contrast, saturation",
		hint: "brightness, contrast and saturation are factors, 1 is unchanged",
	},
	{
		name: "blur", does: "Blurs.", takes: "amount", hint: "amount, 1 by default",
		plan: func(p *picturePlan, s *ImageStep) { p.blur(cmp.Or(s.Amount, 1)) },
	},
	{
		name: "sharpen", does: "Sharpens.", takes: "amount", hint: "amount, 1 by default",
		plan: func(p *picturePlan, s *ImageStep) { p.sharpen(cmp.Or(s.Amount, 1)) },
	},
	{
		name: "text", does: "Draws a caption.", needs: "text", takes: "font_size, position, color", hint: "any language",
		buttons: []Button{{ID: "text", Label: locales.New("clip.text"), Order: 72, For: []Kind{Image}, Question: askText}},
	},
	{
		name: "meme", does: "Draws large capitals at the top and the bottom.", needs: "text", takes: "font_size, color", hint: "text is top|bottom",
		plan:    func(_ *picturePlan, s *ImageStep) { s.meme = true },
		buttons: []Button{{ID: "meme", Label: locales.New("clip.meme"), Order: 74, For: []Kind{Image}, Question: askMeme}},
	},
	{name: "logo", does: "Lays a logo over it.", needs: "images", takes: "position, amount", hint: "amount multiplies its size", load: loadLogo},
	{
		name: "watermark", does: "Lays faint text or a logo over it.", needs: "text, images", takes: "position, amount",
		hint: "text, or a logo in images", load: loadLogo,
		plan: func(_ *picturePlan, s *ImageStep) { s.opacity, s.Position = 0.6, cmp.Or(s.Position, "bottom-right") },
	},
	{
		name: "collage", does: "Arranges it and other pictures in rows.", needs: "images", hint: "input and images", load: loadCollage, onlyFirst: true,
		plan:    planCollage,
		buttons: []Button{{ID: "collage", Label: locales.New("edit.collage"), Order: 10, For: []Kind{Image}, Album: true}},
	},
	{
		name: "blur_faces", does: "Blurs every face.", see: findFacesToHide, prepare: hideFaces,
		buttons: []Button{{ID: "blur_faces", Label: locales.New("faces.blur"), Order: 77, For: []Kind{Image}, Senses: []string{FaceSense}}},
	},
	{
		name: "remove_background", does: "Cuts out the people.", takes: "background, preset", hint: "keeps people only", see: findPerson, prepare: cutOut, sent: asDocument,
		buttons: []Button{{ID: "cut_out", Label: locales.New("faces.cut_out"), Order: 78, For: []Kind{Image}, Senses: []string{FaceSense}}},
	},
	{
		name: "sticker", does: "Makes a 512 px WebP.", hint: "a 512 px WebP", sent: asSticker, see: findSolid, prepare: dropEmptyMargins,
		plan: func(p *picturePlan, _ *ImageStep) {
			p.contain(stickerSide, stickerSide)
			p.format, p.limit, p.keepSize, p.sticker = "webp", mostStickerBytes, true, true
		},
		buttons: []Button{{ID: "sticker", Label: locales.New("edit.sticker"), Order: 66, For: []Kind{Image}}},
	},
}

var askCrop = Question{
	Text:    locales.New("picture.ask_crop"),
	Answers: []Answer{{"1:1", "1:1"}, {"4:5", "4:5"}, {"3:4", "3:4"}, {"9:16", "9:16"}, {"16:9", "16:9"}},
	read: func(answer string, _ float64, into *Preset) error {
		if _, err := cropBox(answer, mostSide, mostSide); err != nil {
			return errNoAnswer
		}
		into.Crop = answer
		return nil
	},
}

// compressPicture lowers the quality and the size, unless the step says how small.
func compressPicture(p *picturePlan, s *ImageStep) {
	if s.MaxKB == 0 && s.Quality == 0 {
		p.quality, p.softLimit = 75, p.in.Size*9/10
		if !s.sized() {
			p.shrinkTo(compressedSide)
		}
	}
}

func loadLogo(ctx context.Context, j *Job, in File, images []File, s *ImageStep) (File, error) {
	if err := checkPictures(images[0]); err != nil {
		return in, err
	}
	logo, err := j.openSource(ctx, images[0], 1)
	s.logo = &logo
	return in, err
}

// loadCollage puts the input first, unless the images already list it.
func loadCollage(ctx context.Context, j *Job, in File, images []File, s *ImageStep) (File, error) {
	if len(images) == 1 || !slices.ContainsFunc(images, func(f File) bool { return f.Path == in.Path }) {
		images = append([]File{in}, images...)
	}
	whole, err := j.collage(ctx, images)
	s.collage = &whole
	return whole.File, err
}

func planCollage(p *picturePlan, s *ImageStep) {
	p.source = *s.collage
	for _, t := range p.source.tiles {
		p.peak = max(p.peak, t.Width*t.Height)
	}
}

// sending is how a picture reaches the chat. The zero value is as a photo.
type sending int

const (
	asDocument sending = iota + 1
	asDocumentIfLarge
	asSticker
)

// AsDocument reports whether sending an edit's result as a photo would undo the edit,
// since a platform turns a photo into a JPEG of its own size.
func AsDocument(made File, steps []ImageStep) bool {
	const keptSide = 1280
	undone := made.alpha && slices.ContainsFunc(steps, func(s ImageStep) bool { return s.Background == "transparent" })
	for _, s := range steps {
		sent := pictureOperations.find(string(s.Operation)).sent
		if sent == asSticker {
			return false
		}
		undone = undone || picturePresets[string(s.Preset)].passport || s.Preset != "" && max(made.Width, made.Height) > keptSide || s.Format != "" || s.MaxKB > 0 || sent == asDocument || sent == asDocumentIfLarge && max(made.Width, made.Height) > keptSide
	}
	return undone && made.Kind == Image
}
