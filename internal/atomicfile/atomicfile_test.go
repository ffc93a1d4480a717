package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path, failure := filepath.Join(dir, "result"), errors.New("interrupted")
	for _, c := range []struct {
		content string
		err     error
		want    string
	}{{"first", nil, "first"}, {"half", failure, "first"}, {"second", nil, "second"}} {
		err := Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, c.content)
			return errors.Join(err, c.err)
		})
		got, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(dir); !errors.Is(err, c.err) || string(got) != c.want || len(entries) != 1 {
			t.Errorf("writing %q: %v; the file holds %q, among %d", c.content, err, got, len(entries))
		}
	}
}
