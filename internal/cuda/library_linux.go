//go:build !static && (amd64 || arm64)

package cuda

import "github.com/ebitengine/purego"

// Supported says whether this build can load the driver.
const Supported = true

func openLibrary(name string) (*library, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return &library{
		find: func(symbol string) (uintptr, error) { return purego.Dlsym(handle, symbol) },
		invoke: func(address uintptr, args []uintptr) uintptr {
			result, _, _ := purego.SyscallN(address, args...)
			return result
		},
		addresses: map[string]uintptr{},
	}, nil
}
