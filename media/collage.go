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
	totalAspect := func(row []File) (sum float64) {
		for _, picture := range row {
			sum += float64(picture.Width) / float64(picture.Height)
		}
		return sum
	}
	rows := max(1, min(len(pictures), int(math.Round(math.Sqrt(totalAspect(pictures))))))
	top := collageGap
	for r := range rows {
		row := pictures[r*len(pictures)/rows : (r+1)*len(pictures)/rows]
		room := float64(collageWidth - collageGap*(len(row)+1))
		exactHeight := min(room/totalAspect(row), 2*collageWidth)
		height := max(1, int(exactHeight))
		for i := range row {
			edge := func(before int) int { return collageGap*(i+1) + int(math.Round(totalAspect(row[:before])*exactHeight)) }
			tiles = append(tiles, image.Rect(edge(i), top, max(edge(i)+1, edge(i+1)), top+height))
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
