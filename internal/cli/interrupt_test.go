//go:build unix

package cli_test

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestASignalLeavesOnlyTheOldOutput(t *testing.T) {
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sent.String(), func(t *testing.T) {
			// A child inherits an ignored signal, as under nohup, but not a handled one.
			handled := make(chan os.Signal, 1)
			signal.Notify(handled, sent)
			defer signal.Stop(handled)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()

			dir := t.TempDir()
			output := filepath.Join(dir, "listing.txt")
			must(t, os.WriteFile(output, []byte("old"), 0o666))
			// show opens its output first, and then waits for this input.
			command := exec.CommandContext(ctx, "warpvet", "show", "/dev/stdin", "-o", output)
			_, err := command.StdinPipe()
			must(t, err)
			must(t, command.Start())
			for entries := []os.DirEntry(nil); len(entries) < 2; entries, _ = os.ReadDir(dir) {
				must(t, ctx.Err())
				time.Sleep(time.Millisecond)
			}
			must(t, command.Process.Signal(sent))

			if err := command.Wait(); command.ProcessState.Sys().(syscall.WaitStatus).Signal() != sent {
				t.Errorf("it ended with %v", err)
			}
			content, _ := os.ReadFile(output)
			if entries, _ := os.ReadDir(dir); len(entries) != 1 || string(content) != "old" {
				t.Errorf("it left %v, with %q in the output", entries, content)
			}
		})
	}
}
