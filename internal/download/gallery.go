package download

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"remora/locales"
)

// mostPhotos is above what any one carousel holds.
const mostPhotos = 50

func (j *job) gallery(ctx context.Context) (haul Haul, err error) {
	j.Progress(locales.New("download.looking"))
	posts := fmt.Sprint("1-", j.Items)
	args := slices.Concat(j.login, []string{
		"--config-ignore", "--no-input", "--no-colors", "--no-mtime", "--retries", "2", "--http-timeout", "20",
		"--directory", j.Dir, "--filesize-max", fmt.Sprint(largest), "--range", fmt.Sprint("1-", mostPhotos),
		"--post-range", posts, "--child-range", posts, "--option", "tiktok-range=" + posts, "--option", "output.mode=pipe",
		"--", j.URL.String(),
	})
	err = j.run(ctx, nil, &lines{visit: func(line string) {
		if path, ok := j.own(line); ok && !strings.HasPrefix(line, "#") {
			name := filepath.Base(path)
			haul.Files = append(haul.Files, File{Path: path, Name: strings.TrimSuffix(name, filepath.Ext(name))})
			j.Progress(locales.New("download.files").Count(len(haul.Files)))
		}
	}}, "gallery_dl", args...)
	if haul.More = len(haul.Files) == mostPhotos; err != nil {
		haul.Missed = append(haul.Missed, err)
	}
	return haul, nil
}
