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
// Ctrl-C removes the temporary file. A device or pipe, such as /dev/stdout, is written directly.
func Write(path string, fill func(io.Writer) error) error {
	existing, _ := os.Stat(path)
	if existing != nil && !existing.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return cannotWrite(path, err)
		}
		return errors.Join(fill(file), file.Close())
	}
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	temporary := filepath.Join(filepath.Dir(target), ".warpvet-"+rand.Text())
	// Signals are held from before the file exists, so that none comes too early for the guard.
	held := hold()
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	// Windows cannot remove an open file.
	discard := func() { _, _ = file.Close(), os.Remove(temporary) }
	defer held.guard(discard)()
	if err != nil {
		return cannotWrite(path, err)
	}
	if err := replace(target, file, existing, fill); err != nil {
		discard()
		return err
	}
	return nil
}

func replace(target string, file *os.File, existing fs.FileInfo, fill func(io.Writer) error) error {
	err := fill(file)
	if err == nil && existing != nil {
		err = file.Chmod(existing.Mode().Perm())
	}
	if err == nil {
		err = errors.Join(file.Sync(), file.Close())
	}
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), target)
}

// cannotWrite names the user's path in place of the temporary one.
func cannotWrite(path string, err error) error {
	return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
}
