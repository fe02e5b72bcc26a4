package slacktest

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type method struct {
	scope string
	serve func(*Server, url.Values) object
}

var methods = map[string]method{
	"apps.connections.open":        {"", (*Server).openConnection},
	"auth.test":                    {"", (*Server).identity},
	"users.info":                   {"users:read", (*Server).userInfo},
	"conversations.open":           {"im:write", (*Server).openDirect},
	"conversations.info":           {"channels:read", inChannel("channel", (*Server).channelInfo)},
	"conversations.history":        {"channels:history", inChannel("channel", (*Server).history)},
	"conversations.replies":        {"channels:history", inChannel("channel", (*Server).history)},
	"chat.postMessage":             {"chat:write", inChannel("channel", (*Server).postMessage)},
	"chat.postEphemeral":           {"chat:write", inChannel("channel", (*Server).postEphemeral)},
	"chat.update":                  {"chat:write", onMessage("ts", (*Server).update)},
	"chat.delete":                  {"chat:write", onMessage("ts", (*Server).remove)},
	"chat.startStream":             {"chat:write", inChannel("channel", (*Server).startStream)},
	"chat.appendStream":            {"chat:write", onMessage("ts", (*Server).appendStream)},
	"chat.stopStream":              {"chat:write", onMessage("ts", (*Server).stopStream)},
	"reactions.add":                {"reactions:write", onMessage("timestamp", (*Server).react)},
	"reactions.remove":             {"reactions:write", onMessage("timestamp", (*Server).unreact)},
	"agents.sessions.setStatus":    {"assistant:write", inChannel("channel_id", (*Server).setStatus)},
	"views.open":                   {"", (*Server).openView},
	"files.info":                   {"files:read", (*Server).fileInfo},
	"files.delete":                 {"files:write", (*Server).deleteFile},
	"files.getUploadURLExternal":   {"files:write", (*Server).openUpload},
	"files.completeUploadExternal": {"files:write", inChannel("channel_id", (*Server).completeUpload)},
}

type channel struct {
	id, name string
	closed   bool
	messages []*Message
}

func inChannel(param string, serve func(*Server, *channel, url.Values) object) func(*Server, url.Values) object {
	return func(s *Server, p url.Values) object {
		c := s.channels[p.Get(param)]
		if c == nil || c.closed {
			return refusal("channel_not_found")
		}
		return serve(s, c, p)
	}
}

func onMessage(param string, serve func(*Server, *Message, url.Values) object) func(*Server, url.Values) object {
	return inChannel("channel", func(s *Server, c *channel, p url.Values) object {
		i := slices.IndexFunc(c.messages, func(m *Message) bool { return m.TS == p.Get(param) })
		if i < 0 {
			return refusal("message_not_found")
		}
		return serve(s, c.messages[i], p)
	})
}

func (*Server) identity(url.Values) object {
	return object{"team": "Acme", "team_id": Team, "user": "remora", "user_id": BotUser, "bot_id": botID}
}

func (s *Server) userInfo(p url.Values) object {
	u := s.users[p.Get("user")]
	if u == nil {
		return refusal("user_not_found")
	}
	user := object{"id": u.ID, "team_id": u.Team, "real_name": u.Name, "is_restricted": u.Guest, "profile": object{"display_name": ""}}
	if p.Get("include_locale") == "true" {
		user["locale"] = u.Locale
	}
	return object{"user": user}
}

func (s *Server) openDirect(p url.Values) object {
	if s.users[p.Get("users")] == nil {
		return refusal("user_not_found")
	}
	return object{"channel": object{"id": "D" + p.Get("users")}}
}

func (*Server) channelInfo(c *channel, _ url.Values) object {
	return object{"channel": object{"id": c.id, "name": c.name, "is_im": c.name == "", "is_channel": c.name != "", "is_member": c.name != ""}}
}

// history serves a thread oldest first, and a channel newest first, in short pages.
func (*Server) history(c *channel, p url.Values) object {
	thread := p.Get("ts")
	var all []object
	for _, m := range c.messages {
		if m.TS == thread || m.Thread == thread && m.TS > p.Get("oldest") {
			all = append(all, m.wire())
		}
	}
	if thread == "" {
		slices.Reverse(all)
	}
	from, _ := strconv.Atoi(p.Get("cursor"))
	limit, _ := strconv.Atoi(p.Get("limit"))
	to, next := min(from+min(max(limit, 1), 15), len(all)), ""
	if to < len(all) {
		next = strconv.Itoa(to)
	}
	return object{"messages": all[min(from, to):to], "has_more": next != "", "response_metadata": object{"next_cursor": next}}
}

var unescaped = regexp.MustCompile(`[<>]|@(channel|here|everyone)\b`)

