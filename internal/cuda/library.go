package cuda

import (
	"fmt"
	"unsafe"
)

// library is a shared library whose functions take integers and pointers, and return a status.
type library struct {
	find      func(symbol string) (uintptr, error)
	invoke    func(address uintptr, args []uintptr) uintptr
	addresses map[string]uintptr
	describe  func(status uint32) string
}

// call gives an error for any status but 0. Pointers must be converted in the call's own argument list.
//
//go:uintptrescapes
func (l *library) call(symbol string, args ...uintptr) error {
	address, ok := l.addresses[symbol]
	if !ok {
		var err error
		if address, err = l.find(symbol); err != nil {
			return fmt.Errorf("the driver is too old: %w", err)
		}
		l.addresses[symbol] = address
	}
	status := uint32(l.invoke(address, args))
	switch {
	case status == 0:
		return nil
	case l.describe == nil:
		return fmt.Errorf("%s gave status %d", symbol, status)
	}
	return fmt.Errorf("%s (%s)", l.describe(status), symbol)
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func goString(p *byte) string {
	length := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(p, length))
}
