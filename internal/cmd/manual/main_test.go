package main

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/warpvet/warpvet/internal/cli"
	"github.com/warpvet/warpvet/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md")

func TestReferenceIsCurrent(t *testing.T) {
	var want bytes.Buffer
	if err := render(&want, "markdown.tmpl"); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(testenv.Root(), "docs", "reference.md")
	if *update {
		if err := os.WriteFile(path, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want.Bytes()) {
		t.Errorf("%s is out of date (%v); run `go test ./internal/cmd/manual -update`", path, err)
	}
}

func TestManualPageHasEveryFlagUnderItsCommand(t *testing.T) {
	dir := t.TempDir()
	if err := writeAll(dir); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(filepath.Join(dir, "man", "warpvet.1"))
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range cli.NewRootCommand().Commands() {
		_, rest, found := strings.Cut(string(page), ".SS "+command.Name()+"\n")
		if found == command.Hidden {
			t.Errorf("%s: hidden is %t, and so is having a section", command.Name(), found)
		}
		section, _, _ := strings.Cut(rest, "\n.S")
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(section, strings.ReplaceAll("--"+flag.Name, "-", `\-`)) {
				t.Errorf("%s lacks --%s", command.Name(), flag.Name)
			}
		})
	}
}
