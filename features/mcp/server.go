package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/internal/chat"
)

// mostTools ends a listing whose pages never do.
const mostTools = 5000

// Server is an MCP server, connected on first use and left when idle. The chats
// that may use it share one connection. It is safe for concurrent use.
type Server struct {
	name     string
	settings Settings
	// unset names a variable that the settings need.
	unset   error
	secrets *strings.Replacer

	// dialing is a lock that a cancelled call can stop waiting for.
	dialing chan struct{}
	mu      sync.Mutex
	current *link
	open    sync.WaitGroup
}

// Mask hides the server's keys in a text.
func (s *Server) Mask(text string) string { return s.secrets.Replace(text) }

// Check connects, and says what the server offers.
func (s *Server) Check(ctx context.Context) (string, error) {
	list, err := s.tools(ctx)
	found := fmt.Sprintf("%s has %d tools", s.name, len(list))
	if len(s.settings.Chats) == 0 {
		found += ", but lists no chats, so none may use it"
	}
	return found, err
}

func (s *Server) tools(ctx context.Context) (list []*mcp.Tool, err error) {
	err = s.use(ctx, func(ctx context.Context, session *mcp.ClientSession) error {
		if offers := session.InitializeResult().Capabilities; offers == nil || offers.Tools == nil {
			return nil
		}
		for tool, err := range session.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			list = append(list, tool)
			if len(list) > mostTools {
				return fmt.Errorf("it lists more than %d tools", mostTools)
			}
		}
		return nil
	})
	return list, err
}

// use runs one exchange. Its error names the server and holds no key.
func (s *Server) use(parent context.Context, exchange func(context.Context, *mcp.ClientSession) error) (err error) {
	ctx, cancel := context.WithTimeout(parent, seconds(s.settings.Timeout))
	defer cancel()
	l, err := s.acquire(ctx)
	if err == nil {
		// The SDK trusts the shape of some replies.
		defer func() {
			if fault := recover(); fault != nil {
				s.release(l, true)
				err = fmt.Errorf("the MCP server %q sent a malformed reply", s.name)
			}
		}()
		err = exchange(ctx, l.session)
		s.release(l, err != nil && parent.Err() == nil && !refusal(err))
	}
	if err == nil {
		return nil
	}
	why := err.Error()
	if address, parseErr := url.Parse(s.settings.URL); parseErr == nil && address.Host != "" {
		// Some services put the key in the path.
		why = strings.ReplaceAll(why, address.RequestURI()+`"`, `"`)
	}
	switch {
	case parent.Err() != nil:
		why = "the call was ended before it answered"
	case ctx.Err() != nil:
		why = fmt.Sprintf("no answer in %g s, so the outcome is unknown", s.settings.Timeout)
	}
	if l != nil && !refusal(err) {
		why += l.lastWords()
	}
	return errors.New(chat.Clip(s.Mask(fmt.Sprintf("the MCP server %q failed: %s", s.name, why)), 2000))
}

// acquire returns a link that the caller must release, or an error and perhaps the link that failed.
func (s *Server) acquire(ctx context.Context) (*link, error) {
	if s.unset != nil {
		return nil, s.unset
	}
	select {
	case s.dialing <- struct{}{}:
		defer func() { <-s.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s.mu.Lock()
	if l := s.current; l != nil {
		defer s.mu.Unlock()
		l.users++
		return l, nil
	}
	s.mu.Unlock()
	l, err := dial(ctx, s.settings)
	if err != nil {
		return l, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current, l.users = l, 1
	l.idle = time.AfterFunc(seconds(s.settings.Idle), func() { s.retire(l, false) })
	s.open.Go(func() {
		_ = l.session.Wait()
		s.retire(l, true)
		l.close()
	})
	return l, nil
}

// release ends a use. A broken link gets no new calls, and closes when those on it have ended.
func (s *Server) release(l *link, broken bool) {
	s.mu.Lock()
	l.users--
	l.idle.Reset(seconds(s.settings.Idle))
	broken = broken || s.current != l
	s.mu.Unlock()
	if broken {
		s.retire(l, true)
	}
}

func (s *Server) retire(l *link, evenIfBusy bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == l && (l.users == 0 || evenIfBusy) {
		s.current = nil
	}
	if l.users == 0 {
		l.idle.Stop()
		go l.close()
	}
}

func (s *Server) close() {
	s.mu.Lock()
	l := s.current
	s.mu.Unlock()
	if l != nil {
		l.close()
	}
	s.open.Wait()
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
