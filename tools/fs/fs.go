// Package fs holds the tools that read, search and change a workspace's files.
package fs

import "remora/tools"

func init() {
	tools.RegisterCapability(tools.Capability{Name: "fs", Summary: "search files (glob, grep), mkdir, word count, project notes"})
}
