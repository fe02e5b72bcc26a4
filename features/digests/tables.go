package digests

import "remora/store"

// Memory is what a chat's digests have seen, by short hashes.
type Memory struct {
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

// seenStories is shared by a chat's digests.
var seenStories = store.NewSingle("digested", store.Rules[Memory]{Forget: store.Kept})
