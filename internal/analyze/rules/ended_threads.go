package rules

import (
	"slices"

	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
)

// skipOfFilling finds a test that keeps threads from both their store to shared memory and the barrier after it. It must be on
// their data, or come before a loop over tiles. A plain bounds check before one exchange is left alone: its result is often unused.
func (p *Pass) skipOfFilling(barrier int) *skippedBarrier {
	g := p.Graph
	s := g.Structure()
	own := g.BlockOf(barrier)
	fills := false
	for b := g.BlockNumber(barrier); b >= 0; b = s.Blocks[b].Dominator {
		block := &s.Blocks[b]
		fills = fills || slices.ContainsFunc(g.Code[block.Start:min(block.End, max(barrier, block.Start))], func(in isa.Instruction) bool {
			return in.Op == isa.STS && in.Guard().Always()
		})
		if !fills || block.Loop != nil && block.Loop.Header != b {
			continue
		}
		for _, c := range p.trace().Conditions(b) {
			skip := p.dependsOnThread(c.At)
			if skip == nil || p.trace().LimitOf(c) != trace.NoLimit {
				continue
			}
			if skip.byData || own.Loop != nil && p.partsNeighbours(c.At) && !p.hasUnevenTrips(own.Loop) {
				skip.leavesGaps = true
				return skip
			}
		}
	}
	return nil
}

// partsNeighbours is false of a branch that whole warps or rows take together. Those mostly have a tile of their own.
func (p *Pass) partsNeighbours(branch int) bool {
	return slices.ContainsFunc(p.trace().TestsOf(branch), func(test trace.Test) bool {
		return p.trace().DependenceOf(test.Use).X[trace.Direct]&1 != 0
	})
}

// leavesSharedWorkToFirst reports whether only the first so many threads run any barrier or shared access that some blocks lead to.
func (p *Pass) leavesSharedWorkToFirst(from []int32, threads int) bool {
	s := p.Graph.Structure()
	for b, isReached := range reachable(s, from, func(_, _ int32) bool { return true }) {
		if isReached && !p.isSharedWorkOfFirst(threads, s.Blocks[b].Start, s.Blocks[b].End) {
			return false
		}
	}
	return threads != trace.NoLimit
}

func (p *Pass) isSharedWorkOfFirst(threads, start, end int) bool {
	for at := start; at < end; at++ {
		if in := &p.Graph.Code[at]; (in.Op == isa.BAR || in.Is(isa.Shared|isa.Call)) && p.trace().ThreadLimit(at) > threads {
			return false
		}
	}
	return true
}
