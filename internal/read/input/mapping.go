package input

import (
	"errors"
	"io"
	"os"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"
)

// A mapping is a mapped file that is unmapped when its last image is released.
// A nil mapping stands for bytes on the heap.
type mapping struct {
	data    mmap.MMap
	holders atomic.Int64
	// temporary is a file to remove afterwards.
	temporary string
}

func mapFile(file *os.File) (*mapping, error) {
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	m := &mapping{data: data}
	m.hold()
	return m, nil
}

// mapStream copies a stream to a temporary file and maps that, so that its size costs no memory.
func mapStream(stream io.Reader) (*mapping, error) {
	file, err := os.CreateTemp("", "warpvet-")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Where an open file can be removed, nothing is left behind even if the run is killed.
	leftover := ""
	if os.Remove(file.Name()) != nil {
		leftover = file.Name()
	}
	size, err := io.Copy(file, io.LimitReader(stream, MaxMemberBytes+1))
	switch {
	case err != nil:
	case size == 0:
		err = errEmpty
	case size > MaxMemberBytes:
		err = errTooLarge
	default:
		var m *mapping
		if m, err = mapFile(file); err == nil {
			m.temporary = leftover
			return m, nil
		}
	}
	if leftover != "" {
		err = errors.Join(err, file.Close(), os.Remove(leftover))
	}
	return nil, err
}

func (m *mapping) hold() {
	if m != nil {
		m.holders.Add(1)
	}
}

// release drops one holder, who is done with the part.
func (m *mapping) release(part []byte) {
	if m == nil {
		return
	}
	m.forget(part)
	if m.holders.Add(-1) > 0 {
		return
	}
	// Nothing was written, so a failure here loses nothing.
	_ = m.data.Unmap()
	if m.temporary != "" {
		_ = os.Remove(m.temporary)
	}
}
