package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var globalAccumulator = &Rule{
	Name:         "global-accumulator",
	Summary:      "A running result that is stored to global memory at every step",
	Unit:         "stores, in the worst loop if any is in one",
	Revision:     2,
	OfThroughput: true,
	Code:         checkAccumulators,
}

func checkAccumulators(p *Pass) {
	// The next load waits for the store, and the store for the last load, so each costs far more than its issue.
	const cost = 16
	checkOwnAtomics(p)
	sites := p.repeatedAccesses(true)
	if len(sites) == 0 {
		return
	}
	loop, chosen, where := p.hottest(sites)
	share := min(p.Share(sites, cost), 0.75)
	isSerious := share >= 2*seriousShare && p.trace().CrowdAt(chosen[0]) != trace.FewLanes && (loop == nil || p.holdsUpLoads(loop, chosen)) &&
		p.isMainWork(sites, cost)
	p.Report(model.Finding{
		Severity: severityIf(isSerious), Magnitude: float64(len(chosen)), Impact: share,
		Message: fmt.Sprintf("%s %s of a running result to the same global address. "+
			"A store may alias the inputs, so the next loads cannot start before it.", where, text.Count(len(chosen), "store")),
		Fix: "Keep the result in a local variable, and store it once at the end.",
	}, chosen...)
}

// checkOwnAtomics finds the same where each step is an atomic operation whose result is not used.
func checkOwnAtomics(p *Pass) {
	g := p.Graph
	sites := slices.DeleteFunc(p.hot(isa.Atomic), func(at int) bool {
		in, loop := &g.Code[at], g.BlockOf(at).Loop
		return in.Op != isa.RED && in.Op != isa.REDG || loop == nil || p.countInLoop(loop, isa.Load) == 0 ||
			p.Function.Barriers > 0 || !p.trace().HasInvariantAddress(at, loop) || p.trace().HasOneAddress(at) || !p.runsInEveryIteration(at, loop)
	})
	if len(sites) == 0 {
		return
	}
	_, chosen, where := p.hottest(sites)
	p.Report(model.Finding{
		Severity: model.Note, Magnitude: float64(len(chosen)), Impact: p.Share(sites, memoryCost),
		Message: fmt.Sprintf("%s %s on a global address that it never changes.", where, text.Count(len(chosen), "atomic operation")),
		Fix:     "Keep the result in a local variable, and make one atomic operation at the end.",
	}, chosen...)
}

func (p *Pass) runsInEveryIteration(at int, loop *flow.Loop) bool {
	return p.Graph.Code[at].Guard().Always() && p.Graph.Structure().Dominates(p.Graph.BlockNumber(at), loop.Blocks[len(loop.Blocks)-1])
}

// holdsUpLoads reports whether a loop loads from global memory, and makes one of some stores in every iteration.
func (p *Pass) holdsUpLoads(loop *flow.Loop, stores []int) bool {
	loads := p.inLoop(loop, func(in *isa.Instruction) bool { return in.Op == isa.LDG })
	return len(loads) > 0 && slices.ContainsFunc(stores, func(at int) bool { return p.runsInEveryIteration(at, loop) })
}
