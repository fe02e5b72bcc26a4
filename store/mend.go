package store

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/locales"
)

// Gap is a range of one scope's keys, [From, To), whose records may have been lost.
type Gap struct {
	From, To string
	// Sure means that there was a record at From.
	Sure bool
}

func inGaps(gaps []Gap, key string) bool {
	return slices.ContainsFunc(gaps, func(g Gap) bool { return g.From <= key && key < g.To })
}

// Loss is what one scope may have lost.
type Loss struct {
	Chat chat.ID `json:"chat"`
	// Kinds each have a sentence "lost.<kind>".
	Kinds []string `json:"kinds"`
	// Messages counts those missing from the history.
	Messages int `json:"messages,omitempty"`
	// Ownerless means that people may have been lost, and none of those left is an owner.
	Ownerless bool `json:"ownerless,omitempty"`
}

// What lists the kinds in words.
func (l Loss) What(language string) string {
	var words []string
	for _, kind := range l.Kinds {
		words = append(words, locales.New("lost."+kind).Plain(language))
	}
	return strings.Join(words, ", ")
}

// Lasting reports whether a record does no harm if it comes back after it was changed or removed.
func Lasting(key []byte) bool { return strings.HasPrefix(string(key), History.name+sep) }

// restoredWindow is how many messages the model sees of a conversation whose own record was lost.
const restoredWindow = 100

// Roster is the whole of People.
type Roster map[chat.UserID]Person

// Roster returns everyone in People. It is not nil even if there is nobody.
func (tx *Tx) Roster() Roster {
	people := Roster{}
	for _, row := range People.All(tx) {
		people[row.Key] = row.Value
	}
	return people
}

// Mend makes a scope's records agree again after some were lost, wakes its work and tells
// the chat. behind means that the latest commit may be missing too, whatever scope it was in.
// people, if not nil, is an exact copy of People.
func Mend(kv KV, scope chat.ID, gaps []Gap, behind bool, people Roster) (Loss, error) {
	tx := &Tx{kv: kv, scope: scope}
	loss := tx.mend(gaps, behind, people)
	return loss, tx.err
}

func (tx *Tx) mend(gaps []Gap, behind bool, people Roster) Loss {
	// A record of the wrong sort is passed over here, and removed when it is next read.
	tx.reading = true
	if tx.scope == Global {
		return tx.mendGlobal(gaps, people)
	}
	loss := Loss{Chat: tx.scope}
	tx.stopStrandedRuns(behind)
	if len(gaps) == 0 {
		return loss
	}
	logs := tx.mendCounters()
	loss.Messages = tx.mendConversations(gaps, logs[History.name])
	reset := tx.mendSettings(gaps)
	for _, mend := range menders {
		mend(tx)
	}
	tx.wakeAll(logs)

	// A gap that may be empty is no loss of history if the counter shows that no message is missing.
	history := loss.Messages > 0 || inGaps(gaps, History.name+sep+"main") || slices.ContainsFunc(gaps, func(g Gap) bool { return g.Sure })
	loss.Kinds = kindsIn(gaps, func(kind string) bool {
		return !isGlobalLoss(kind) && (kind != "history" || history) && (kind != "settings" || reset)
	})
	if settings := Settings.Get(tx); len(loss.Kinds) > 0 && settings.Home.Platform != "" {
		lang := settings.Language
		text := locales.New("damage.lost").Markdown(lang) + "\n\n" + locales.New("damage.maybe").With("What", loss.What(lang)).Markdown(lang)
		if reset {
			text += " " + locales.New("damage.settings_reset").Markdown(lang)
		}
		tx.Send(settings.Home, chat.Outgoing{Text: text})
	}
	return loss
}

func (tx *Tx) mendGlobal(gaps []Gap, people Roster) Loss {
	tx.mendCounters()
	if format.Get(tx) == 0 {
		format.Put(tx, Format())
	}
	loss := Loss{Kinds: kindsIn(gaps, isGlobalLoss)}
	if people == nil {
		owned := slices.ContainsFunc(People.All(tx), func(row Row[chat.UserID, Person]) bool { return row.Value.Role == chat.Owner })
		loss.Ownerless = !owned && slices.Contains(loss.Kinds, "people")
		return loss
	}
	// A commit that was lost may have removed someone.
	People.DeleteIf(tx, func(Person) bool { return true })
	for id, person := range people {
		People.Put(tx, id, person)
	}
	loss.Kinds = slices.DeleteFunc(loss.Kinds, func(kind string) bool { return kind == "people" })
	return loss
}

func isGlobalLoss(kind string) bool { return kind == "people" || kind == "sessions" }

