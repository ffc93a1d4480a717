package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/view"
)

type occupancyFlags struct {
	inputs   inputFlags
	output   outputFlags
	launch   ruleFlags
	devices  []arch.Device
	given    model.Resources
	carveout int
}

func newOccupancyCommand() *cobra.Command {
	f := occupancyFlags{carveout: -1}
	command := &cobra.Command{
		Use:     "occupancy [FILE...] [-- COMPILER FLAGS]",
		Short:   "Work out blocks and warps per SM, what limits them, and the nearest steps",
		Long:    "Works on the kernels of files, or with no file on the figures given by --arch, --registers, --shared and --block.",
		Example: "  warpvet occupancy libfaiss.so -k l2Norm --device H100\n  warpvet occupancy --arch sm_86 --registers 40 --shared 16K --block 256",
		RunE: func(command *cobra.Command, args []string) error {
			request := f.inputs.build(command, args)
			if len(request.Paths) == 0 {
				return f.fromFigures(command, request.Targets)
			}
			return f.fromFiles(command, request)
		},
	}
	f.inputs.register(command)
	f.output.register(command)
	f.launch.registerLaunch(command)
	flags := command.Flags()
	flags.Var(listFlag("gpus", &f.devices, arch.FindDevice), "device", "work it out for these GPUs, such as H100")
	flags.Var(valueFlag("count", &f.given.Registers, parseCount), "registers", "registers of a thread, in place of a kernel's own")
	flags.Var(valueFlag("bytes", &f.given.SharedBytes, parseBytes), "shared", "static shared memory of a block, in place of a kernel's own")
	flags.Var(valueFlag("count", &f.given.Barriers, parseCount), "barriers", "barriers of a block, in place of a kernel's own")
	flags.Var(valueFlag("bytes", &f.carveout, parseBytes), "carveout", "preferred shared memory of an SM, such as 64K (default: the largest)")
	return command
}

func (f *occupancyFlags) fromFigures(command *cobra.Command, targets []arch.Target) error {
	for _, device := range f.devices {
		targets = append(targets, arch.Target{SM: device.SM})
	}
	if len(targets) == 0 {
		return errors.New("name a file, or give --arch or --device with --registers, --shared and --block")
	}
	layout := view.Occupancy{Summary: &pipeline.Summary{}}
	for _, target := range targets {
		result, err := pipeline.OccupancyOf(model.Kernel{Target: target, Resources: f.given}, target.SM, f.launch.settings.Launch, f.carveout)
		if err != nil {
			return err
		}
		layout.Results = append(layout.Results, result)
	}
	return f.output.write(command, layout)
}

func (f *occupancyFlags) fromFiles(command *cobra.Command, request *pipeline.Request) error {
	settings, err := f.launch.build()
	if err != nil {
		return err
	}
	listing := withProgress(command, request, func() *pipeline.Listing { return pipeline.List(command.Context(), request) })
	for i := range listing.Kernels {
		k := &listing.Kernels[i]
		for name, figures := range map[string][2]*int{
			"registers": {&k.Registers, &f.given.Registers}, "shared": {&k.SharedBytes, &f.given.SharedBytes}, "barriers": {&k.Barriers, &f.given.Barriers},
		} {
			if command.Flags().Changed(name) {
				*figures[0] = *figures[1]
			}
		}
	}
	gpus := make([]arch.SM, len(f.devices))
	for i, device := range f.devices {
		gpus[i] = device.SM
	}
	results := listing.Occupancies(slices.Compact(gpus), settings.LaunchHint, f.carveout)
	return f.output.deliver(command, view.Occupancy{Results: results, Summary: listing.Summary}, listing.Summary)
}
