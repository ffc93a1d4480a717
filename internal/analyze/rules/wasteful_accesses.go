package rules

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/flow/lanes"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

// A wastefulAccess takes at least twice the sectors or wavefronts that its bytes need.
type wastefulAccess struct {
	lanes.Access
	index int
	cost  lanes.Cost
	// waste is the excess, times how often the access runs.
	waste float64
	// stride holds if the lanes are evenly apart.
	stride int
	even   bool
	// traced is the stride of an access that was followed without the block's shape.
	traced trace.Stride
}

// wastefulAccesses lists those of shared or of global memory, the most wasteful first. They are found
// in a block's first warp, and dropped if its last warp is known to do better.
func (p *Pass) wastefulAccesses(shared bool) (found []*wastefulAccess) {
	block := lanes.BlockShape(p.Graph, p.Launch)
	// A shape above the bound is not this kernel's, and launch-limit says so.
	if bound := p.Function.MaxThreads; !p.Function.Kernel || bound > 0 && block.Threads() > bound ||
		!p.Graph.Traits.Has(isa.Plain|isa.MatrixRows) || shared && p.isLibraryCollective() || p.isMostlyLibrary() ||
		block.Threads() == 0 && (p.isTooLargeToTrace() || p.mayRunYFastest()) {
		return nil
	}
	known := &knownWaste
	if p.isLibraryCollective() {
		known = &knownGlobalWaste
	}
	all := known.of(p, p.blockKey(), func() []wastefulAccess { return p.findWaste(block) })
	for i := range all {
		if all[i].Shared == shared {
			found = append(found, &all[i])
		}
	}
	return found
}

var knownWaste, knownGlobalWaste memo[wastefulAccess]

func (p *Pass) findWaste(block model.Block) (found []wastefulAccess) {
	// The screen is rough, and a small kernel is quickly analysed in full.
	const small = 500
	g := p.Graph
	wide := trace.WideAccesses(g)
	if p.isLibraryCollective() {
		wide = slices.DeleteFunc(wide, func(w trace.Wide) bool { return g.Code[w.At].Is(isa.Shared) })
	}
	var first *lanes.Analysis
	if len(g.Code) < small || block.X%arch.WarpSize != 0 {
		first = lanes.Analyse(g, block, 0)
	} else {
		var last *flow.Block
		for _, w := range wide {
			if !w.RunTime {
				last = g.BlockOf(w.At)
			}
		}
		first = lanes.AnalyseUntil(g, block, 0, func(b *flow.Block) bool { return b == last })
	}
	defer first.Release()
	for index, cost := range first.Known() {
		if cost.Least >= 2*cost.Ideal && g.BlockOf(index).Hot() {
			access, _ := first.Access(index)
			stride, even := access.Stride()
			waste := float64(cost.Least-cost.Ideal) * g.BlockOf(index).Weight()
			found = append(found, wastefulAccess{Access: access, index: index, cost: cost, waste: waste, stride: stride, even: even})
		}
	}
	if warps := block.Threads() / arch.WarpSize; len(found) > 0 && warps > 1 {
		wanted := map[*flow.Block]bool{}
		for i := range found {
			wanted[g.BlockOf(found[i].index)] = true
		}
		last := lanes.AnalyseUntil(g, block, warps-1, func(b *flow.Block) bool { return b.Traits.Has(isa.Load|isa.Store) && wanted[b] })
		defer last.Release()
		found = slices.DeleteFunc(found, func(w wastefulAccess) bool {
			cost, known := last.Cost(w.index, w.Lanes)
			return known && cost.Least < 2*w.cost.Ideal
		})
	}
	found = append(found, p.traceWaste(slices.DeleteFunc(wide, func(w trace.Wide) bool {
		// Where the analysis had a shape to go by, it leaves little but run-time strides.
		return !w.Even || first.Knows(w.At) || block.Threads() > 0 && !w.RunTime && len(g.Code) >= small
	}))...)
	slices.SortStableFunc(found, func(a, b wastefulAccess) int { return cmp.Compare(b.waste, a.waste) })
	return found
}

