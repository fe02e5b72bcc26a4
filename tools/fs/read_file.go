package fs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"remora/tools"
)

// pageSize keeps a result under the gate's budget, so that it says where to go on instead of losing its middle.
const pageSize = 18_000

type readInput struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line"`
	Limit  int    `json:"limit,omitempty" default:"500" min:"1"`
	Column int    `json:"column,omitempty"`
}

func init() {
	tools.Register(tools.Spec[readInput]{
		Name: "read_file", Capability: "fs", Core: true, Repeatable: true,
		Description: "Read a text file.",
		Assess: func(_ context.Context, env *tools.Env, in readInput, a *tools.Assessment) error {
			return assessRead(env, in.Path, a)
		},
		Run: readFile,
	})
}

func readFile(ctx context.Context, env *tools.Env, in readInput) (tools.Result, error) {
	var page strings.Builder
	var more, damaged bool
	first := max(in.Offset, 1)
	line, column := 1, 1
	err := eachPiece(ctx, env.Workspace, in.Path, func(piece []byte) bool {
		if line >= first {
			more = line-first >= in.Limit || page.Len() >= pageSize
			if more {
				return false
			}
			shown := piece
			for skip := in.Column - column; line == first && skip > 0 && len(shown) > 0; skip-- {
				_, size := utf8.DecodeRune(shown)
				shown = shown[size:]
			}
			page.Write(shown)
			damaged = damaged || !utf8.Valid(shown)
		}
		column += utf8.RuneCount(piece)
		if piece[len(piece)-1] == '\n' {
			line, column = line+1, 1
		}
		return true
	})
	if binary, ok := errors.AsType[binaryError](err); ok {
		return tools.Result{Text: binary.Error()}, nil
	} else if err != nil {
		return tools.Result{}, err
	}
	var notes []string
	switch lines := line - 1 + min(column-1, 1); {
	case lines == 0:
		notes = append(notes, "[The file is empty.]")
	case first > lines:
		return tools.Result{}, fmt.Errorf("offset %d is past the end: %s has %d lines", first, in.Path, lines)
	case more && column > 1:
		notes = append(notes, fmt.Sprintf("[Line %d goes on: read on with offset %d and column %d.]", line, line, column))
	case more:
		notes = append(notes, fmt.Sprintf("[Lines %d to %d; read on with offset %d.]", first, line-1, line))
	}
	if damaged {
		notes = append(notes, "[The file's encoding is not UTF-8, so some characters show as \uFFFD. Convert it with iconv from the encoding that it was saved in.]")
	}
	if page.Len() > 0 {
		notes = slices.Insert(notes, 0, strings.TrimSuffix(page.String(), "\n"))
	}
	return tools.Result{Text: strings.Join(notes, "\n")}, nil
}
