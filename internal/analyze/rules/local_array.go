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

// A localObject is what the local accesses that are no spills and no copies of parameters are put down to.
type localObject struct {
	sites []int
	// weight is that of the sites, and of the accesses that fill the object and read it out.
	weight float64
	// isPassed is set if its address goes to a function, and clear if it is indexed.
	isPassed bool
	// mayBeSpills is set if the sites cannot be told from spills.
	mayBeSpills bool
}

func (p *Pass) localObject() localObject {
	// Only so many accesses at fixed places can be put down to an index.
	const fillsPerIndexed = 8
	local := p.localMemory()
	indexed, fixed := p.weigh(local.indexed), p.weigh(local.fixed)
	if fixed <= fillsPerIndexed*indexed || indexed > 0 && !p.isAnyInLoop(local.fixed) || !passesAddress(p) {
		return localObject{sites: local.indexed, weight: indexed + min(fixed, fillsPerIndexed*indexed)}
	}
	// With no call to hand it to, an address is taken for the sake of the index.
	return localObject{
		sites: local.fixed, weight: indexed + fixed, isPassed: indexed == 0 || makesOwnCalls(p.Graph),
		mayBeSpills: !p.Module.MarksSpills && len(local.spills) > 0,
	}
}

func checkLocalArrays(p *Pass) {
	const framePadding, leastOfLoop = 16, 0.08
	copied := 0
	for _, c := range p.localMemory().copies {
		copied += c.bytes
	}
	object := p.localObject()
	// If all that the frame holds is a copy, that has its own rule.
	if len(object.sites) == 0 || copied > 0 && p.Function.StackBytes < copied+framePadding {
		return
	}
	cause, fix, isCurable := p.explainLocalObject(&object)
	// The first revision took more of the frame for spills, where the compiler does not mark those.
	revision := 2
	if p.Module.MarksSpills {
		revision = 1
	}
	whole := p.shareOfWeight(memoryCost * object.weight)
	_, worst, _ := p.hottest(object.sites)
	for group := range p.byLoop(object.sites) {
		loop, chosen, where := p.hottest(group)
		share := p.shareOfWeight(memoryCost * object.weight * p.weigh(chosen) / p.weigh(worst))
		// What runs once must be a larger part to matter.
		isLarge := loop == nil && share >= 2*seriousShare ||
			loop != nil && whole >= 2*seriousShare && p.Share(chosen, memoryCost) >= leastOfLoop && p.fillsEveryIteration(chosen, loop)
		p.Report(model.Finding{
			Severity:  severityIf(isLarge && isCurable && !p.isOneThread() && p.isMainWork(object.sites, memoryCost)),
			Magnitude: float64(len(chosen)), Impact: share, Revision: revision,
			Message: fmt.Sprintf("%s %s. %s", where, p.loadsAndStores(chosen, "local"), cause), Fix: fix,
		}, chosen...)
	}
}

func (p *Pass) explainLocalObject(object *localObject) (cause, fix string, isCurable bool) {
	indexed := p.localMemory().indexed
	if object.isPassed {
		cause = "An object whose address is taken, as for a function that is not inlined, lives in local memory"
		// An index would keep it there without the call.
		fix, isCurable = "Pass and return it by value, or make the function that takes it __forceinline__.", len(indexed) == 0
	} else {
		cause = "Registers cannot be indexed, so an array with a run-time index lives in local memory"
		fix, isCurable = p.arrayFix(indexed)
	}
	if p.Function.StackBytes > 0 {
		cause += fmt.Sprintf("; the stack takes %s a thread", text.Bytes(p.Function.StackBytes))
	}
	cause += "."
	if object.mayBeSpills {
		cause += " This toolkit does not mark spills, so some of these may be further spills."
	}
	return cause, fix, isCurable
}

// arrayFix gives the advice that suits an array's index, and says whether the stack would fit where that puts it.
func (p *Pass) arrayFix(indexed []int) (fix string, fits bool) {
	const mostTraced, mostCompared, spareRegisters = 64, 128, 200
	bytes := p.Function.StackBytes
	byData := false
	for i := 0; i < len(indexed) && !byData; i += 1 + len(indexed)/mostTraced {
		byData = !p.trace().GoesByCounters(indexed[i])
	}
	switch {
	case !byData:
		fix = "Give the loops over the array a constant bound, such as a template parameter, and #pragma unroll them."
		return fix, bytes <= 4*spareRegisters
	case bytes <= mostCompared:
		return "Select with a comparison for each element, in an unrolled loop, or move the array to shared memory.", true
	}
	threads := cmp.Or(p.Launch.Block.Threads(), usualBlock)
	return "Move the array to shared memory, with a column for each thread.", bytes*threads <= arch.StaticSharedLimit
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
