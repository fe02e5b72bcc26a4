package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"remora/runtime/gate"
	"remora/tools"
)

// download is a workspace's file as a caller gets it, with the chat's secrets masked.
type download struct {
	io.ReadSeeker
	io.Closer
	name string
	// maskedSize is zero if nothing had to be masked.
	maskedSize int64
}

func openDownload(env tools.Env, name string) (*download, error) {
	file, err := env.Workspace.Open(name)
	if err != nil {
		return nil, refusal{http.StatusNotFound, err.Error()}
	}
	hidden, err := gate.MaskerOf(env).File(file)
	if err != nil {
		_ = file.Close()
		return nil, err
	} else if hidden != "" {
		return &download{strings.NewReader(hidden), file, name, int64(len(hidden))}, nil
	}
	return &download{file, file, name, 0}, nil
}

// noteMasked says which of a call's files will come with a secret hidden.
func (c *callView) noteMasked(env tools.Env) {
	for i, view := range c.Files {
		file, err := openDownload(env, view.Path)
		if err != nil {
			continue
		}
		_ = file.Close()
		if file.maskedSize > 0 {
			c.Files[i].Size = file.maskedSize
			c.Text += fmt.Sprintf("\n[A secret is hidden in the copy of %s that you fetch.]", view.Path)
		}
	}
}

func (s *session) open(ctx context.Context, id string, index int) (io.ReadCloser, error) {
	return s.file(ctx, id, index)
}

// file reaches only what a call gave out, so that reading the workspace stays behind the gate.
func (s *session) file(ctx context.Context, id string, index int) (*download, error) {
	_, files, err := s.read(ctx, id)
	if err != nil {
		return nil, err
	} else if index < 0 || index >= len(files) {
		return nil, refuse(http.StatusNotFound, "the call made no such file")
	}
	env, err := s.env(ctx)
	if err != nil {
		return nil, err
	}
	return openDownload(env, files[index])
}
