package testenv

import (
	"flag"
	"os"
	"testing"
)

// RunSeeded is a TestMain under which property tests draw the same cases every time, unless -rapid.seed says otherwise.
func RunSeeded(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}
