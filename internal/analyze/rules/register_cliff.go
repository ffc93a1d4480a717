package rules

import (
	"fmt"

	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var registerCliff = &Rule{
	Name:    "register-cliff",
	Summary: "A register count just past a step of occupancy",
	Unit:    "registers over the step",
	Resources: func(p *Pass) {
		const leastGain = 1.0 / 8
		needs := p.Launch.Needs
		if !p.Function.Kernel || needs.Threads == 0 {
			return
		}
		step, helps := p.Limits.RegisterStep(needs)
		now := p.Limits.Occupancy(needs)
		then := p.Limits.Occupancy(step)
		over := needs.Registers - step.Registers
		lost := 1 - float64(now.Warps)/float64(max(then.Warps, 1))
		if !helps || now.Blocks == 0 || over >= registerGranule || lost < leastGain {
			return
		}
		request := fmt.Sprintf("__launch_bounds__(%d, %d)", needs.Threads, then.Blocks)
		if p.Function.RequiredBlock.Threads() > 0 {
			// Such a kernel, as Triton makes them, cannot also have a launch bound.
			request = fmt.Sprintf("a cap of %d registers (maxnreg)", step.Registers)
		}
		doubt := ""
		if p.hasUnsizedShared() {
			doubt = ", and its dynamic shared memory leaves room"
		}
		p.Report(model.Finding{
			Severity: model.Note, Magnitude: float64(over), Impact: lost / 4,
			Message: fmt.Sprintf("At %d registers, an SM holds %s of %d threads (%d of %d warps); at %d it would hold %d (%d warps). "+
				"That matters only if the kernel is bound by latency%s.",
				needs.Registers, text.Count(now.Blocks, "block"), needs.Threads, now.Warps, p.Limits.WarpsPerSM,
				step.Registers, then.Blocks, then.Warps, doubt),
			Fix: fmt.Sprintf("Time it with %s, and check that it does not then spill.", request),
		})
	},
}
