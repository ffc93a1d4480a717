package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var localArray = &Rule{
	Name:     "local-array",
	Summary:  "An array or object kept in local memory, because of a run-time index or because its address is taken",
	Unit:     "local loads and stores, in the worst loop if any is in one",
	Revision: 2,
	Code:     checkLocalArrays,
}

func checkLocalArrays(p *Pass) {
	const framePadding, leastOfLoop = 16, 0.08
	local := p.localMemory()
	copied := 0
	for _, c := range local.copies {
		copied += c.bytes
	}
	if copied > 0 && p.Function.StackBytes < copied+framePadding {
		// All that the frame holds is the copy, which has its own rule.
		return
	}
	cause := "Registers cannot be indexed, so an array with a run-time index lives in local memory"
	isPassed := false
	// The accesses that fill an array and read it out go with it, but only so many can be put down to it.
	const fillsPerIndexed = 8
	doubt := ""
	sites := local.indexed
	indexed := p.weigh(sites)
	fixed := p.weigh(local.fixed)
	if fixed > fillsPerIndexed*indexed && (indexed == 0 || p.isAnyInLoop(local.fixed)) && passesAddress(p) {
		// With no call to hand it to, an address is taken for the sake of the index.
		sites = local.fixed
		if indexed == 0 || makesOwnCalls(p.Graph) {
			cause = "An object whose address is taken, as for a function that is not inlined, lives in local memory"
			isPassed = true
		}
		if !p.Module.MarksSpills && len(local.spills) > 0 {
			doubt = " This toolkit does not mark spills, so some of these may be further spills."
		}
	} else {
		if len(sites) == 0 {
			return
		}
		fixed = min(fixed, fillsPerIndexed*indexed)
	}
	if p.Function.StackBytes > 0 {
		cause += fmt.Sprintf("; the stack takes %s a thread", text.Bytes(p.Function.StackBytes))
	}
	// The first revision took more of the frame for spills, where the compiler does not mark those.
	revision := 2
	if p.Module.MarksSpills {
		revision = 1
	}
	_, worst, _ := p.hottest(sites)
	for group := range p.byLoop(sites) {
		loop, chosen, where := p.hottest(group)
		share := p.shareOfWeight(memoryCost * (indexed + fixed) * p.weigh(chosen) / p.weigh(worst))
		// What runs once must be a larger part to matter.
		serious := loop == nil && share >= 2*seriousShare ||
			loop != nil && p.Share(chosen, memoryCost) >= leastOfLoop && p.fillsEveryIteration(chosen, loop) &&
				p.shareOfWeight(memoryCost*(indexed+fixed)) >= 2*seriousShare
		// An index would keep the object there without the call.
		fix, fits := "Pass and return it by value, or make the function that takes it __forceinline__.", indexed == 0
		if !isPassed {
			fix, fits = p.arrayFix(chosen, local.indexed)
		}
		p.Report(model.Finding{
			Severity:  severityIf(serious && fits && !p.isOneThread() && p.isMainWork(sites, memoryCost)),
			Magnitude: float64(len(chosen)), Impact: share, Revision: revision,
			Message: fmt.Sprintf("%s %s. %s.%s", where, p.loadsAndStores(chosen, "local"), cause, doubt), Fix: fix,
		}, chosen...)
	}
}

// arrayFix gives the advice that suits an array's index, and says whether the stack would fit where that puts it.
func (p *Pass) arrayFix(worst, all []int) (fix string, fits bool) {
	const mostTraced, mostCompared, usualBlock, staticShared, spareRegisters = 8, 128, 128, 48 * arch.KiB, 200
	bytes := p.Function.StackBytes
	sample := slices.Concat(worst[:min(len(worst), mostTraced)], all[:min(len(all), mostTraced)])
	byData := slices.ContainsFunc(sample, func(at int) bool { return !p.trace().GoesByCounters(at) })
	switch {
	case !byData:
		return "Give the loops over the array a constant bound, such as a template parameter, and #pragma unroll them.", bytes <= 4*spareRegisters
	case bytes <= mostCompared:
		return "Select with a comparison for each element, in an unrolled loop, or move the array to shared memory.", true
	}
	threads := cmp.Or(p.Launch.Block.Threads(), usualBlock)
	return "Move the array to shared memory, with a column for each thread.", bytes*threads <= staticShared
}

func (p *Pass) isAnyInLoop(instructions []int) bool {
	return slices.ContainsFunc(instructions, func(index int) bool { return p.Graph.BlockOf(index).Depth() > 0 })
}

func makesOwnCalls(g *flow.Graph) bool {
	return slices.ContainsFunc(g.Structure().Calls, func(call flow.Call) bool { return isOwnCall(&call) })
}

// passesAddress reports whether the code takes an address in its frame, and has a use for it other than printf.
func passesAddress(p *Pass) bool {
	g := p.Graph
	calls := p.Graph.Structure().Calls
	return !slices.ContainsFunc(calls, func(call flow.Call) bool { return call.Symbol == printf }) &&
		(g.Traits.Has(isa.Generic) || makesOwnCalls(g)) &&
		slices.ContainsFunc(g.Code, func(in isa.Instruction) bool { return takesFrameAddress(&in) })
}
