package tools

// Several features have tools in these capabilities, so none of them owns one.
func init() {
	RegisterCapability(Capability{Name: "media", Summary: "edit, view and generate photos, video and audio; OCR; transcripts"})
	RegisterCapability(Capability{Name: "social", Summary: "download videos and photos from links; what is trending now; RSS feeds"})
}
