package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var idleLanes = &Rule{
	Name:     "idle-lanes",
	Summary:  "Blocks that leave most of a warp without work",
	Unit:     "idle lanes of a warp",
	Revision: 3,
	Code:     checkIdleLanes,
}

func checkIdleLanes(p *Pass) {
	g := p.Graph
	if !p.Function.Kernel || !g.Traits.Has(isa.Global) || g.Traits.Has(isa.Asynchronous|isa.Unknown) {
		return
	}
	working := 1
	var isSerious bool
	var cause string
	fix := "Give each thread an element, by blockIdx.x * blockDim.x + threadIdx.x, in blocks of a multiple of 32 threads, such as 256."
	switch threads := p.Launch.Block.Threads(); {
	case threads > 0 && threads <= arch.WarpSize/2:
		working = threads
		cause = "A block has " + text.Count(threads, "thread")
		if p.Launch.Source == model.BlockLaunchBound {
			cause = "The launch bound allows a block " + text.Count(threads, "thread")
		}
		isSerious = threads <= arch.WarpSize/4
	case !p.readsThreadIndex():
		if makesOwnCalls(g) {
			return
		}
		cause = "The kernel never reads threadIdx"
		// Only x can number a large grid. The others count the few members of a batch.
		isSerious = p.readsSpecial(isa.BlockX) || !p.readsSpecial(isa.BlockY, isa.BlockZ)
	case p.leavesAllToOneThread():
		cause = "One thread of each block does all the work"
		isSerious = len(g.Structure().Loops) > 0
		if isSerious {
			fix = "Share the loop's iterations among the block's threads, and combine their results with a reduction."
		}
	default:
		return
	}
	// A kernel that is meant for one block is too short to matter, unless it goes through an array.
	if !p.indexesByBlock() {
		walks, maps := p.goesThroughArray()
		if !walks {
			return
		}
		isSerious = isSerious && maps
	}
	idle := arch.WarpSize - working
	share := float64(idle) / arch.WarpSize
	hasWork := g.Traits.Has(isa.Load) || len(g.Structure().Loops) > 0 && p.hasFloatWork()
	p.Report(model.Finding{
		Severity:  severityIf(isSerious && hasWork && !p.onlyMakesPointers()),
		Magnitude: float64(idle), Impact: share,
		// Full warps do the same work in so many fewer instructions and requests.
		Saving:  &model.Saving{Share: share, CachedShare: share, OfKernel: true},
		Message: fmt.Sprintf("%s, so at most %d of a warp's %d lanes can do useful work.", cause, working, arch.WarpSize),
		Fix:     fix,
	})
}

// indexesByBlock reports whether blockIdx picks what one of the first global accesses goes to.
func (p *Pass) indexesByBlock() bool {
	const mostTraced = 16
	accesses := p.hot(isa.Global)
	return slices.ContainsFunc(accesses[:min(len(accesses), mostTraced)], func(at int) bool {
		in := &p.Graph.Code[at]
		return in.Address != nil && p.trace().AddressDependence(at, in.Address).Block
	})
}

// onlyMakesPointers recognises a kernel that sets up the arguments of a batch, whose time hardly counts.
func (p *Pass) onlyMakesPointers() bool {
	g := p.Graph
	return len(g.Structure().Loops) == 0 && !g.Traits.Has(isa.FP32|isa.FP64) &&
		!slices.ContainsFunc(p.hot(isa.Store), func(at int) bool { return g.Code[at].AccessBytes != 8 })
}

// goesThroughArray reports whether the kernel has a loop with no branch in it that loads one element after another,
// and whether such a loop works on floats and stores them.
func (p *Pass) goesThroughArray() (walks, maps bool) {
	for block := range p.hotBlocks(isa.Global) {
		if block.Loop == nil || len(block.Loop.Blocks) > 1 || block.Traits.Has(isa.Shared|isa.Local|isa.Atomic) {
			continue
		}
		if slices.ContainsFunc(p.inLoop(block.Loop, func(in *isa.Instruction) bool { return in.Op == isa.LDG }), func(at int) bool {
			return !p.trace().HasInvariantAddress(at, block.Loop)
		}) {
			walks = true
			maps = maps || block.Traits.Has(isa.FP16|isa.FP32|isa.FP64) && block.Traits.Has(isa.Store)
		}
	}
	return walks, maps
}

// leavesAllToOneThread reports whether the kernel starts by ending all threads but one.
func (p *Pass) leavesAllToOneThread() bool {
	g := p.Graph
	s := g.Structure()
	entry := &s.Blocks[0]
	if !g.Traits.Has(isa.Load) || g.Traits.Has(isa.SecondIndex|isa.Shared|isa.Collective) || entry.Traits.Has(isa.Global) ||
		g.Code[entry.End-1].Op != isa.EXIT || len(entry.Successors) != 1 {
		return false
	}
	guard, has := p.trace().GuardOf(entry.End - 1)
	if !has {
		return false
	}
	at := g.Writer(guard)
	if at < 0 || !g.Code[at].Has(mod.NE) && g.Code[at].Op != isa.LOP3 {
		return false
	}
	// The whole index must be compared, not only the lane.
	d := p.trace().DependenceOf(guard)
	return !d.Unknown && !d.Lanes(trace.Masked, trace.Mixed, trace.Coarse, trace.Loaded) &&
		d.X[trace.Direct] > trace.LaneBits && p.trace().CrowdAt(entry.End) == trace.FewLanes
}