// kindsIn names the possible kinds of loss whose tables the gaps touch. A sure loss in any other table is of "logs".
func kindsIn(gaps []Gap, possible func(kind string) bool) (found []string) {
	for _, gap := range gaps {
		before := len(found)
		for name, table := range declared {
			if table.Lost != "" && possible(table.Lost) && gap.From < name+end && name+sep < gap.To {
				found = append(found, table.Lost)
			}
		}
		if gap.Sure && len(found) == before {
			found = append(found, "logs")
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// mendCounters keeps each log's counter from giving out a number that is in use. It returns the numbers by log and key.
func (tx *Tx) mendCounters() map[string]map[string][]uint64 {
	logs := map[string]map[string][]uint64{}
	tx.scan("\x01", "\xff", false, func(key string, _ []byte) bool {
		parts := strings.Split(key, sep)
		if len(parts) != 3 || len(parts[2]) != 16 || declared[parts[0]].uncounted {
			return true
		}
		if seq, err := strconv.ParseUint(parts[2], 16, 64); err == nil {
			name, key := parts[0], parts[1]
			if logs[name] == nil {
				logs[name] = map[string][]uint64{}
			}
			logs[name][key] = append(logs[name][key], seq)
		}
		return true
	})
	for name, keys := range logs {
		for key, seqs := range keys {
			Log[string, struct{}]{name}.Raise(tx, key, slices.Max(seqs))
		}
	}
	return logs
}

// mostCounted bounds the count of missing messages, since the counter itself may be garbled.
const mostCounted = 1_000_000

func (tx *Tx) mendConversations(gaps []Gap, histories map[string][]uint64) (missing int) {
	for key := range histories {
		name := chat.ConversationID(key)
		if _, found := Conversations.Get(tx, name); !found {
			last := History.Last(tx, name)
			// The epoch fences off an advance that still holds the lost one. What the history holds is no longer known.
			Conversations.Put(tx, name, Conversation{Epoch: uint64(time.Now().Unix()), Base: last - min(last, restoredWindow), Outside: true})
		}
	}
	for _, row := range Conversations.All(tx) {
		History.Raise(tx, row.Key, row.Value.Base)
		for seq := range min(History.Last(tx, row.Key), mostCounted) {
			key := History.name + sep + entryKey(row.Key, seq+1)
			if _, kept := slices.BinarySearch(histories[string(row.Key)], seq+1); !kept && inGaps(gaps, key) {
				missing++
			}
		}
	}
	return missing
}

// mendSettings gives a chat whose settings were lost a mode that asks, since its own may have been strict.
func (tx *Tx) mendSettings(gaps []Gap) (reset bool) {
	platform, native, named := strings.Cut(string(tx.scope), "-")
	if !named || Settings.Get(tx).Mode != "" || !inGaps(gaps, Settings.name+sep) {
		return false
	}
	settings := Chat{Mode: "ask", Home: chat.Address{Platform: platform, Chat: native}}
	for _, row := range Conversations.All(tx) {
		if conv := row.Value; row.Key == settings.Home.Conversation() && conv.At.Platform != "" {
			settings.Home = conv.At
			if conv.Profile != nil {
				settings.Profile = conv.Profile.Name
			}
		}
	}
	Settings.Put(tx, settings)
	return true
}

// stopStrandedRuns ends the runs that wait for something lost, and those that might repeat a call whose start was lost.
func (tx *Tx) stopStrandedRuns(behind bool) {
	stranded := func(call Call) bool {
		if call.Wait == nil || call.State == CallWoken || call.State == CallCleared {
			return behind && call.State != CallDone && call.State != CallStarted
		}
		_, offered := Menus.Get(tx, call.Wait.Token)
		return call.State == CallAsking && !offered || call.State == CallWaiting && slices.ContainsFunc(call.Wait.Child, func(child chat.ConversationID) bool {
			_, found := Conversations.Get(tx, child)
			return !found
		})
	}
	for _, row := range Conversations.All(tx) {
		if run := row.Value.Run; run != nil && slices.ContainsFunc(run.Calls, stranded) {
			tx.Post(row.Key, Event{Kind: EventStop, Run: run.ID, From: chat.User{Role: chat.Owner}})
		}
	}
}

// wakeAll has everything looked at that may have lost its place among the due work. A handler is safe to call early.
func (tx *Tx) wakeAll(logs map[string]map[string][]uint64) {
	now := time.Now()
	for log, kind := range map[string]Kind{Arrivals.name: KindIntake, Events.name: KindAdvance, Outbox.name: KindDeliver} {
		for key := range logs[log] {
			tx.Wake(kind, key, now)
		}
	}
	for key := range logs[Arrivals.name] {
		conv := chat.ConversationID(key)
		for _, entry := range Arrivals.After(tx, conv, 0, 0) {
			if entry.Value.Fetch != nil {
				tx.Wake(KindFetch, FetchKey(conv, entry.Seq), now)
			}
		}
	}
	for _, row := range Conversations.All(tx) {
		if row.Value.Run != nil {
			tx.Wake(KindAdvance, string(row.Key), now)
		}
	}
	if !Erasing.Get(tx).Asked.IsZero() {
		tx.Wake(KindForget, "", now)
	}
	tx.TidyLater()
}
