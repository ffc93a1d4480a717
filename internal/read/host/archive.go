package host

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/warpvet/warpvet/internal/read/elf64"
)

const (
	archiveMagic     = "!<arch>\n"
	thinArchiveMagic = "!<thin>\n"
)

// IsArchive reports whether data starts like a static library.
func IsArchive(data []byte) bool {
	return bytes.HasPrefix(data, []byte(archiveMagic)) || bytes.HasPrefix(data, []byte(thinArchiveMagic))
}

// Member is one file of a static library.
type Member struct {
	Name string
	Data []byte
}

// Members lists a static library in the GNU, BSD or Microsoft variant of the ar
// format. With an error it still returns the members that came before the damage.
func Members(data []byte) ([]Member, error) {
	const headerSize = 60
	rest, ok := bytes.CutPrefix(data, []byte(archiveMagic))
	if !ok {
		return nil, errors.New("a thin archive only names its members: give the object files instead")
	}
	var members []Member
	var longNames []byte
	for len(rest) > 0 {
		if len(rest) < headerSize || string(rest[58:headerSize]) != "`\n" {
			return members, errors.New("an archive member's header is cut short or damaged")
		}
		name := strings.TrimRight(string(rest[:16]), " ")
		size, err := strconv.ParseUint(strings.TrimSpace(string(rest[48:58])), 10, 63)
		content, whole := elf64.Slice(rest, headerSize, size)
		if err != nil || !whole {
			return members, fmt.Errorf("archive member %d is cut short or damaged", len(members)+1)
		}
		rest = rest[min(headerSize+len(content)+len(content)%2, len(rest)):]

		number, err := strconv.ParseUint(name[strings.LastIndex(name, "/")+1:], 10, 31)
		switch {
		case name == "//":
			longNames = content
			continue
		case err == nil && name[0] == '/':
			const longestPath = 4096
			long := elf64.CString(longNames[:min(uint64(len(longNames)), number+longestPath)], uint32(number))
			name, _, _ = strings.Cut(string(long), "\n")
		case err == nil && strings.HasPrefix(name, "#1/") && number <= size:
			name, content = strings.TrimRight(string(content[:number]), "\x00"), content[number:]
		case strings.HasPrefix(name, "/"):
			continue // A symbol index.
		}
		members = append(members, Member{strings.TrimSuffix(name, "/"), content})
	}
	return members, nil
}
