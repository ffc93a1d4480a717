package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow/lanes"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/sass"
)

// A wastefulAccess takes at least twice the sectors or wavefronts that its bytes need.
type wastefulAccess struct {
	lanes.Access
	index int
	cost  lanes.Cost
	// waste is the excess, times how often the access runs.
	waste float64
}

// wastefulAccesses lists those of shared or of global memory, the most wasteful first. They are found
// in a block's first warp, and dropped if its last warp is known to do better.
func (p *Pass) wastefulAccesses(shared bool) []wastefulAccess {
	if p.wasteful == nil {
		p.wasteful = new(p.findWaste())
	}
	return slices.DeleteFunc(slices.Clone(*p.wasteful), func(w wastefulAccess) bool { return w.Shared != shared })
}

func (p *Pass) findWaste() (found []wastefulAccess) {
	g := p.Graph
	if bound := p.Function.MaxThreads; bound > 0 && p.Launch.Needs.Threads > bound {
		// That shape is not this kernel's, and launch-limit says so.
		return nil
	}
	block := lanes.BlockShape(g, p.Launch)
	first := lanes.Analyse(g, block, 0)
	defer first.Release()
	costs := map[lanes.Access]lanes.Cost{}
	for _, index := range first.Known() {
		access, known := first.Access(index)
		if !known || !g.BlockOf(index).Hot() {
			continue
		}
		// Unrolled code repeats a few patterns, at addresses whole sectors apart.
		pattern := access
		for lane := range pattern.Offsets {
			pattern.Offsets[lane] -= access.Offsets[0] &^ (lanes.SectorBytes - 1)
		}
		cost, seen := costs[pattern]
		if !seen {
			cost = access.Cost()
			costs[pattern] = cost
		}
		if cost.Least >= 2*cost.Ideal {
			found = append(found, wastefulAccess{access, index, cost, float64(cost.Least-cost.Ideal) * weight(g.BlockOf(index))})
		}
	}
	if warps := block.Threads() / arch.WarpSize; len(found) > 0 && warps > 1 {
		last := lanes.Analyse(g, block, warps-1)
		defer last.Release()
		found = slices.DeleteFunc(found, func(w wastefulAccess) bool {
			access, known := last.Access(w.index)
			return known && access.Lanes == w.Lanes && access.Cost().Least < 2*w.cost.Ideal
		})
	}
	slices.SortStableFunc(found, func(a, b wastefulAccess) int { return cmp.Compare(b.waste, a.waste) })
	return found
}

func totalWaste(accesses []wastefulAccess) (indexes []int, waste float64) {
	for i := range accesses {
		indexes, waste = append(indexes, accesses[i].index), waste+accesses[i].waste
	}
	return indexes, waste
}

// describe opens a sentence about the worst of some accesses, such as "With blocks of 256, a 4-byte load in a loop, 128 bytes from lane to lane,".
func (p *Pass) describe(w *wastefulAccess) string {
	opening := fmt.Sprintf("With blocks of %s", p.Launch.Block)
	if p.Launch.Source == model.BlockLaunchBound {
		opening += " (the launch bound)"
	}
	direction := "load"
	if p.Graph.Code[w.index].Is(sass.Store) {
		direction = "store"
	}
	opening += fmt.Sprintf(", a %s of %d B a lane", direction, w.Bytes)
	if p.Graph.EnclosingLoop(w.index) != nil {
		opening += " in a loop"
	}
	if stride, even := w.Stride(); even {
		opening += fmt.Sprintf(", with lanes %d B apart,", max(stride, -stride))
	}
	return opening
}

// others is a sentence on the accesses after the worst, or empty.
func others(count int) string {
	if count == 1 {
		return ""
	}
	return fmt.Sprintf(" In all, %d instructions take at least twice what they need.", count)
}
