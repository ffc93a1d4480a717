package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/view"
)

func newListCommand() *cobra.Command {
	var (
		inputs      inputFlags
		output      outputFlags
		layout      view.List
		order, cell string
		minimums    = make([]int, len(view.Metrics))
	)
	metricNames := make([]string, len(view.Metrics))
	for i, metric := range view.Metrics {
		metricNames[i] = metric.Name
	}
	command := &cobra.Command{
		Use:     "list FILE... [-- COMPILER FLAGS]",
		Short:   "List registers, stack, shared memory and code size by kernel and architecture",
		Long:    "Lists each kernel's resources, with totals. Besides binaries and source, it reads a build log with `ptxas -v` lines.",
		Example: "  warpvet list libfaiss.so --sort registers --top 20\n  warpvet list build.log --min-stack 1",
		Args:    needFiles,
		RunE: func(command *cobra.Command, args []string) error {
			request := inputs.build(command, args)
			layout.Listing = withProgress(command, request, func() *pipeline.Listing { return pipeline.List(command.Context(), request) })
			for i, metric := range view.Metrics {
				if minimums[i] > 0 {
					layout.Kernels = slices.DeleteFunc(layout.Kernels, func(k model.Kernel) bool { return metric.Of(&k) < minimums[i] })
				}
			}
			if cell == "" {
				cell = order
			}
			layout.Cell = view.Metrics[max(0, slices.Index(metricNames, cell))]
			if at := slices.Index(metricNames, order); at >= 0 {
				view.SortKernels(layout.Kernels, &view.Metrics[at])
			} else if order == "name" {
				view.SortKernels(layout.Kernels, nil)
			}
			return output.deliver(command, layout, layout.Summary)
		},
	}
	inputs.register(command)
	output.register(command)
	addChoice(command, &order, "sort", "order of the kernels (default: as in the file)", append([]string{"name"}, metricNames...)...)
	addChoice(command, &cell, "show", "figure in the kernel by architecture table", metricNames...)
	command.Flags().BoolVarP(&layout.Long, "long", "l", false, "one row for each kernel and architecture, with every figure")
	command.Flags().Var(valueFlag("count", &layout.Top, parseCount), "top", "show only the first rows of text and Markdown")
	for i, metric := range view.Metrics {
		command.Flags().Var(valueFlag("count", &minimums[i], parseBytes), "min-"+metric.Name, "only kernels with at least so many "+metric.Title)
	}
	return command
}
