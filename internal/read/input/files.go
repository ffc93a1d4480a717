package input

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"

	"github.com/warpvet/warpvet/internal/model"
)

// Walker reports the images of inputs, in a fixed order.
type Walker struct {
	Found   func(*Image)
	Damaged func(*Error)
	// Logs makes it read build logs, which only some commands can use.
	Logs bool
	// Leftovers makes it report the unlinked code that stays beside linked code.
	Leftovers bool
	// Passed counts the files of directories and archives that hold no device code.
	Passed int

	events int
}

// ErrNoDeviceCode is the cause given for a directory or archive with nothing to read.
var ErrNoDeviceCode = errors.New("holds no CUDA device code")

var errEmpty = errors.New("the file is empty")

// Walk visits a file or a directory that the user named.
func (w *Walker) Walk(path string) {
	origin := model.Origin{File: path}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		w.fail(origin, err)
	case info.IsDir():
		w.expectCode(origin, func() error { return w.walkDirectory(path) })
	default:
		w.expectCode(origin, func() error { return w.walkFile(path, true) })
	}
}

// WalkBytes visits a file that is in memory.
func (w *Walker) WalkBytes(name string, data []byte) {
	origin := model.Origin{File: name}
	w.expectCode(origin, func() error { return w.walkContent(content{Origin: origin, data: data, named: true}) })
}

// WalkAssembled visits a PTX file and the cubins that were just made from it, as one bundle.
func (w *Walker) WalkAssembled(name string, ptx []byte, cubins [][]byte) {
	var images []*Image
	collector := Walker{Damaged: w.Damaged, Found: func(image *Image) { images = append(images, image) }}
	for _, data := range append(cubins, ptx) {
		collector.WalkBytes(name, data)
	}
	bundle := &Bundle{}
	for _, image := range images {
		bundle.add(image.Kind, image.Target)
		image.Bundle, image.Standalone = bundle, true
	}
	for _, image := range images {
		w.Found(image)
	}
}

// expectCode makes it an error for something that the user named to give nothing.
func (w *Walker) expectCode(origin model.Origin, walk func() error) {
	before := w.events
	if err := walk(); err != nil {
		w.fail(origin, err)
	} else if w.events == before {
		w.fail(origin, ErrNoDeviceCode)
	}
}

func (w *Walker) fail(origin model.Origin, cause error) {
	w.events++
	w.Damaged(NewError(origin, cause))
}

// visitPart walks one file of many, for which holding no device code is normal.
func (w *Walker) visitPart(origin model.Origin, walk func() error) {
	before := w.events
	if err := walk(); err != nil && !isForeign(err) {
		w.fail(origin, err)
	} else if w.events == before {
		w.Passed++
	}
}

// walkDirectory visits each file once, however many links lead to it.
// cmakeProbes is the folder of the programs with which CMake tries the compiler, for its default architecture.
var cmakeProbes = regexp.MustCompile(`/CMakeFiles/\d+\.\d+\.\d+[^/]*$`)

func (w *Walker) walkDirectory(root string) error {
	seen := map[string]bool{}
	// The separator makes the walk follow a root that is itself a link.
	return filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		origin := model.Origin{File: path}
		switch {
		case err != nil:
			w.fail(origin, err)
		case entry.IsDir() && (entry.Name() == ".git" || cmakeProbes.MatchString("/"+filepath.ToSlash(path))):
			return filepath.SkipDir
		case !entry.IsDir():
			w.visitPart(origin, func() error {
				target, err := filepath.EvalSymlinks(path)
				if err == nil {
					target, err = filepath.Abs(target)
				}
				if info, _ := os.Stat(target); err != nil || info == nil || !info.Mode().IsRegular() || seen[target] {
					return errForeign
				}
				seen[target] = true
				return w.walkFile(path, false)
			})
		}
		return nil
	})
}

func (w *Walker) walkFile(path string, named bool) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var backing *mapping
	switch {
	case info.Mode()&fs.ModeNamedPipe != 0:
		backing, err = mapStream(file)
	case !info.Mode().IsRegular():
		err = errors.New("not a regular file")
	case info.Size() == 0:
		err = errEmpty
	default:
		backing, err = mapFile(file)
	}
	if err != nil {
		return err
	}
	defer backing.release(nil)
	defer Guard(&err)()
	return w.walkContent(content{Origin: model.Origin{File: path}, data: backing.data, backing: backing, named: named})
}

// Guard turns the fault of reading a mapped file that has shrunk, as during a
// rebuild, into an error. Use it as `defer Guard(&err)()`.
func Guard(err *error) func() {
	previous := debug.SetPanicOnFault(true)
	return func() {
		debug.SetPanicOnFault(previous)
		cause := recover()
		if _, isFault := cause.(interface{ Addr() uintptr }); isFault {
			*err = errors.New("the file changed while it was being read")
		} else if cause != nil {
			panic(cause)
		}
	}
}
