package nvtools

import (
	"regexp"
	"strconv"
	"strings"
)

// Usage is one function of `cuobjdump -res-usage`. An unknown stack is -1.
type Usage struct {
	// Arch has no suffix.
	Arch, Symbol             string
	Registers, Stack, Shared int
}

var (
	archLine  = regexp.MustCompile(`^arch = (sm_\d+)`)
	usageLine = regexp.MustCompile(`REG:(\d+) STACK:(\w+) SHARED:(\d+)`)
)

// ResourceUsage lists the functions of a host file or fatbin, device functions included.
func (t Toolkit) ResourceUsage(path string) ([]Usage, error) {
	output, err := t.Run("cuobjdump", "-res-usage", path)
	var usages []Usage
	var current Usage
	for line := range strings.Lines(string(output)) {
		if match := archLine.FindStringSubmatch(line); match != nil {
			current.Arch = match[1]
		} else if name, ok := strings.CutPrefix(line, " Function "); ok {
			current.Symbol = strings.TrimSuffix(name, ":\n")
		} else if match := usageLine.FindStringSubmatch(line); match != nil {
			current.Registers, _ = strconv.Atoi(match[1])
			current.Shared, _ = strconv.Atoi(match[3])
			if current.Stack, _ = strconv.Atoi(match[2]); match[2] == "UNKNOWN" {
				current.Stack = -1
			}
			usages = append(usages, current)
		}
	}
	return usages, err
}
