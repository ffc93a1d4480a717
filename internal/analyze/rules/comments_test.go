package rules_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warpvet/warpvet/internal/analyze/rules"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/read/sourcefile"
)

func TestComments(t *testing.T) {
	for line, silenced := range map[string]bool{
		"a = b; // warpvet: ignore spill":                       true,
		"a = b; /* warpvet:ignore cas-loop, Spill */":           true,
		"a = b; // warpvet: ignore spill (measured, and cheap)": true,
		"a = b  # warpvet: ignore":                              true,
		"a = b; // warpvet: ignore cas-loop":                    false,
		"a = b; // warpvet: ignore spil":                        false,
		"warpvet: ignore();":                                    false,
	} {
		path := filepath.Join(t.TempDir(), "kernel.cu")
		if err := os.WriteFile(path, []byte("\ufeffint a;\r\n"+line+"\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		here := &model.Location{File: path, Line: 2}
		kept := rules.ApplyComments([]model.Finding{
			{Rule: "spill", Source: here},
			{Rule: "spill", Source: &model.Location{File: "absent.h", Line: 2, Caller: here}},
			{Rule: "spill", Source: &model.Location{File: path, Line: 1}},
			{Rule: "spill", Source: &model.Location{File: filepath.Dir(path), Line: 2}},
			{Rule: "spill"},
		}, &sourcefile.Cache{})
		if want := map[bool]int{true: 3, false: 5}[silenced]; len(kept) != want {
			t.Errorf("%q kept %d findings, want %d", line, len(kept), want)
		}
		if suggests := strings.Contains(kept[0].Message, `the nearest is "spill"`); suggests != strings.HasSuffix(line, "spil") {
			t.Errorf("%q gave the message %q", line, kept[0].Message)
		}
	}
}
