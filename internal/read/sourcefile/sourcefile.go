// Package sourcefile gives the text of the source lines that a binary names, where the files are at hand.
package sourcefile

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/warpvet/warpvet/internal/text"
)

const largestFile = 32 << 20

// Cache reads each file once. It is safe for concurrent use.
type Cache struct {
	// Root, if set, is searched for the longest tail of each recorded path.
	Root  string
	files sync.Map
}

// Line is one line without its indentation, or "" if it cannot be had.
func (c *Cache) Line(file string, number int) string {
	if lines := c.lines(file); 1 <= number && number <= len(lines) {
		return strings.Join(strings.Fields(lines[number-1]), " ")
	}
	return ""
}

func (c *Cache) lines(file string) []string {
	cached, ok := c.files.Load(file)
	if !ok {
		cached, _ = c.files.LoadOrStore(file, c.read(file))
	}
	return cached.([]string)
}

// read opens nothing but a local, regular file of a sane size, since the path comes from a binary.
func (c *Cache) read(recorded string) []string {
	var candidates []string
	if parts := strings.FieldsFunc(recorded, func(r rune) bool { return r == '/' || r == '\\' }); c.Root != "" {
		for i := range parts {
			if tail := filepath.Join(parts[i:]...); filepath.IsLocal(tail) {
				candidates = append(candidates, filepath.Join(c.Root, tail))
			}
		}
	}
	if isRemote := strings.HasPrefix(strings.ReplaceAll(recorded, `\`, "/"), "//"); !isRemote {
		candidates = append(candidates, recorded)
	}
	for _, path := range candidates {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > largestFile {
			continue
		}
		if data, err := os.ReadFile(path); err == nil {
			content, _ := text.Decode(data)
			return strings.Split(content, "\n")
		}
	}
	return nil
}
