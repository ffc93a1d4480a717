// Manual writes the manual page and the shell completions of a release into a folder.
// Its test keeps docs/reference.md in step with the same definitions.
//
//	go run ./internal/cmd/manual DIR
package main

import (
	"bytes"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/warpvet/warpvet/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIR")
	}
	if err := writeAll(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func writeAll(dir string) error {
	root := cli.NewRootCommand()
	for name, write := range map[string]func(io.Writer) error{
		"man/warpvet.1":            func(w io.Writer) error { return render(w, "man.tmpl") },
		"completions/warpvet.bash": func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"completions/warpvet.zsh":  root.GenZshCompletion,
		"completions/warpvet.fish": func(w io.Writer) error { return root.GenFishCompletion(w, true) },
	} {
		var content bytes.Buffer
		if err := write(&content); err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
