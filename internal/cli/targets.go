package cli

import (
	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/view"
)

func newTargetsCommand() *cobra.Command {
	var (
		inputs inputFlags
		output outputFlags
		layout view.Targets
	)
	command := &cobra.Command{
		Use:     "targets FILE... [-- COMPILER FLAGS]",
		Short:   "Say which GPUs run a file natively, through JIT, or not at all",
		Example: "  warpvet targets libfaiss.so\n  warpvet targets app --target H100,sm_120",
		Args:    needFiles,
		RunE: func(command *cobra.Command, args []string) error {
			request := inputs.build(command, args)
			layout.Coverage = withProgress(command, request, func() (coverage *pipeline.Coverage) {
				coverage, layout.Summary = pipeline.Targets(command.Context(), request)
				return coverage
			})
			if len(layout.GPUs) == 0 {
				layout.GPUs = layout.RelevantGPUs()
			}
			return output.deliver(command, layout, layout.Summary)
		},
	}
	inputs.register(command)
	output.register(command)
	addTargetFlag(command, &layout.GPUs, "only these GPUs")
	return command
}
