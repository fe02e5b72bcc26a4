// Package browser holds the tools that open a page in a real browser.
package browser

import (
	"remora/internal/netguard"
	"remora/tools"
	"remora/tools/browser/chromium"
)

const capability = "browser"

type service struct {
	pool  *chromium.Pool
	guard *netguard.Guard
}

// New returns the browser's tools. The guard checks every outside address, and the caller closes the pool.
func New(pool *chromium.Pool, guard *netguard.Guard) tools.Bundle {
	s := &service{pool, guard}
	return tools.Bundle{
		Capabilities: []tools.Capability{{Name: capability, Summary: "build a site; test, click through and screenshot pages"}},
		Tools:        []*tools.Tool{s.checkTool(), s.screenshotTool()},
	}
}
