package digests

import (
	"remora/features/digests/trending"
	"remora/store"
)

// Digest says what a digest is made of.
type Digest struct {
	Sources []trending.Source `json:"sources"`
	// Region is a country's two-letter code.
	Region string `json:"region,omitempty"`
	// Count is the most stories a source.
	Count   int  `json:"count,omitempty"`
	Summary bool `json:"summary,omitempty"`
	// Videos is how many of the top videos follow it.
	Videos int `json:"videos,omitempty"`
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

// Digested is shared by a chat's digests.
var Digested = store.NewSingle("digested", store.Rules[DigestMemory]{Forget: store.Kept})
