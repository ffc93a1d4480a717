package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var contendedAtomic = &Rule{
	Name:         "contended-atomic",
	Summary:      "An atomic operation that many lanes of a warp make on one address",
	Unit:         "lanes on one address",
	Revision:     2,
	OfThroughput: true,
	Code:         checkContention,
}

var knownContention memo[int]

func checkContention(p *Pass) {
	const fewestLanes = 8
	g := p.Graph
	lanes := p.lanesInRow()
	if !g.Traits.Has(isa.Atomic) || !p.Function.Kernel || lanes < fewestLanes || p.isLibraryCollective() || !p.readsThreadIndex() {
		return
	}
	sites := knownContention.of(p, model.Block{}, func() []int {
		dividesIndex := p.dividesIndexSimply()
		return slices.DeleteFunc(p.hot(isa.Atomic), func(at int) bool {
			in := &g.Code[at]
			// The shared forms that count the lanes themselves have no operand, and a swap outside a loop is a lock or a claim.
			return in.Is(isa.Asynchronous) || in.Address == nil || in.HasAny(mod.EXCH, mod.POPC, mod.ARRIVE) ||
				in.Has(mod.CAST) && !in.Is(isa.Shared) || in.Has(mod.CAS) && g.BlockOf(at).Loop == nil ||
				!p.trace().HasOneAddress(at) && (!dividesIndex || !p.trace().GoesByQuotient(at)) ||
				p.trace().CrowdAt(at) > trace.LanesByData
		})
	})
	for group := range p.byLoop(sites) {
		reportContention(p, group, sites)
	}
}

func reportContention(p *Pass, sites, all []int) {
	// Each lane's operation takes the L2 cache about as long as an SM takes to issue so many instructions.
	const globalCost = 10
	lanes := p.lanesInRow()
	loop, chosen, where := p.hottest(sites)
	in := &p.Graph.Code[chosen[0]]
	share := p.Share(chosen, globalCost*lanes)
	if in.Is(isa.Shared) {
		share = p.Share(chosen, lanes)
	}
	who := fmt.Sprintf("all %d lanes", lanes)
	areAll := p.trace().CrowdAt(chosen[0]) == trace.AllLanes
	if !areAll {
		who = "all lanes whose data passes a test"
	}
	fix := "Combine the lanes' values first, with __shfl_xor_sync or cooperative_groups::reduce, and let one lane do the atomic."
	revision := 1
	isSerious := share >= 2*seriousShare && areAll && (!in.Is(isa.Shared) || in.Has(mod.CAST))
	if areAll && !p.trace().HasOneAddress(chosen[0]) {
		who, revision = "all lanes whose index has the same quotient", 2
		fix = "Give each quotient a warp, combine its values with __shfl_xor_sync, and let one lane do the atomic."
	}
	// Beside a loop, an atomic counts only if all blocks queue for its address.
	if p.trace().AddressDependence(chosen[0], in.Address).Block && slices.ContainsFunc(p.Graph.Structure().Loops, func(other *flow.Loop) bool {
		return other.Depth > p.Graph.BlockOf(chosen[0]).Depth()
	}) {
		isSerious = false
	}
	// A block of three dimensions is seldom a whole warp wide.
	isSerious = isSerious && (p.assumedOrder() == "" || !p.readsSpecial(isa.ThreadZ))
	// Lanes that each set their own bit of a word, once, are keeping a small set.
	setsBits := in.HasAny(mod.AND, mod.OR, mod.XOR) && loop == nil
	p.Report(model.Finding{
		Severity:  severityIf(isSerious && !setsBits && !p.hasOtherPath(all)),
		Magnitude: float64(lanes), Impact: share, Revision: revision,
		Message: fmt.Sprintf("%s %s on one address for %s, which then go one after another.%s",
			where, text.Count(len(chosen), "atomic operation"), who, p.assumedOrder()),
		Fix: fix,
	}, chosen...)
}
