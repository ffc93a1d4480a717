package sourcefile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/warpvet/warpvet/internal/read/sourcefile"
)

func TestANetworkPathIsOnlyLookedForUnderTheRoot(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "kernel.cu")
	if err := os.WriteFile(path, []byte("\ufeffint a;\r\n\tint  b;\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	// On Unix this form of a network path names the local file, so opening it would show.
	doubled := "/" + filepath.ToSlash(path)
	for _, c := range []struct{ root, recorded, want string }{
		{"", path, "int b;"}, {"", doubled, ""}, {root, doubled, "int b;"}, {root, `\\server\share\kernel.cu`, "int b;"}, {"", root, ""},
	} {
		if got := (&sourcefile.Cache{Root: c.root}).Line(c.recorded, 2); got != c.want {
			t.Errorf("%s under %q: got %q, want %q", c.recorded, c.root, got, c.want)
		}
	}
}
