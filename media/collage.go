package media

import (
	"context"
	"fmt"
	"image"
	"math"
	"strings"
)

const collageWidth, collageGap = 2048, 12

// layOut arranges pictures in rows of equal width, in order and uncropped, as near to a square as they allow.
func layOut(pictures []File) (tiles []image.Rectangle, whole image.Point) {
	aspect := func(f File) float64 { return float64(f.Width) / float64(f.Height) }
	total := 0.0
	for _, picture := range pictures {
		total += aspect(picture)
	}
	rows := max(1, min(len(pictures), int(math.Round(math.Sqrt(total)))))
	top := collageGap
	for r := range rows {
		row := pictures[r*len(pictures)/rows : (r+1)*len(pictures)/rows]
		sum := 0.0
		for _, picture := range row {
			sum += aspect(picture)
		}
		room := float64(collageWidth - collageGap*(len(row)+1))
		height, before := max(1, min(2*collageWidth, int(room/sum))), 0.0
		for i, picture := range row {
			edge := func(part float64) int { return collageGap*(i+1) + int(math.Round(part*min(room/sum, 2*collageWidth))) }
			left := edge(before)
			before += aspect(picture)
			tiles = append(tiles, image.Rect(left, top, max(left+1, edge(before)), top+height))
		}
		top += height + collageGap
	}
	return tiles, image.Pt(collageWidth, top)
}

// collage returns one picture made of several.
func (j *Job) collage(ctx context.Context, pictures []File) (File, error) {
	if err := checkPictures(pictures...); err != nil {
		return File{}, err
	}
	tiles, size := layOut(pictures)
	if err := checkPixels(size.X, size.Y); err != nil {
		return File{}, err
	}
	var args, places []string
	for i, picture := range pictures {
		tile, err := j.render(ctx, picture, func(p *picturePlan) {
			p.format = "bmp"
			_ = p.scale(float64(tiles[i].Dx()), float64(tiles[i].Dy())) // no larger than the whole
		})
		if err != nil {
			return File{}, err
		}
		args = append(args, tile.input()...)
		places = append(places, fmt.Sprintf("%d_%d", tiles[i].Min.X, tiles[i].Min.Y))
	}
	name := j.scratch().newName("bmp")
	graph := fmt.Sprintf("xstack=inputs=%d:fill=white:layout=%s,pad=%d:%d:0:0:white", len(tiles), strings.Join(places, "|"), size.X, size.Y)
	args = append(args, "-filter_complex", graph, "-frames:v", "1", "-update", "1", name)
	if _, err := j.ffmpeg(ctx, command{args: args, about: pictures[0], memory: pictureMemory(size.X * size.Y)}, 0); err != nil {
		return File{}, err
	}
	return j.reopen(ctx, name, pictures[0].Name)
}
