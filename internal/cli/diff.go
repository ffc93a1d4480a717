package cli

import (
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/view"
)

type diffFlags struct {
	inputs   inputFlags
	output   outputFlags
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
	f.output.register(command)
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
	difference := withProgress(command, request, func() *pipeline.Difference {
		before, after := *request, *request
		before.Paths, after.Paths = paths[:1], paths[len(paths)-1:]
		if byArchitecture {
			before.Targets, after.Targets = []arch.Target{f.from}, []arch.Target{f.to}
		}
		d := pipeline.Diff(command.Context(), &before, &after, settings)
		if d.Comparison != nil && request.Kernels != nil {
			most := view.MostListings
			if f.all {
				most = math.MaxInt
			}
			d.Align(command.Context(), &before, &after, most)
		}
		return d
	})
	if difference.Comparison == nil {
		return conclude(command, difference.Summary)
	}
	return f.output.deliver(command, view.Diff{Difference: difference, All: f.all}, difference.Summary)
}