// fill gives a message the content of a call, or returns why not.
func (s *Server) fill(m *Message, p url.Values) object {
	var blocks []block
	var v view
	text := p.Get("text")
	if raw := p.Get("blocks"); raw != "" {
		v.require(json.Unmarshal([]byte(raw), &blocks) == nil, "malformed")
	}
	v.blocks(blocks)
	switch {
	case v.faults != nil:
		return s.mistake("invalid_blocks", "%.500q", v.faults)
	case strings.TrimSpace(text) == "":
		return s.mistake("no_text", "Slack would make up a text, and read mentions in it")
	case len(text) > 4000:
		return s.mistake("msg_too_long", "%d bytes", len(text))
	case unescaped.MatchString(text), p.Has("link_names"):
		return s.mistake("unescaped", "%q", text)
	}
	m.fallback, m.Blocks, m.Buttons, m.Tasks = text, p.Get("blocks"), v.buttons, v.tasks
	m.Text = strings.TrimSuffix(v.text.String(), "\n")
	if len(blocks) == 0 {
		m.Text = html.UnescapeString(text)
	}
	return nil
}

// add posts a message of the bot's, which comes back to it as an event.
func (s *Server) add(c *channel, m *Message, p url.Values) object {
	m.Channel, m.Thread, m.TS, m.user = c.id, p.Get("thread_ts"), s.timestamp(), BotUser
	c.messages = append(c.messages, m)
	s.announce(m, "message")
	return object{"channel": c.id, "ts": m.TS}
}

func (s *Server) postMessage(c *channel, p url.Values) object {
	m := &Message{}
	if refused := s.fill(m, p); refused != nil {
		return refused
	}
	if p.Get("unfurl_links") != "false" || p.Get("unfurl_media") != "false" {
		return s.mistake("unfurled", "Slack would fetch the links in %q", m.Text)
	}
	return s.add(c, m, p)
}

func (s *Server) postEphemeral(c *channel, p url.Values) object {
	m := &Message{Channel: c.id, Thread: p.Get("thread_ts"), TS: s.timestamp()}
	if refused := s.fill(m, p); refused != nil {
		return refused
	}
	if u := s.users[p.Get("user")]; u != nil {
		u.notices = append(u.notices, *m)
	}
	return object{"message_ts": m.TS}
}

func (s *Server) update(m *Message, p url.Values) object {
	switch {
	case m.user != BotUser:
		return refusal("cant_update_message")
	case m.Streaming:
		return refusal("streaming_state_conflict")
	case !p.Has("blocks"):
		return s.mistake("stale_blocks", "Slack would keep the old blocks")
	}
	if refused := s.fill(m, p); refused != nil {
		return refused
	}
	m.Edits++
	s.event(object{"type": "message", "subtype": "message_changed", "channel": m.Channel, "ts": s.timestamp(), "message": m.wire()})
	return object{"channel": m.Channel, "ts": m.TS}
}

func (s *Server) remove(m *Message, _ url.Values) object {
	if m.user != BotUser {
		return refusal("cant_delete_message")
	}
	c := s.channels[m.Channel]
	c.messages = slices.DeleteFunc(c.messages, func(other *Message) bool { return other == m })
	return object{}
}

func (s *Server) startStream(c *channel, p url.Values) object {
	if p.Get("thread_ts") == "" || c.name != "" && (s.users[p.Get("recipient_user_id")] == nil || p.Get("recipient_team_id") == "") {
		return s.mistake("invalid_arguments", "a stream needs a thread, and in a channel a recipient")
	}
	m := &Message{Streaming: true}
	if answer := s.appendStream(m, p); answer["error"] != nil {
		return answer
	}
	return s.add(c, m, p)
}

func (s *Server) appendStream(m *Message, p url.Values) object {
	if !m.Streaming {
		return refusal("message_not_in_streaming_state")
	}
	var chunks []block
	v := view{buttons: slices.Clone(m.Buttons), tasks: slices.Clone(m.Tasks)}
	v.text.WriteString(m.Text)
	v.require(json.Unmarshal([]byte(p.Get("chunks")), &chunks) == nil && len(chunks) > 0 && !p.Has("markdown_text"), "not just chunks")
	v.chunks(chunks)
	if v.faults != nil {
		return s.mistake("invalid_chunks", "%.500q", v.faults)
	}
	m.Text, m.Buttons, m.Tasks = v.text.String(), v.buttons, v.tasks
	return object{"channel": m.Channel, "ts": m.TS}
}

func (*Server) stopStream(m *Message, _ url.Values) object {
	if !m.Streaming {
		return refusal("message_not_in_streaming_state")
	}
	m.Streaming = false
	return object{"channel": m.Channel, "ts": m.TS}
}

// ExpireStreams closes every stream, as Slack does after five minutes.
func (s *Server) ExpireStreams() {
	defer s.lock()()
	for _, c := range s.channels {
		for _, m := range c.messages {
			m.Streaming = false
		}
	}
}

func (*Server) react(m *Message, p url.Values) object {
	m.reaction = p.Get("name")
	return object{}
}

func (*Server) unreact(m *Message, p url.Values) object {
	if m.reaction != p.Get("name") {
		return refusal("no_reaction")
	}
	m.reaction = ""
	return object{}
}

func (s *Server) setStatus(c *channel, p url.Values) object {
	if p.Get("thread_ts") == "" || !slices.Contains([]string{"processing", "active", "suspended", "closed"}, p.Get("status")) {
		return s.mistake("invalid_arguments", "the status %q in the thread %q", p.Get("status"), p.Get("thread_ts"))
	}
	s.statuses[c.id+p.Get("thread_ts")] = p.Get("status")
	return object{}
}
