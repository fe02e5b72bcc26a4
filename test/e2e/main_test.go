// Package e2e drives the real binary through the real SDKs against the stand-ins.
package e2e

import (
	"testing"

	"remora/test/kit/process"
)

func TestMain(m *testing.M) { process.Main(m) }
