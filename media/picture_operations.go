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
		name: "resize", does: "Scales the picture.", needs: "width, height, scale", sent: asDocumentIfLarge,
		hint:    "width, height or scale; one side keeps the aspect",
		buttons: []Button{{ID: "resize", Label: locales.New("edit.resize"), Order: 10, For: []Kind{Image}, Question: askSize}},
	},
	{name: "crop", does: "Keeps a rectangle, or a ratio such as 9:16.", needs: "crop"},
	{
		name: "rotate", does: "Turns clockwise, by default a quarter.", takes: "rotate",
		prepare: func(_ *picturePlan, s *ImageStep) error {
			s.Rotate = cmp.Or(s.Rotate, 90)
			return nil
		},
		buttons: []Button{{ID: "rotate", Label: locales.New("edit.rotate"), Order: 30, For: []Kind{Image}, Question: askAngle}},
	},
	{
		name: "flip", does: "Mirrors, by default left to right.", takes: "direction",
		plan: func(p *picturePlan, s *ImageStep) {
			if s.Direction == "vertical" {
				p.add("vflip")
			} else {
				p.add("hflip")
			}
		},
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
	{name: "grayscale", does: "Takes the colour out.", plan: func(p *picturePlan, _ *ImageStep) { p.add("hue=s=0") }},
	{
		name: "adjust", does: "Multiplies the brightness, contrast or saturation.", needs: "brightness, contrast, saturation",
		hint: "brightness, contrast and saturation are factors, 1 is unchanged",
	},
	{
		name: "blur", does: "Blurs.", takes: "amount", hint: "amount, 1 by default",
		plan: func(p *picturePlan, s *ImageStep) {
			// In proportion to the picture, so that a large one looks as blurred as a small one.
			p.add("gblur=sigma=%s:steps=2", number(min(1024, cmp.Or(s.Amount, 1)*max(1, float64(min(p.width, p.height))/120))))
		},
	},
	{
		name: "sharpen", does: "Sharpens.", takes: "amount", hint: "amount, 1 by default",
		plan: func(p *picturePlan, s *ImageStep) {
			p.add("format=yuva444p|yuv444p,unsharp=5:5:%s", number(min(cmp.Or(s.Amount, 1), 5)))
		},
	},
	{name: "text", does: "Draws a caption.", needs: "text", takes: "font_size, position, color", hint: "any language"},
	{
		name: "watermark", does: "Lays faint text or a logo over it.", needs: "text, images", takes: "position",
		hint: "text, or a logo in images", load: loadLogo,
		plan: func(_ *picturePlan, s *ImageStep) { s.opacity, s.Position = 0.6, cmp.Or(s.Position, "bottom-right") },
	},
	{
		name: "collage", does: "Arranges it and other pictures in rows.", needs: "images", hint: "input and images", load: loadCollage, onlyFirst: true,
		plan:    func(p *picturePlan, _ *ImageStep) { p.format = "jpg" },
		buttons: []Button{{ID: "collage", Label: locales.New("edit.collage"), Order: 10, For: []Kind{Image}, Album: true}},
	},
	{
		name: "sticker", does: "Makes a 512 px WebP.", hint: "a 512 px WebP", sent: asSticker,
		plan: func(p *picturePlan, _ *ImageStep) {
			p.fit(stickerSide, stickerSide)
			p.format, p.limit, p.keepSize = "webp", mostStickerBytes, true
		},
		buttons: []Button{{ID: "sticker", Label: locales.New("edit.sticker"), Order: 50, For: []Kind{Image}}},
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

func loadLogo(ctx context.Context, j *Job, in File, images []File, s *ImageStep) (_ File, err error) {
	s.logo, err = j.render(ctx, images[0], func(p *picturePlan) {
		p.format = "png"
		p.shrinkTo(compressedSide)
	})
	return in, err
}

// loadCollage puts the input first, unless the images already list it.
func loadCollage(ctx context.Context, j *Job, in File, images []File, _ *ImageStep) (File, error) {
	if len(images) == 1 || !slices.ContainsFunc(images, func(f File) bool { return f.Path == in.Path }) {
		images = append([]File{in}, images...)
	}
	return j.collage(ctx, images)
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
	undone := false
	for _, s := range steps {
		sent := pictureOperations.find(string(s.Operation)).sent
		if sent == asSticker {
			return false
		}
		undone = undone || s.Format != "" || s.MaxKB > 0 || sent == asDocument || sent == asDocumentIfLarge && max(made.Width, made.Height) > keptSide
	}
	return undone && made.Kind == Image
}
