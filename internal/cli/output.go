package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/warpvet/warpvet/internal/atomicfile"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/render/view"
)

// The formats that every command has.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatCSV      = "csv"
	formatMarkdown = "markdown"
)

// outputFlags choose where a result goes, and in what format.
type outputFlags struct {
	format, path string
}

// register adds the flags, with the usual formats unless others are given.
func (o *outputFlags) register(command *cobra.Command, formats ...string) {
	if o.format = formatText; formats == nil {
		formats = []string{formatText, formatJSON, formatCSV, formatMarkdown}
	}
	addChoice(command, &o.format, "format", "output format", formats...)
	command.Flags().StringVarP(&o.path, "output", "o", "", "write to this file instead of standard output")
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// stream runs fill on the chosen destination. A file is left as it was if fill fails.
func (o *outputFlags) stream(command *cobra.Command, fill func(w *bufio.Writer, colour bool) error) error {
	buffered := func(destination io.Writer) error {
		w := bufio.NewWriterSize(destination, 1<<16)
		return errors.Join(fill(w, isTerminal(destination) && os.Getenv("NO_COLOR") == ""), w.Flush())
	}
	if o.path == "" || o.path == "-" {
		return buffered(command.OutOrStdout())
	}
	if output, err := os.Stat(o.path); err == nil && output.Mode().IsRegular() {
		for _, arg := range command.Flags().Args() {
			if input, err := os.Stat(arg); err == nil && os.SameFile(input, output) {
				return fmt.Errorf("%s is an input, and will not be overwritten", o.path)
			}
		}
	}
	return atomicfile.Write(o.path, buffered)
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
	if summary.Failed() {
		return conclude(command, summary)
	}
	return errors.Join(o.write(command, v), conclude(command, summary))
}
