package testenv

import "testing"

// Tools is the folder that holds cmake, ctest and actionlint.
func Tools(tb testing.TB) string {
	tb.Helper()
	return installed(tb, "linters/bin")
}
