package api

import (
	"mime"
	"net/http"
	"path/filepath"
	"strconv"
	"time"
)

const (
	// usualWait is under the timeouts that clients and proxies commonly have.
	usualWait   = 25 * time.Second
	longestWait = 5 * time.Minute
)

func listTools(s *session, w http.ResponseWriter, req *http.Request) error {
	scope, err := s.scope(req.Context())
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, toolList{ViewTools(scope)})
}

func waitAsked(req *http.Request, otherwise time.Duration) (time.Duration, error) {
	given := req.URL.Query().Get("wait")
	if given == "" {
		return otherwise, nil
	}
	wait, err := time.ParseDuration(given + "s")
	if _, notNumber := strconv.ParseFloat(given, 64); err != nil || notNumber != nil || wait < 0 || wait > longestWait {
		return 0, refuse(http.StatusBadRequest, "wait must be from 0 to %g seconds", longestWait.Seconds())
	}
	return wait, nil
}

func postCall(s *session, w http.ResponseWriter, req *http.Request) error {
	wait, err := waitAsked(req, usualWait)
	if err != nil {
		return err
	}
	args, err := readText(w, req)
	if err != nil {
		return err
	}
	key := req.Header.Get("Idempotency-Key")
	id, err := s.start(req.Context(), request{tool: req.PathValue("tool"), args: args, key: key})
	if err != nil {
		return err
	}
	// Only with a key can a caller who never got the id come back for the call.
	if err = s.replyWithCall(w, req, id, wait); err != nil && key == "" {
		s.abandon(req.Context(), id)
	}
	return err
}

func getCall(s *session, w http.ResponseWriter, req *http.Request) error {
	wait, err := waitAsked(req, 0)
	if err != nil {
		return err
	}
	return s.replyWithCall(w, req, req.PathValue("call"), wait)
}

func deleteCall(s *session, w http.ResponseWriter, req *http.Request) error {
	id := req.PathValue("call")
	if err := s.cancel(req.Context(), func(open openCall) bool { return open.ID == id }); err != nil {
		return err
	}
	return s.replyWithCall(w, req, id, cancelTimeout/2)
}

func (s *session) replyWithCall(w http.ResponseWriter, req *http.Request, id string, wait time.Duration) error {
	call, err := s.await(req.Context(), id, wait)
	if err != nil {
		return err
	} else if call.ended() {
		return reply(w, http.StatusOK, call)
	}
	w.Header().Set("Location", s.url+"/toolkit/calls/"+id)
	return reply(w, http.StatusAccepted, call)
}

func getFile(s *session, w http.ResponseWriter, req *http.Request) error {
	index, err := strconv.Atoi(req.PathValue("index"))
	if err != nil {
		return refuse(http.StatusNotFound, "a call's files are numbered from 0")
	}
	file, err := s.file(req.Context(), req.PathValue("call"), index)
	if err != nil {
		return err
	}
	defer file.Close()
	// A page that a tool made must never run on the console's origin.
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filepath.Base(file.name)}))
	http.ServeContent(w, req, "", time.Time{}, file)
	return nil
}
