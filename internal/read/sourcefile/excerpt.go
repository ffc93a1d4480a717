package sourcefile

import (
	"path/filepath"
	"slices"
	"strings"
)

// Line is a numbered line of a file, as it is written there.
type Line struct {
	Number int
	Text   string
}

var sourceExtensions = strings.Fields(".cu .cuh .c .cc .cpp .cxx .h .hh .hpp .hxx .inc .inl .ipp .tcc .tpp .ptx .py .jl .rs .f90 .cuf")

// Excerpt is the wanted lines of a file, which must be in ascending order, with a few around each. It is empty if the
// file cannot be had or is too short to be the one compiled. An excerpt is passed on to others and a binary
// can name any path, so a file must also be named as source is.
func (c *Cache) Excerpt(file string, wanted []int) []Line {
	const around = 5
	if len(wanted) == 0 || !slices.Contains(sourceExtensions, strings.ToLower(filepath.Ext(file))) {
		return nil
	}
	lines := c.lines(file)
	if wanted[len(wanted)-1] > len(lines) {
		return nil
	}
	var excerpt []Line
	next := 1
	for _, number := range wanted {
		for next = max(next, number-around); next <= min(number+around, len(lines)); next++ {
			excerpt = append(excerpt, Line{next, strings.TrimRight(lines[next-1], " \t\r")})
		}
	}
	return excerpt
}
