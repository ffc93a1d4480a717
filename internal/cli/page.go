package cli

import (
	"bufio"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/html"
	"github.com/warpvet/warpvet/internal/render/view"
)

const formatHTML = "html"

// pageFlags are the output flags of a command that can also write a page for a browser.
type pageFlags struct {
	outputFlags
	lister view.Lister
}

// register adds the flags, with HTML after the other formats.
func (p *pageFlags) register(command *cobra.Command, formats ...string) {
	p.outputFlags.register(command, append(slices.Clone(formats), formatHTML)...)
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if p.format == formatHTML && p.isStandard() && isTerminal(command.OutOrStdout()) {
			return errors.New("--format html is for a browser; name a file with -o")
		}
		if !command.Flags().Changed("format") && strings.EqualFold(filepath.Ext(p.path), ".html") {
			printDiagnostic(command.ErrOrStderr(), p.path+" will hold text; --format html writes a page")
		}
		return nil
	}
}

// registerSource adds the flags of a page that has listings.
func (p *pageFlags) registerSource(command *cobra.Command) {
	command.Flags().StringVar(&p.lister.Sources.Root, "source-root", "", "with --format html, look for source files under this folder")
	command.Flags().BoolVar(&p.lister.NoSource, "no-source", false, "with --format html, keep the text of source files out of the page")
}

// write renders a view, or the page that build makes of it.
func (p *pageFlags) write(command *cobra.Command, v view.View, build func() *html.Document) error {
	if p.format != formatHTML {
		return p.outputFlags.write(command, v)
	}
	return p.stream(command, func(w *bufio.Writer, _ bool) error {
		page := build()
		paths, _ := splitArgs(command, command.Flags().Args())
		page.Command, page.Subject, page.Version = command.Name(), strings.Join(paths, ", "), version()
		if !command.HasParent() {
			page.Command = "report"
		}
		return errors.Join(command.Context().Err(), page.Write(w))
	})
}

// deliver is write for the result of a run, as in outputFlags.
func (p *pageFlags) deliver(command *cobra.Command, v view.View, summary *pipeline.Summary, build func() *html.Document) error {
	return deliverWith(command, summary, func() error { return p.write(command, v, build) })
}

func inspector(ctx context.Context, request *pipeline.Request) view.Inspect {
	return func(wanted []pipeline.Wanted, render func(int, *pipeline.Inspected) *html.Listing) []*html.Listing {
		return pipeline.Inspect(ctx, request, wanted, render)
	}
}
