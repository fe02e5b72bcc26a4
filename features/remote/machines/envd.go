package machines

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Envd, the daemon in an E2B sandbox, streams over the Connect protocol, in which
// each message is a byte of flags, a 32-bit length and, as used here, JSON.
const (
	headerSize  = 5
	endOfStream = 0b10
)

type envdStart struct {
	Process struct {
		Cmd  string   `json:"cmd"`
		Args []string `json:"args"`
		Cwd  string   `json:"cwd"`
	} `json:"process"`
	Stdin bool `json:"stdin"`
}

// envdMessage is an event or, at the end of the stream, perhaps an error.
type envdMessage struct {
	Event struct {
		Data struct {
			Stdout []byte `json:"stdout"`
			Stderr []byte `json:"stderr"`
		} `json:"data"`
		End *struct {
			ExitCode int `json:"exitCode"`
		} `json:"end"`
	} `json:"event"`
	Error struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

func envdBash(ctx context.Context, envd endpoint, _ time.Duration, args ...string) (string, int, error) {
	var start envdStart
	// The home folder is where relative paths of files start, whatever the template's own folder is.
	start.Process.Cmd, start.Process.Args, start.Process.Cwd = "bash", args, "~"
	message, err := json.Marshal(start)
	if err != nil {
		return "", 0, err
	}
	body := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
	resp, err := envd.send(ctx, http.MethodPost, "/process.Process/Start", "application/connect+json", bytes.NewReader(body), int64(len(body)))
	if err != nil {
		return "", 0, err
	}
	defer resp.Body.Close()
	for output := []byte(nil); ; {
		msg, last, err := readMessage(resp.Body)
		output = append(append(output, msg.Event.Data.Stdout...), msg.Event.Data.Stderr...)
		switch {
		case err != nil:
			return "", 0, envd.unreadable(err)
		case len(output) > longestReply:
			return "", 0, envd.unreadable(errors.New("there is too much output"))
		case msg.Event.End != nil:
			return string(output), msg.Event.End.ExitCode, nil
		case last:
			return "", 0, fmt.Errorf("%s ended the stream early: %s %s", envd.service, msg.Error.Code, msg.Error.Message)
		}
	}
}

func readMessage(stream io.Reader) (msg envdMessage, last bool, err error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(stream, header[:]); err != nil {
		return msg, false, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if header[0]&^endOfStream != 0 || size > longestReply {
		return msg, false, errors.New("it is not a Connect stream")
	}
	raw := make([]byte, size)
	if _, err := io.ReadFull(stream, raw); err != nil {
		return msg, false, err
	}
	err = json.Unmarshal(raw, &msg)
	return msg, header[0] == endOfStream, err
}
