package cli

import (
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/html"
	"github.com/warpvet/warpvet/internal/render/view"
)

type diffFlags struct {
	inputs   inputFlags
	output   pageFlags
	settings ruleFlags
	from, to arch.Target
	all      bool
}

func newDiffCommand() *cobra.Command {
	var f diffFlags
	command := &cobra.Command{
		Use:   "diff OLD NEW | diff FILE --from ARCH --to ARCH",
		Short: "Say what changed between two builds or two architectures, ranked by consequence",
		Long:  "Pairs the kernels of two inputs, also across renames, and gives each pair a verdict. With -k it shows the instructions that differ.",
		Example: "  warpvet diff old/libapp.so new/libapp.so\n  warpvet diff libapp.so --from sm_61 --to sm_70\n" +
			"  warpvet diff old.cubin new.cubin -k gemm --format markdown",
		Args: needFiles,
		RunE: f.run,
	}
	f.inputs.register(command)
	f.output.register(command, usualFormats...)
	f.output.registerSource(command)
	f.settings.register(command)
	command.Flags().Var(valueFlag("arch", &f.from, arch.ParseTarget), "from", "the old architecture")
	command.Flags().Var(valueFlag("arch", &f.to, arch.ParseTarget), "to", "the new architecture")
	command.Flags().BoolVar(&f.all, "all", false, "show every change, and with -k every instruction that differs")
	command.MarkFlagsRequiredTogether("from", "to")
	command.MarkFlagsMutuallyExclusive("from", "arch")
	complete(command, "from", architectureNames())
	complete(command, "to", architectureNames())
	return command
}

func (f *diffFlags) run(command *cobra.Command, args []string) error {
	request := f.inputs.build(command, args)
	paths, byArchitecture := request.Paths, command.Flags().Changed("from")
	if len(paths) > 2 || len(paths) == 1 && !byArchitecture {
		return errors.New("give two inputs, or one with --from and --to; see `warpvet diff --help`")
	}
	settings, err := f.settings.build()
	if err != nil {
		return err
	}
	before, after := *request, *request
	before.Paths, after.Paths = paths[:1], paths[len(paths)-1:]
	if byArchitecture {
		before.Targets, after.Targets = []arch.Target{f.from}, []arch.Target{f.to}
	}
	layout := withProgress(command, request, func() view.Diff {
		before, after := before, after
		before.Progress, after.Progress = request.Progress, request.Progress
		d := view.Diff{Difference: pipeline.Diff(command.Context(), &before, &after, settings), All: f.all}
		if d.Comparison != nil {
			d.Align(command.Context(), &before, &after, f.mostAligned(d, request))
		}
		return d
	})
	if layout.Comparison == nil {
		return conclude(command, layout.Summary)
	}
	return f.output.deliver(command, layout, layout.Summary, func() *html.Document {
		return layout.HTML(&f.output.lister, inspector(command.Context(), &before), inspector(command.Context(), &after))
	})
}

// mostAligned is how many pairs are shown instruction by instruction.
func (f *diffFlags) mostAligned(d view.Diff, request *pipeline.Request) int {
	switch {
	case f.output.format == formatHTML && request.CanReread():
		return d.MostAligned()
	case f.output.format == formatHTML || request.Kernels == nil:
		return 0
	case f.all:
		return math.MaxInt
	}
	return view.MostListings
}
