//go:build !linux || static || !(amd64 || arm64)

package cuda

import "errors"

// Supported says whether this build can load the driver.
const Supported = false

func openLibrary(string) (*library, error) {
	return nil, errors.New("this build has no GPU support, which takes a Linux build that is not the static one")
}
