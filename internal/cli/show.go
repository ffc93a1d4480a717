package cli

import (
	"bufio"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/render/view"
)

const formatDOT = "dot"

type showFlags struct {
	inputs     inputFlags
	output     outputFlags
	settings   ruleFlags
	printer    view.Disassembly
	all, exact bool
}

func newShowCommand() *cobra.Command {
	f := &showFlags{}
	command := &cobra.Command{
		Use:     "show FILE... [-k PATTERN] [-- COMPILER FLAGS]",
		Short:   "Print machine code with live registers, loops and source lines",
		Example: "  warpvet show app -k reduce --arch sm_90\n  warpvet show kernel.cu -k score --source\n  warpvet show app.ncu-rep -k reduce\n  warpvet show app -k reduce --format dot | dot -Tsvg >reduce.svg",
		Args:    needFiles,
		RunE:    f.run,
	}
	f.inputs.register(command)
	f.output.register(command, formatText, formatJSON, formatCSV, formatMarkdown, formatDOT)
	f.settings.register(command)
	flags := command.Flags()
	flags.BoolVar(&f.printer.BySource, "source", false, "sum instructions, live registers and spills by source line")
	flags.BoolVar(&f.printer.SummaryOnly, "summary", false, "only the register peak, the loops and the findings")
	flags.BoolVar(&f.printer.PTX, "ptx", false, "interleave the PTX that the code came from")
	flags.BoolVar(&f.printer.Control, "control", false, "add stall, yield, barrier and reuse fields, and live predicates and uniform registers")
	flags.StringVar(&f.printer.Sources.Root, "source-root", "", "look for source files under this folder")
	flags.BoolVar(&f.exact, "exact", false, "count live registers through callees and predicates, rather than as nvdisasm does")
	flags.BoolVar(&f.all, "all", false, "print every function that -k matches, however many")
	command.MarkFlagsMutuallyExclusive("source", "summary", "ptx")
	return command
}

// errNothingShown keeps an output file as it was when the input could not be read.
var errNothingShown = errors.New("nothing to show")

func (f *showFlags) run(command *cobra.Command, args []string) error {
	settings, err := f.settings.build()
	if err != nil {
		return err
	}
	request := f.inputs.build(command, args)
	show := &pipeline.Show{Settings: settings, Exact: f.exact}
	var summary *pipeline.Summary
	err = f.output.stream(command, func(w *bufio.Writer, colour bool) error {
		if f.output.format == formatJSON {
			summary, err = f.writeJSON(command, w, show, request)
		} else {
			summary = f.writeListing(command, w, show, request, colour)
		}
		if summary.Failed() {
			return errNothingShown
		}
		return err
	})
	if summary == nil {
		return err
	}
	if errors.Is(err, errNothingShown) {
		err = nil
	}
	return errors.Join(err, conclude(command, summary))
}

func (f *showFlags) writeListing(command *cobra.Command, w *bufio.Writer, show *pipeline.Show, request *pipeline.Request, colour bool) *pipeline.Summary {
	const mostMatches = 6
	var opening, closing string
	switch show.Render = f.printer.Text; f.output.format {
	case formatDOT:
		show.Render, opening, closing = f.printer.DOT, view.DOTOpening, view.DOTClosing
	case formatCSV:
		show.Render, opening = f.printer.CSV, view.CSVOpening
	case formatMarkdown:
		show.Render = f.printer.Markdown
	}
	forPeople := slices.Contains([]string{formatText, formatMarkdown}, f.output.format)
	if forPeople && !f.all {
		show.MostMatches = mostMatches
	}
	opened := false
	show.Write = func(text []byte) {
		if !opened {
			opened = true
			w.WriteString(opening)
		}
		w.Write(text)
	}
	tooMany, summary := show.Run(command.Context(), request)
	if opened {
		w.WriteString(closing)
	}
	switch page := view.Matches(request.Kernels, tooMany, summary); f.output.format {
	case formatText:
		page.WriteText(w, colour)
	case formatMarkdown:
		page.WriteMarkdown(w)
	default:
		notes := bufio.NewWriter(command.ErrOrStderr())
		page.WriteText(notes, false)
		_ = notes.Flush()
	}
	return summary
}

func (f *showFlags) writeJSON(command *cobra.Command, w *bufio.Writer, show *pipeline.Show, request *pipeline.Request) (summary *pipeline.Summary, err error) {
	j := doc.NewJSON(w)
	j.Stream("functions", func(add func(any)) {
		show.Render, show.Write = f.printer.JSON, func(text []byte) { add(doc.Encoded(text)) }
		_, summary = show.Run(command.Context(), request)
	})
	return summary, f.printer.JSONClosing(j, summary)
}
