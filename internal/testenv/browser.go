package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Browser is the path of Chromium or Chrome. Without one the test is skipped, or fails if WARPVET_ORACLES is set.
func Browser(tb testing.TB) string {
	tb.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("WARPVET_ORACLES") != "" {
		tb.Fatal("WARPVET_ORACLES is set, and there is no chromium on the path")
	}
	tb.Skip("needs chromium on the path")
	return ""
}
