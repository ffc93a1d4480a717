package toolchain

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/warpvet/warpvet/internal/text"
)

// command is how a build compiles one file.
type command struct {
	directory string
	flags     []string
}

type databaseEntry struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Command   string   `json:"command"`
	Arguments []string `json:"arguments"`
}

func (e *databaseEntry) names(path string, source os.FileInfo) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(e.Directory, path)
	}
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, source)
}

// lookUp finds a source file's flags in a compilation database. Only the flags
// are taken: the program that it names is never run.
func lookUp(database, source string) (command, error) {
	if info, err := os.Stat(database); err == nil && info.IsDir() {
		database = filepath.Join(database, "compile_commands.json")
	}
	data, err := os.ReadFile(database)
	if err != nil {
		return command{}, err
	}
	content, err := text.Decode(data)
	var entries []databaseEntry
	if err == nil {
		err = json.Unmarshal([]byte(content), &entries)
	}
	if err != nil {
		return command{}, fmt.Errorf("%s is not a compilation database: %w", database, err)
	}
	info, err := os.Stat(source)
	if err != nil {
		return command{}, err
	}
	for _, entry := range entries {
		if !filepath.IsAbs(entry.Directory) {
			entry.Directory = filepath.Join(filepath.Dir(database), entry.Directory)
		}
		if entry.names(entry.File, info) {
			return entry.parse(database, info)
		}
	}
	return command{}, fmt.Errorf("%s has no entry for it", database)
}

func (e *databaseEntry) parse(database string, source os.FileInfo) (command, error) {
	words := e.Arguments
	if words == nil {
		line := e.Command
		if runtime.GOOS == "windows" {
			line = strings.ReplaceAll(strings.ReplaceAll(line, `\`, `\\`), `\\"`, `\"`)
		}
		var err error
		if words, err = shellwords.Parse(line); err != nil {
			return command{}, fmt.Errorf("its command in %s cannot be split: %w", database, err)
		}
	}
	// A launcher such as ccache may come first.
	at := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(strings.ToLower(filepath.Base(word)), "nvcc") })
	if at < 0 {
		return command{}, fmt.Errorf("its command in %s does not run nvcc", database)
	}
	return command{e.Directory, slices.DeleteFunc(words[at+1:], func(word string) bool { return e.names(word, source) })}, nil
}
