package attachments

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/locales"
	"remora/media"
)

func oversized(sentence locales.Text, order PackRequest, size int64) locales.Text {
	return sentence.Code("Name", order.Path).With("Size", humanize.Bytes(uint64(size))).With("Limit", humanize.Bytes(uint64(order.Limits.Upload)))
}

// fit spools a copy of a file that is within the platform's limit. The workspace keeps the full one.
func fit(ctx context.Context, job *media.Job, source media.File, order PackRequest) (chat.File, media.Info, error) {
	tooBig := oversized(locales.New("attachment.too_big"), order, source.Size)
	limit := float64(order.Limits.Upload)
	made := make([]media.File, 1)
	var err error
	switch source.Kind {
	case "":
		err = tooBig
	case media.Image:
		made[0], err = job.EditImage(ctx, source, []media.ImageStep{{MaxKB: min(limit, mostPhotoBytes) / 1000}}, "")
	default:
		made, err = job.Edit(ctx, source, []media.Step{{MaxMB: limit / 1e6}}, "")
	}
	switch {
	case ctx.Err() != nil:
		return chat.File{}, media.Info{}, context.Cause(ctx)
	case err != nil:
		return chat.File{}, media.Info{}, tooBig
	}
	smaller := made[0]
	smaller.Name = strings.TrimSuffix(filepath.Base(order.Path), filepath.Ext(order.Path)) + "." + smaller.Format
	file, err := spoolMade(job, smaller)
	return file, smaller.Info, err
}