// traceWaste judges the accesses that the analysis of lanes has no answer for, because the block's shape or the stride is not known.
func (p *Pass) traceWaste(wide []trace.Wide) (found []wastefulAccess) {
	const fewestLanes, missesInBlock, missedBlocks, leastShare = 8, 12, 8, 0.1
	g := p.Graph
	if p.lanesInRow() < fewestLanes || p.isTooLargeToTrace() {
		return nil
	}
	// The heaviest are traced first, and the search is given up where it finds nothing.
	slices.SortStableFunc(wide, func(a, b trace.Wide) int { return cmp.Compare(g.BlockOf(b.At).Weight(), g.BlockOf(a.At).Weight()) })
	misses := map[*flow.Block]int{}
	for _, w := range wide {
		block := g.BlockOf(w.At)
		if misses[block] == missesInBlock || len(misses) == missedBlocks ||
			p.shareOfWeight(block.Weight()*float64(len(wide))*arch.WarpSize) < leastShare {
			continue
		}
		if access, isWasteful := p.traceAccess(w.At, wide); isWasteful {
			found = append(found, access)
		} else {
			misses[block]++
		}
	}
	return found
}

func (p *Pass) traceAccess(at int, wide []trace.Wide) (wastefulAccess, bool) {
	in := &p.Graph.Code[at]
	stride, known := p.trace().StrideOf(at)
	stride.Walks = stride.Walks || stride.PitchBytes != 0 && p.isUnrolledWalk(at, stride, wide)
	if !known || !stride.IsTelling(in) {
		return wastefulAccess{}, false
	}
	access := stride.Access(in, p.lanesInRow())
	cost := access.Cost()
	waste := float64(cost.Least-cost.Ideal) * p.Graph.BlockOf(at).Weight()
	return wastefulAccess{access, at, cost, waste, int(int32(access.Offsets[1])), true, stride},
		cost.Least >= 2*cost.Ideal && p.trace().CrowdAt(at) == trace.AllLanes
}

// isUnrolledWalk reports whether an access is one of a run in its block that go to neighbouring elements.
func (p *Pass) isUnrolledWalk(at int, stride trace.Stride, wide []trace.Wide) bool {
	const reach, shortest = 128, 8
	g := p.Graph
	in := &g.Code[at]
	var elements uint32
	for _, w := range wide {
		if max(w.At-at, at-w.At) > reach || g.BlockOf(w.At) != g.BlockOf(at) || g.Code[w.At].Op != in.Op {
			continue
		}
		other, known := p.trace().StrideOf(w.At)
		step := (other.Offset - stride.Offset) / in.AccessBytes
		if known && other.PitchBytes == stride.PitchBytes && max(step, -step) < shortest {
			elements |= 1 << (step + shortest)
		}
	}
	return bits.OnesCount32(elements) >= shortest
}

// strideOf is nil if the lanes are not evenly apart.
func (w *wastefulAccess) strideOf() *model.Stride {
	switch {
	case w.traced.PitchBytes != 0:
		return &model.Stride{Bytes: w.traced.PitchBytes, RunTime: true}
	case w.even:
		return &model.Stride{Bytes: w.stride}
	}
	return nil
}

func totalWaste(accesses []*wastefulAccess) (indexes []int, waste float64) {
	for i := range accesses {
		indexes = append(indexes, accesses[i].index)
		waste += accesses[i].waste
	}
	return indexes, waste
}

func (p *Pass) isMainWaste(accesses []*wastefulAccess) bool {
	indexes, _ := totalWaste(accesses)
	return len(accesses) > 0 && p.isMainWork(indexes, accesses[0].cost.Least)
}

// describe opens a sentence about an access, such as "With blocks of 256, a load in a loop has its lanes 128 B apart".
func (p *Pass) describe(w *wastefulAccess) string {
	opening := "A"
	if lanes.BlockShape(p.Graph, p.Launch).Threads() > 0 {
		opening = fmt.Sprintf("With blocks of %s, a", p.Launch.Block)
	}
	direction := "load"
	if p.Graph.Code[w.index].Is(isa.Store) {
		direction = "store"
	}
	opening += fmt.Sprintf(" %s of %d B", direction, w.Bytes)
	if p.Graph.EnclosingLoop(w.index) != nil {
		opening += " in a loop"
	}
	switch {
	case w.traced.Grows:
		return opening + " has a stride between lanes that changes with each iteration"
	case w.traced.PitchBytes != 0:
		return opening + " has its lanes a run-time pitch apart"
	case w.even:
		return opening + fmt.Sprintf(" has its lanes %s B apart", text.Number(max(w.stride, -w.stride)))
	}
	return opening + " has scattered lanes"
}

// bound qualifies the figure of an access's cost.
func (w *wastefulAccess) bound() string {
	switch {
	case w.traced.PitchBytes != 0 || w.traced.Wraps:
		return "up to "
	case w.cost.Most > w.cost.Least && w.traced.Bytes == 0:
		return "at least "
	}
	return ""
}

const growingStrideFix = "Let threadIdx.x be the index itself, and add the step to it, as in part[t] += part[t + s]."
