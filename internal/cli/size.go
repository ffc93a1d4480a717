package cli

import (
	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/analyze/size"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/view"
)

func newSizeCommand() *cobra.Command {
	var (
		inputs inputFlags
		output pageFlags
		layout = view.Size{Top: 8}
	)
	command := &cobra.Command{
		Use:     "size FILE... [-- COMPILER FLAGS]",
		Short:   "Say where the bytes of device code go, and what would save some",
		Example: "  warpvet size libxgboost.so\n  warpvet size libxgboost.so --arch sm_90 --top 30",
		Args:    needFiles,
		RunE: func(command *cobra.Command, args []string) error {
			request := inputs.build(command, args)
			layout.Account = withProgress(command, request, func() (account *size.Account) {
				account, layout.Summary = pipeline.Size(command.Context(), request)
				return account
			})
			return output.deliver(command, layout, layout.Summary, layout.HTML)
		},
	}
	inputs.register(command)
	output.register(command, usualFormats...)
	command.Flags().Var(valueFlag("count", &layout.Top, parseCount), "top", "rows of modules, templates and duplicates in text and Markdown (default 8; 0 for all)")
	return command
}
