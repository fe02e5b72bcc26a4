package store

import (
	"time"

	"remora/internal/chat"
)

// KindSchedule fires a schedule; the key is its id.
const KindSchedule Kind = "schedule"

// Schedule is a reminder, a prompt or a digest, once or recurring. One of Text, Prompt and Digest is set.
type Schedule struct {
	// At is the conversation that made it, and the only one that it is sent to.
	At      chat.Address `json:"at"`
	Creator chat.User    `json:"creator"`
	Created time.Time    `json:"created"`
	Text    string       `json:"text,omitempty"`
	Prompt  string       `json:"prompt,omitempty"`
	Digest  *Digest      `json:"digest,omitempty"`
	// Terms bound its runs by those of the run that made it.
	Terms Terms `json:"terms,omitzero"`
	// Outside means that it was made in a conversation that held outside content.
	Outside bool `json:"outside,omitempty"`

	// Cron is empty if it runs once.
	Cron string `json:"cron,omitempty"`
	// Zone is empty if it follows the chat's.
	Zone string    `json:"zone,omitempty"`
	Next time.Time `json:"next"`
	// Extra asks for one run now, besides those planned.
	Extra  bool `json:"extra,omitempty"`
	Paused bool `json:"paused,omitempty"`
	// LastRun is the agent's run that it last started.
	LastRun string `json:"last_run,omitempty"`
	// Quiet means that its last digest had nothing new, and the chat has been told so.
	Quiet bool `json:"quiet,omitempty"`
}

// Digest says what a digest is made of.
type Digest struct {
	Sources []Source `json:"sources"`
	// Region is a country's two-letter code.
	Region string `json:"region,omitempty"`
	// Count is the most stories a source.
	Count   int  `json:"count,omitempty"`
	Summary bool `json:"summary,omitempty"`
	// Videos is how many of the top videos follow it.
	Videos int `json:"videos,omitempty"`
}

// Source is a platform, narrowed by a feed's address, a creator or a search.
type Source struct {
	Platform string `json:"platform"`
	Query    string `json:"query,omitempty"`
}

// DigestMemory is what a chat's digests have seen, by short hashes.
type DigestMemory struct {
	Stories map[string]Sighting `json:"stories,omitempty"`
	// Read holds the day that each source was last read, and Named the day that its outage was last mentioned.
	Read  map[string]int `json:"read,omitempty"`
	Named map[string]int `json:"named,omitempty"`
}

// Sighting is a story's last appearance. A chat has up to some thousands, hence the short names.
type Sighting struct {
	Source string `json:"s"`
	// Day counts from 1970.
	Day  int  `json:"d"`
	Rank int  `json:"r,omitempty"`
	Sent bool `json:"t,omitempty"`
}

// Mailing is a reminder or digest as it was sent, so that a model can be asked about it.
type Mailing struct {
	At      time.Time `json:"at"`
	Text    string    `json:"text"`
	Outside bool      `json:"outside,omitempty"`
}

var (
	// Schedules holds a chat's schedules by id. Write them with Tx.Plan and Tx.Unplan.
	Schedules = Table[string, Schedule]{"schedules"}
	// Digested is shared by a chat's digests.
	Digested = Single[DigestMemory]{"digested"}
	// Mailings holds each conversation's latest.
	Mailings = Table[chat.ConversationID, Mailing]{"mailings"}
)

// Due returns when the schedule next needs firing, or the zero time.
func (s Schedule) Due() time.Time {
	switch {
	case s.Extra:
		return s.Created
	case s.Paused:
		return time.Time{}
	}
	return s.Next
}

// Plan saves a schedule and moves its place among the due work.
func (tx *Tx) Plan(id string, s Schedule) {
	Schedules.Put(tx, id, s)
	tx.SetDue(KindSchedule, id, s.Due())
	if !s.Due().IsZero() {
		tx.Wake(KindSchedule, id, s.Due())
	}
}

// Unplan removes a schedule.
func (tx *Tx) Unplan(id string) {
	Schedules.Delete(tx, id)
	tx.SetDue(KindSchedule, id, time.Time{})
}
