package testenv

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// Profile is the path of a file of testdata/profiles.
func Profile(name string) string { return filepath.Join(Root(), "testdata", "profiles", name) }

// PlainReport is the decompressed bytes of the report with a name, such as "planted".
func PlainReport(tb testing.TB, name string) []byte {
	tb.Helper()
	compressed, err := os.ReadFile(Profile(name + ".ncu-repz"))
	if err != nil {
		tb.Fatal(err)
	}
	plain, err := zstd.DecodeTo(nil, compressed)
	if err != nil {
		tb.Fatal(err)
	}
	return plain
}

// NsightCompute is the path of ncu.
func NsightCompute(tb testing.TB) string {
	tb.Helper()
	return installed(tb, "ncu/bin/ncu")
}
