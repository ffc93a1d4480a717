package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/warpvet/warpvet/internal/atomicfile"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/render/sarif"
	"github.com/warpvet/warpvet/internal/render/view"
)

// The formats that every command has.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatCSV      = "csv"
	formatMarkdown = "markdown"
)

// formatSARIF is for a command whose view is a findingView.
const formatSARIF = "sarif"

var usualFormats = []string{formatText, formatJSON, formatCSV, formatMarkdown}

var findingFormats = append(slices.Clone(usualFormats), formatSARIF)

type findingView interface{ SARIF() sarif.Run }

// outputFlags choose where a result goes, and in what format.
type outputFlags struct {
	format, path string
}

// register adds the flags, with the usual formats unless others are given.
func (o *outputFlags) register(command *cobra.Command, formats ...string) {
	if o.format = formatText; formats == nil {
		formats = usualFormats
	}
	addChoice(command, &o.format, "format", "output format", formats...)
	command.Flags().StringVarP(&o.path, "output", "o", "", "write to this file instead of standard output")
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func (o *outputFlags) isStandard() bool { return o.path == "" || o.path == "-" }

// stream runs fill on the chosen destination. A file is left as it was if fill fails.
func (o *outputFlags) stream(command *cobra.Command, fill func(w *bufio.Writer, colour bool) error) error {
	buffered := func(destination io.Writer) error {
		w := bufio.NewWriterSize(destination, 1<<16)
		return errors.Join(fill(w, isTerminal(destination) && os.Getenv("NO_COLOR") == ""), w.Flush())
	}
	if o.isStandard() {
		return buffered(command.OutOrStdout())
	}
	if slices.ContainsFunc(command.Flags().Args(), func(arg string) bool { return sameFile(arg, o.path) }) {
		return fmt.Errorf("%s is an input, and will not be overwritten", o.path)
	}
	return atomicfile.Write(o.path, buffered)
}

// sameFile reports whether two paths lead to one regular file, or would once it is written.
func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	if errFirst != nil || errSecond != nil {
		return filepath.Clean(a) == filepath.Clean(b)
	}
	return first.Mode().IsRegular() && os.SameFile(first, second)
}

// write renders a view.
func (o *outputFlags) write(command *cobra.Command, v view.View) error {
	return o.stream(command, func(w *bufio.Writer, colour bool) error {
		switch o.format {
		case formatJSON:
			j := doc.NewJSON(w)
			v.JSON(j)
			return j.Close()
		case formatCSV:
			return v.Table().WriteCSV(w)
		case formatSARIF:
			return v.(findingView).SARIF().Write(w, version())
		case formatMarkdown:
			v.Page().WriteMarkdown(w)
		default:
			v.Page().WriteText(w, colour)
		}
		return nil
	})
}

// deliver renders the result of a run, unless the run read nothing, and gives its errors.
func (o *outputFlags) deliver(command *cobra.Command, v view.View, summary *pipeline.Summary) error {
	return deliverWith(command, summary, func() error { return o.write(command, v) })
}

func deliverWith(command *cobra.Command, summary *pipeline.Summary, write func() error) error {
	if summary.Failed() {
		return conclude(command, summary)
	}
	return errors.Join(write(), conclude(command, summary))
}
