//go:build !linux || static || !(amd64 || arm64)

package cuda

import "errors"

func openLibrary(string) (*library, error) {
	return nil, errors.New("this build cannot load one: that takes Linux, and a build without the static tag")
}
