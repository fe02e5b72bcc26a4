package api

import (
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"remora/tools"
)

// download is a workspace's file as a caller gets it, with the chat's secrets masked.
type download struct {
	io.ReadSeeker
	io.Closer
	name   string
	size   int64
	masked bool
}

func openDownload(env tools.Env, name string) (*download, error) {
	file, info, err := env.Workspace.OpenInfo(name)
	if err != nil {
		return nil, refusal{http.StatusNotFound, err.Error()}
	}
	hidden, err := env.Secrets.For(env.Chat).File(file)
	if err != nil {
		_ = file.Close()
		return nil, err
	} else if hidden != "" {
		return &download{strings.NewReader(hidden), file, name, int64(len(hidden)), true}, nil
	}
	return &download{file, file, name, info.Size(), false}, nil
}

// attach lists a call's files. It says which cannot be fetched, such as a folder, and which will come with a secret hidden.
func (c *callView) attach(env tools.Env, address func(index int) string) {
	var masked string
	for i, name := range c.paths {
		file, err := openDownload(env, name)
		if err != nil {
			c.Text += fmt.Sprintf("\n[%s cannot be fetched: %v]", name, err)
			continue
		}
		kind := mime.TypeByExtension(path.Ext(name))
		// Clients pass pictures on to models, which refuse one that is not what it is said to be.
		if sniffed, err := mimetype.DetectReader(file); err == nil && (kind == "" || inlined(kind)) {
			kind = sniffed.String()
		}
		_ = file.Close()
		c.Files = append(c.Files, fileView{Index: i, Path: name, Size: file.size, Type: kind, URL: address(i)})
		if file.masked {
			masked += fmt.Sprintf("\n[A secret is hidden in the copy of %s that you fetch.]", name)
		}
	}
	c.Text += masked
}

func (s *session) open(ctx context.Context, id string, index int) (io.ReadCloser, error) {
	return s.file(ctx, id, index)
}

// file reaches only what a call gave out, so that reading the workspace stays behind the gate.
func (s *session) file(ctx context.Context, id string, index int) (*download, error) {
	call, err := s.read(ctx, id)
	if err != nil {
		return nil, err
	} else if index < 0 || index >= len(call.paths) {
		return nil, refuse(http.StatusNotFound, "the call made no such file")
	}
	env, err := s.env(ctx)
	if err != nil {
		return nil, err
	}
	return openDownload(env, call.paths[index])
}
