// Package atomicfile writes a file so that it is either whole or as it was.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives fill a temporary file beside the path, and renames it only if all went well.
// A device or pipe, such as /dev/stdout, is written directly.
func Write(path string, fill func(io.Writer) error) error {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	temporary, flags := filepath.Join(filepath.Dir(target), ".warpvet-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL
	existing, _ := os.Stat(path)
	direct := existing != nil && !existing.Mode().IsRegular()
	if direct {
		temporary, flags = path, os.O_WRONLY
	}
	file, err := os.OpenFile(temporary, flags, 0o666)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, pathError.Err)
	}
	if direct {
		return errors.Join(fill(file), file.Close())
	}
	if err = fill(file); err == nil && existing != nil {
		err = file.Chmod(existing.Mode().Perm())
	}
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(temporary, target)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return nil
}
