package slacktest

import (
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

// File is a file in a message.
type File struct {
	Name, MIME string
	Content    []byte
	// URL, if set, is claimed in place of the stand-in's own address.
	URL string
	// Bare has events carry only the file's id, as from another organisation.
	Bare bool

	id     string
	length int
}

func (f File) wire() object {
	if f.Bare {
		return object{"id": f.id, "file_access": "check_file_info"}
	}
	return object{"id": f.id, "name": f.Name, "mimetype": f.MIME, "size": len(f.Content), "mode": "hosted", "url_private": f.URL}
}

func (s *Server) keep(f File) File {
	f.id = s.id("F")
	if f.URL == "" {
		f.URL = s.root + "/files/" + f.id + "/" + url.PathEscape(f.Name)
	}
	s.files[f.id] = &f
	return f
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	unlock := s.lock()
	f, permitted := s.files[r.PathValue("id")], slices.Contains(s.scopes, "files:read")
	unlock()
	switch {
	case !permitted || r.Header.Get("Authorization") != "Bearer "+BotToken:
		_, _ = io.WriteString(w, "<!DOCTYPE html><title>Sign in</title>")
	case f == nil:
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", f.MIME)
		_, _ = w.Write(f.Content)
	}
}

func (s *Server) fileInfo(p url.Values) object {
	if f := s.files[p.Get("file")]; f != nil {
		whole := *f
		whole.Bare = false
		return object{"file": whole.wire()}
	}
	return refusal("file_not_found")
}

func (s *Server) deleteFile(p url.Values) object {
	for _, c := range s.channels {
		c.messages = slices.DeleteFunc(c.messages, func(m *Message) bool { return len(m.Files) > 0 && m.Files[0].id == p.Get("file") })
	}
	return object{}
}

func (s *Server) openUpload(p url.Values) object {
	length, _ := strconv.Atoi(p.Get("length"))
	if length < 1 || p.Get("filename") == "" {
		return s.mistake("invalid_arguments", "an upload needs a name and a length")
	}
	f := s.keep(File{Name: p.Get("filename"), length: length})
	return object{"file_id": f.id, "upload_url": s.root + "/upload/" + f.id}
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	var content []byte
	form, err := r.MultipartReader()
	if err == nil {
		var part io.Reader
		if part, err = form.NextPart(); err == nil {
			content, err = io.ReadAll(part)
		}
	}
	defer s.lock()()
	if f := s.files[r.PathValue("id")]; f != nil && err == nil {
		f.Content = content
		return
	}
	http.Error(w, "no such upload", http.StatusBadRequest)
}

func (s *Server) completeUpload(c *channel, p url.Values) object {
	var listed []struct{ ID string }
	comment := p.Get("initial_comment")
	if json.Unmarshal([]byte(p.Get("files")), &listed) != nil || len(listed) == 0 || len(listed) > 10 || unescaped.MatchString(comment) {
		return s.mistake("invalid_arguments", "the files %s with the comment %q", p.Get("files"), comment)
	}
	m := &Message{Text: html.UnescapeString(comment), fallback: comment}
	for _, item := range listed {
		f := s.files[item.ID]
		if f == nil || len(f.Content) != f.length {
			return s.mistake("file_not_found", "%s was not uploaded whole", item.ID)
		}
		m.Files = append(m.Files, *f)
	}
	s.add(c, m, p)
	return object{"files": listed}
}
