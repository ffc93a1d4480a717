package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var spill = &Rule{
	Name:     "spill",
	Summary:  "Registers spilled to local or shared memory",
	Unit:     "spill loads and stores, in the worst loop if any is in one",
	OneSite:  true,
	Revision: 2,
	ByTarget: true,
	Code:     checkSpills,
}

func checkSpills(p *Pass) {
	// The first revision saw only the spills to local memory.
	reportSpills(p, p.localMemory().spills, "", 1)
	reportSpills(p, p.sharedSpills(), " in shared memory (enable_smem_spilling)", 2)
}

func reportSpills(p *Pass, hot []int, place string, revision int) {
	const fewestOutsideLoops = 32
	if len(hot) == 0 {
		return
	}
	p.extent += p.extentOf(hot)
	share := p.Share(hot, memoryCost)
	loop, chosen, where := p.hottest(hot)
	// Straight code that needs more registers than there are has no loop to unroll less, and no cap to lift.
	isThick := loop == nil && len(hot) >= fewestOutsideLoops && !p.hasAllRegisters() ||
		loop != nil && p.fillsEveryIteration(chosen, loop)
	cause, fix := explainRegisterLimit(p)
	p.Report(model.Finding{
		Severity:  severityIf(share >= 2*seriousShare && isThick && p.isMainWork(hot, memoryCost)),
		Magnitude: float64(len(chosen)), Impact: share, Revision: revision,
		Message: fmt.Sprintf("%s %s%s: %s.%s", where, p.loadsAndStores(chosen, "spill"), place, cause, nextCap(p)),
		Fix:     fix,
	}, chosen...)
}

// explainRegisterLimit says what kept the compiler from using more registers, and how to lift that.
func explainRegisterLimit(p *Pass) (cause, fix string) {
	const keepFewer = "Keep fewer values live: unroll less, use smaller tiles, or split the kernel."
	f := p.Function
	switch {
	case raisesItsRegisters(p.Graph):
		return fmt.Sprintf("each warp starts with %d registers, and the code sets its own limits with setmaxnreg", f.Registers),
			"Let setmaxnreg give the warps that spill more, and the others fewer. " + keepFewer
	case p.hasAllRegisters():
		return fmt.Sprintf("the code needs more than the %d registers that %s gives a thread",
			p.Limits.RegistersPerThread, p.Limits.SM), keepFewer
	case f.MaxThreads > 0 && p.Limits.LargestBlock(f.Registers+registerGranule) < f.MaxThreads:
		return fmt.Sprintf("a launch bound of %d threads leaves no more than %d registers for each", f.MaxThreads, f.Registers),
			"Ask for fewer threads in __launch_bounds__. " + keepFewer
	case f.RegisterCap == 0 && !f.Kernel:
		return fmt.Sprintf("this called function has %d registers, and the binary does not record what capped them", f.Registers),
			"Raise any -maxrregcount, or the launch bounds of its callers. " + keepFewer
	case f.RegisterCap == 0:
		return fmt.Sprintf("the compiler chose to stay at %d registers, with no cap set", f.Registers),
			"Give __launch_bounds__ the block size and a minimum of 1 block, which lets the compiler use more registers."
	case f.MaxThreads > 0:
		return fmt.Sprintf("registers are capped at %d under a launch bound of %d threads", f.RegisterCap, f.MaxThreads),
			"Ask for fewer resident blocks or fewer threads in __launch_bounds__. " + keepFewer
	}
	return fmt.Sprintf("registers are capped at %d by -maxrregcount or __maxnreg__", f.RegisterCap), "Raise or drop the cap. " + keepFewer
}

func (p *Pass) hasAllRegisters() bool { return p.Function.Registers >= p.Limits.RegistersPerThread-2 }

func raisesItsRegisters(g *flow.Graph) bool {
	return g.Module.Target.Suffix != arch.Portable && slices.ContainsFunc(g.Code, func(in isa.Instruction) bool {
		return in.Op == isa.USETMAXREG
	})
}

// registerGranule is the step in which a thread's registers are handed out.
const registerGranule = 8

// nextCap is a sentence on what the next step of registers would leave resident, or empty if there is none or it is not known.
func nextCap(p *Pass) string {
	now := p.Launch.Needs
	if now.Threads == 0 {
		now.Threads = usualBlock
	}
	next := now
	next.Registers = p.Limits.RegisterHeadroom(now) + 1
	next.Registers = p.Limits.RegisterHeadroom(next)
	before, after := p.Limits.Occupancy(now), p.Limits.Occupancy(next)
	if !p.Function.Kernel || after.Blocks == 0 || raisesItsRegisters(p.Graph) || p.hasUnsizedShared() {
		return ""
	}
	if free := p.Limits.RegisterHeadroom(now); free >= now.Registers+registerGranule {
		return fmt.Sprintf(" With blocks of %d threads, up to %d registers would cost no occupancy.", now.Threads, free)
	}
	return fmt.Sprintf(" The next cap, %d registers, would keep %s of %d threads resident (%d of %d warps) in place of %d.",
		next.Registers, text.Count(after.Blocks, "block"), now.Threads, after.Warps, p.Limits.WarpsPerSM, before.Blocks)
}
