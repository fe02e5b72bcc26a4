// Package social holds the tools that read what is trending and download from social sites.
package social

import "remora/tools"

func init() {
	tools.RegisterCapability(tools.Capability{Name: "social", Summary: "download videos and photos from links; what is trending now; RSS feeds"})
}
