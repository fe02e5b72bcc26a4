package trending

// Source is a platform, narrowed by a feed's address, a creator or a search.
type Source struct {
	Platform string `json:"platform"`
	Query    string `json:"query,omitempty"`
}
