//go:build unix

package input

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// forget takes a part of the file out of the process's resident memory. It can be read again.
func (m *mapping) forget(part []byte) {
	if m == nil || len(part) == 0 {
		return
	}
	start := int(uintptr(unsafe.Pointer(&part[0])) - uintptr(unsafe.Pointer(&m.data[0])))
	if start < 0 || start+len(part) > len(m.data) {
		return
	}
	// This is only advice.
	_ = unix.Madvise(m.data[start&^(os.Getpagesize()-1):start+len(part)], unix.MADV_DONTNEED)
}
