package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"regexp"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

const (
	longestText = 256 << 10 // bytes
	longestKey  = 64
	mostFiles   = 20
)

var (
	errMalformed = refusal{http.StatusBadRequest, locales.New("console.error.malformed")}
	errTooBig    = refusal{http.StatusRequestEntityTooLarge, locales.New("console.error.too_big")}
)

type accepted struct {
	ID uint64 `json:"id"`
}

// takeMessage reads a form of "text", "file"s and a "key" that makes a repeat harmless.
// It answers only when all of it is on disk.
func (c *Console) takeMessage(r *http.Request) (accepted, error) {
	user := c.user(r)
	msg := ConsoleMessage{From: &user, Pending: true}
	var seq uint64
	err := cmp.Or(c.started(r.Context()), c.readForm(r, &msg))
	// A page that closes now has still sent its message.
	ctx := context.WithoutCancel(r.Context())
	if err == nil {
		msg.At, msg.Key = time.Now(), cmp.Or(msg.Key, chat.NewToken())
		var received bool
		if received, err = c.screen(ctx, &msg); received && err == nil {
			return accepted{}, nil
		}
	}
	if err == nil {
		seq, err = c.post(ctx, msg, 0, "")
	}
	if err != nil {
		c.files.remove(msg.Files...)
		return accepted{}, err
	}
	return accepted{seq}, c.handOver(ctx, seq)
}

func (c *Console) readForm(r *http.Request, msg *ConsoleMessage) error {
	if r.ContentLength > largestFile+2*longestText {
		return errTooBig
	}
	form, err := r.MultipartReader()
	if err != nil {
		return errMalformed
	}
	for {
		part, err := form.NextPart()
		// Only a bare EOF is the form's end: a wrapped one is a broken connection.
		if err == io.EOF {
			break
		} else if err != nil {
			return errMalformed
		}
		if err := c.readPart(part, msg); err != nil {
			return err
		}
	}
	if msg.Text == "" && len(msg.Files) == 0 {
		return refusal{http.StatusBadRequest, locales.New("console.error.empty")}
	}
	return nil
}

func (c *Console) readPart(part *multipart.Part, msg *ConsoleMessage) error {
	if part.FormName() == "file" {
		if len(msg.Files) == mostFiles {
			return refusal{http.StatusRequestEntityTooLarge, locales.New("console.error.too_many")}
		}
		file, err := c.files.put(part.FileName(), part)
		switch {
		case errors.Is(err, chat.ErrTooBig):
			return errTooBig
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errMalformed
		case err == nil:
			msg.Files = append(msg.Files, file)
		}
		return err
	}
	value, err := io.ReadAll(io.LimitReader(part, longestText+1))
	switch {
	case err != nil:
		return errMalformed
	case len(value) > longestText:
		return refusal{http.StatusRequestEntityTooLarge, locales.New("console.error.too_long")}
	case part.FormName() == "text":
		// Browsers send a form's line ends as CRLF.
		msg.Text = strings.TrimSpace(strings.ReplaceAll(string(value), "\r\n", "\n"))
	case part.FormName() == "key" && len(value) <= longestKey:
		msg.Key = string(value)
	default:
		return errMalformed
	}
	return nil
}

// handOver gives a saved message to the inbox, which ignores a repeat.
func (c *Console) handOver(ctx context.Context, seq uint64) error {
	var msg ConsoleMessage
	err := c.options.Store.View(ctx, home.Mint(), func(tx *store.Tx) error {
		msg, _ = ConsoleMessages.Get(tx, "", seq)
		return nil
	})
	if err != nil || !msg.Pending {
		return err
	}
	if err := c.inbox.Receive(ctx, incoming(seq, msg)); err != nil {
		return err
	}
	return c.options.Store.Update(ctx, home.Mint(), func(tx *store.Tx) error {
		// The bot may have deleted it by now.
		if _, found := ConsoleMessages.Get(tx, "", seq); found {
			msg.Pending = false
			ConsoleMessages.Put(tx, "", seq, msg)
		}
		return nil
	})
}

// commandPattern leaves a path such as /etc/hosts as ordinary text.
var commandPattern = regexp.MustCompile(`(?s)^/(\w{1,32})(?:\s+(.*))?$`)

func incoming(seq uint64, msg ConsoleMessage) chat.Incoming {
	in := chat.Incoming{Key: "message-" + msg.Key, At: home, From: *msg.From, Ref: formatRef(seq), Text: msg.Text}
	if match := commandPattern.FindStringSubmatch(msg.Text); match != nil {
		in.Written, in.Command, in.Text = msg.Text, strings.ToLower(match[1]), match[2]
	}
	for _, file := range msg.Files {
		in.Files = append(in.Files, chat.Attachment{
			Ref: file.ID, Name: file.Name, Kind: kindOf(file.Name), MIME: mediaType(file.Name), Size: file.Size,
		})
	}
	return in
}

type pressRequest struct {
	Message uint64 `json:"message"`
	Button  string `json:"button"`
	// Key is optional, and makes a repeat harmless.
	Key string `json:"key"`
}

type pressAnswer struct {
	Answer string `json:"answer"`
}

func (c *Console) takePress(r *http.Request) (pressAnswer, error) {
	var press pressRequest
	if json.NewDecoder(io.LimitReader(r.Body, 1<<10)).Decode(&press) != nil {
		return pressAnswer{}, errMalformed
	}
	if err := c.started(r.Context()); err != nil {
		return pressAnswer{}, err
	}
	answer, err := c.inbox.Press(r.Context(), chat.Press{
		Key: "press-" + cmp.Or(press.Key, chat.NewToken()), At: home, From: c.user(r), Button: press.Button, Ref: formatRef(press.Message),
	})
	return pressAnswer{answer}, err
}

func (c *Console) user(r *http.Request) chat.User {
	language := c.Language(r)
	return chat.User{ID: Owner, Name: locales.New("console.owner").Plain(language), Language: language}
}
