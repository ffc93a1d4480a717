//go:build unix

package atomicfile

import (
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
)

// A program with a handler, such as tune, must live to tidy up.
func TestAHandledSignalFailsTheWriteAndNoMore(t *testing.T) {
	dir, handled := t.TempDir(), make(chan os.Signal, 2)
	signal.Notify(handled, syscall.SIGTERM)
	defer signal.Stop(handled)
	err := Write(filepath.Join(dir, "result"), func(io.Writer) error {
		raise(syscall.SIGTERM)
		// The second is the one that the guard passes on.
		<-handled
		<-handled
		return nil
	})
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) > 0 {
		t.Errorf("got %v, and the files %v", err, entries)
	}
}
