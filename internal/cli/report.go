package cli

import (
	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/view"
)

func newReportCommand() *cobra.Command {
	var (
		inputs   inputFlags
		output   outputFlags
		settings ruleFlags
		all      bool
	)
	command := &cobra.Command{
		Use:   "report FILE... [-- COMPILER FLAGS]",
		Short: "Say what is wrong with the kernels, worst first (the default command)",
		Long: "A FILE is a cubin, fatbin, executable, library, object, static library, wheel, zip file or directory.\n" +
			"A .cu or .ptx file is compiled first, with your nvcc or ptxas.",
		Example: "  warpvet libfaiss.so\n  warpvet build/ --arch sm_90 --block 256\n  warpvet kernel.cu --arch sm_80 -- -DTILE=32",
		Args:    needFiles,
		RunE: func(command *cobra.Command, args []string) error {
			request := inputs.build(command, args)
			chosen, err := settings.build()
			if err != nil {
				return err
			}
			report := withProgress(command, request, func() *pipeline.Report { return pipeline.Analyse(command.Context(), request, chosen) })
			return output.deliver(command, view.Report{Report: report, All: all}, report.Summary)
		},
	}
	inputs.register(command)
	output.register(command)
	settings.register(command)
	command.Flags().BoolVar(&all, "all", false, "show every finding, notes included")
	return command
}
