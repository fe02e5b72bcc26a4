package slack

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/sync/singleflight"

	"remora/internal/chat"
)

const (
	memoLife = time.Hour
	memoSize = 10_000
	// lookupTimeout leaves time to store an event within the three seconds that Slack waits.
	lookupTimeout = 2 * time.Second
)

// memo remembers Slack's answers for a while.
type memo[V any] struct {
	mu      sync.Mutex
	entries map[string]memoEntry[V]
	flights singleflight.Group
}

type memoEntry[V any] struct {
	value V
	at    time.Time
}

// fresh may return an old value along with false.
func (m *memo[V]) fresh(key string) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry := m.entries[key]
	return entry.value, time.Since(entry.at) < memoLife
}

func (m *memo[V]) put(key string, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil || len(m.entries) >= memoSize {
		m.entries = map[string]memoEntry[V]{}
	}
	m.entries[key] = memoEntry[V]{value, time.Now()}
}

// get fetches what is not fresh. With an error, it returns the old value if there is one.
func (m *memo[V]) get(key string, fetch func() (V, error)) (V, error) {
	old, ok := m.fresh(key)
	if ok {
		return old, nil
	}
	value, err, _ := m.flights.Do(key, func() (any, error) {
		value, err := fetch()
		if err == nil {
			m.put(key, value)
		}
		return value, err
	})
	if err != nil {
		return old, err
	}
	return value.(V), nil
}

// lookUp is call for what an acknowledgement waits on.
func (a *Adapter) lookUp(ctx context.Context, method string, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return a.call(ctx, method, "", urgent, do)
}

// person describes a user. One whom Slack does not vouch for is an outsider, and
// the error then says that asking again may tell more.
func (a *Adapter) person(ctx context.Context, id string) (chat.User, error) {
	user, err := a.people.get(id, func() (user chat.User, err error) {
		err = a.lookUp(ctx, "users.info", func(ctx context.Context) error {
			info, err := a.api.GetUserInfoContext(ctx, id)
			if err == nil {
				user = a.describe(id, info)
			}
			return err
		})
		return user, err
	})
	if user.ID != "" {
		return user, nil
	}
	a.options.Log.Warn("Slack did not say who someone is", "user", id, "error", err)
	if final(err) {
		err = nil
	}
	return chat.User{ID: chat.UserID(platform + ":" + id), Name: id, Outsider: true}, err
}

func (a *Adapter) describe(id string, info *slack.User) chat.User {
	colleague := info.TeamID == a.self.TeamID || a.self.EnterpriseID != "" && info.Enterprise.EnterpriseID == a.self.EnterpriseID
	return chat.User{
		ID:       chat.UserID(platform + ":" + id),
		Name:     cmp.Or(info.Profile.DisplayName, info.RealName, info.Name, id),
		Language: info.Locale,
		Outsider: !colleague || info.IsRestricted || info.IsUltraRestricted || info.IsStranger,
	}
}

func (a *Adapter) channelInfo(ctx context.Context, id string) (info *slack.Channel, err error) {
	err = a.lookUp(ctx, "conversations.info", func(ctx context.Context) error {
		info, err = a.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: id})
		return err
	})
	return info, err
}

// incoming starts a message from user. A channel's name is a nicety, and is done without if need be.
func (a *Adapter) incoming(ctx context.Context, at place, user string) (msg chat.Incoming, err error) {
	msg = chat.Incoming{At: a.address(at, user), Group: !at.direct()}
	msg.From, err = a.person(ctx, user)
	if msg.Group {
		msg.Title, _ = a.titles.get(at.channel, func() (string, error) {
			info, err := a.channelInfo(ctx, at.channel)
			if err != nil {
				return at.channel, nil
			}
			return "#" + cmp.Or(info.Name, at.channel), nil
		})
	}
	return msg, err
}
