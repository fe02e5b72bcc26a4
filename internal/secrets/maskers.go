package secrets

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"remora/internal/chat"
)

const (
	// unnamed stands for a secret that the chat cannot use.
	unnamed = "[secret]"
	// ownersFolder has an empty file for each chat in which an owner has saved a secret.
	ownersFolder = "_owners"
	// hardToGuess is the least length of a secret that is masked for an owner who may not have saved it.
	hardToGuess = 16
	// mostCached bounds the bytes of secrets whose forms are kept.
	mostCached = 16 << 20
)

// saved is a chat's secrets as they stood at one time.
type saved struct {
	stamp string
	size  int
	// named masks them in their own chat. unnamed and long do so, without their names, in what its people write elsewhere.
	named, unnamed, long func() *dictionary
}

// AddKeys has the operator's keys masked in every chat, but for those that are plain words,
// such as "postgres". Call it before the vault is shared.
func (v *Vault) AddKeys(keys ...string) {
	if len(keys) == 0 {
		return
	}
	for _, key := range keys {
		if !plainWord.MatchString(key) {
			v.keys = append(v.keys, secret{key, unnamed})
		}
	}
	v.operator = wholeForms(v.keys)
}

// Hide is AddKeys for keys that only a function knows.
func (v *Vault) Hide(mask func(string) string) { v.hiders = append(v.hiders, mask) }

// Mask hides a chat's secrets and the operator's keys in one text.
func (v *Vault) Mask(id chat.ID, text string) string { return v.For(id).Text(text) }

// For returns what hides a chat's secrets and the operator's keys. It knows no other
// chat's, so that none can test guesses at them. A nil Vault hides nothing.
func (v *Vault) For(id chat.ID) (m Masker) {
	if v == nil {
		return m
	}
	if s := v.load(id); s != nil {
		m.dictionaries = append(m.dictionaries, s.named())
	}
	m.hiders = v.hiders
	if v.operator != nil {
		m.dictionaries = append(m.dictionaries, v.operator)
	}
	return m
}

// ForSender is For with what the sender of a message knows from elsewhere: the secrets of
// their private chat and, for an owner, the long ones of each chat where an owner has saved any.
func (v *Vault) ForSender(id, private chat.ID, role chat.Role) Masker {
	m := v.For(id)
	if private != id {
		if s := v.load(private); s != nil {
			m.dictionaries = append(m.dictionaries, s.unnamed())
		}
	}
	if role == chat.Owner {
		for _, other := range chatsIn(filepath.Join(v.dir, ownersFolder)) {
			if s := v.load(other); s != nil && other != id {
				m.dictionaries = append(m.dictionaries, s.long())
			}
		}
	}
	return m
}

// ForAll returns what hides every chat's secrets, for the log, which no chat reads.
func (v *Vault) ForAll() Masker {
	m := v.For("")
	if v == nil {
		return m
	}
	for _, id := range chatsIn(v.dir) {
		if s := v.load(id); s != nil {
			m.dictionaries = append(m.dictionaries, s.named())
		}
	}
	return m
}

func chatsIn(dir string) (ids []chat.ID) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		ids = append(ids, chat.ID(entry.Name()))
	}
	return ids
}

// load returns nil for a chat with no secrets. It looks at the folder each time, since another process may have changed it.
func (v *Vault) load(id chat.ID) *saved {
	if id == "" || id == ownersFolder {
		return nil
	}
	names := v.Names(id)
	if len(names) == 0 {
		return nil
	}
	var stamp strings.Builder
	for _, name := range names {
		fmt.Fprintln(&stamp, name, v.Version(id, name))
	}
	v.mu.Lock()
	s := v.cached[id]
	v.mu.Unlock()
	if s != nil && s.stamp == stamp.String() {
		return s
	}
	s, whole := v.read(id, names)
	s.stamp = stamp.String()
	if whole {
		v.keep(id, s)
	}
	return s
}

func (v *Vault) read(id chat.ID, names []string) (s *saved, whole bool) {
	s, whole = &saved{}, true
	var named, bare []secret
	for _, name := range names {
		raw, err := v.Get(id, name)
		value := trimmed(raw)
		s.size += len(value)
		whole = whole && err == nil
		named = append(named, secret{value, "[secret " + name + "]"})
		bare = append(bare, secret{value, unnamed})
	}
	s.named = sync.OnceValue(func() *dictionary { return allForms(named) })
	s.unnamed = sync.OnceValue(func() *dictionary { return allForms(bare) })
	s.long = sync.OnceValue(func() *dictionary {
		return wholeForms(slices.DeleteFunc(slices.Clone(bare), func(s secret) bool { return len(s.value) < hardToGuess }))
	})
	return s, whole
}

func (v *Vault) keep(id chat.ID, s *saved) {
	v.mu.Lock()
	defer v.mu.Unlock()
	size := s.size
	for _, other := range v.cached {
		size += other.size
	}
	if v.cached == nil || size > mostCached {
		v.cached = map[chat.ID]*saved{}
	}
	v.cached[id] = s
}

func (v *Vault) forget(id chat.ID) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.cached, id)
}
