package sourcefile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestExcerpt(t *testing.T) {
	cache := Cache{Root: t.TempDir()}
	for _, name := range []string{"k.cu", "notes.txt"} {
		if err := os.WriteFile(filepath.Join(cache.Root, name), []byte(strings.Repeat("\tcode;\r\n", 40)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var numbers []int
	for _, line := range cache.Excerpt("/build/k.cu", []int{1, 3, 30}) {
		if numbers = append(numbers, line.Number); line.Text != "\tcode;" {
			t.Errorf("line %d is %q", line.Number, line.Text)
		}
	}
	if want := []int{1, 2, 3, 4, 5, 6, 7, 8, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35}; !slices.Equal(numbers, want) {
		t.Errorf("got lines %v, want %v", numbers, want)
	}
	if cache.Excerpt("k.cu", []int{1, 99}) != nil {
		t.Error("quoted a file that is too short to be the one compiled")
	}
	if cache.Excerpt("notes.txt", []int{1}) != nil {
		t.Error("quoted a file that is not source")
	}
}
