package rules

import (
	"slices"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
)

// isMainWork reports whether some instructions, each as dear as so many others, are sure to count in a launch's time. The weights
// of blocks are only guessed from their depth, and so make much of a fallback, of a short loop deep in a nest, and of one warp's work.
func (p *Pass) isMainWork(sites []int, cost int) bool {
	return !p.isInMinorLoops(sites, cost) && !p.hasOtherPath(sites) &&
		slices.ContainsFunc(sites, func(at int) bool { return !p.isForOneWarp(at) && !p.trace().IsOptional(at) })
}

// isInMinorLoops reports whether the loops of some instructions hold little of the code that is in loops. Which of two
// loops goes round more often is not known, unless one lies inside the other.
func (p *Pass) isInMinorLoops(sites []int, cost int) bool {
	const leastPart, innerTrips = 3, 4
	g := p.Graph
	s := g.Structure()
	isOwn, isAround := make([]bool, len(s.Loops)), make([]bool, len(s.Loops))
	var own, others int
	for _, at := range sites {
		loop := g.EnclosingLoop(at)
		if loop == nil {
			continue
		}
		own += cost
		isOwn[loop.Index] = true
		for loop = loop.Parent; loop != nil; loop = loop.Parent {
			isAround[loop.Index] = true
		}
	}
	for b := range s.Blocks {
		switch block := &s.Blocks[b]; {
		case !block.Hot() || block.Loop == nil || block.Routine.Helper:
		case isOwn[block.Loop.Index]:
			own += block.Len()
		case isAround[block.Loop.Index]:
			others += block.Len() / innerTrips
		default:
			others += block.Len()
		}
	}
	return own > 0 && leastPart*own < own+others
}

// hasOtherLoops reports whether a hot loop has none of some instructions in it.
func (p *Pass) hasOtherLoops(sites []int) bool {
	s := p.Graph.Structure()
	return slices.ContainsFunc(s.Loops, func(loop *flow.Loop) bool {
		header := &s.Blocks[loop.Header]
		return header.Hot() && !header.Routine.Helper &&
			!slices.ContainsFunc(sites, func(at int) bool { return loop.Contains(p.Graph.BlockOf(at)) })
	})
}

// hasOtherPath reports whether a branch leads to other code that can do the work of some instructions. Which one runs is not known.
func (p *Pass) hasOtherPath(sites []int) bool {
	const leastPart = 4
	g := p.Graph
	s := g.Structure()
	if slices.ContainsFunc(sites, func(at int) bool { return g.BlockOf(at).Routine != &s.Routines[0] }) {
		return false
	}
	weigh := func(blocks []*flow.Block) (sum float64) {
		for _, block := range blocks {
			sum += block.Weight() * float64(block.Len())
		}
		return sum
	}
	own, others := p.pathsAround(sites)
	loads := hasInstruction(g, others, func(in *isa.Instruction) bool { return in.Is(isa.Global) && in.Is(isa.Load) })
	return loads && leastPart*weigh(others) >= weigh(own) || p.hasWiderTwin(sites[0])
}

// hasWiderTwin reports whether a global access is the fallback of a wider one.
func (p *Pass) hasWiderTwin(at int) bool {
	narrow := &p.Graph.Code[at]
	if !narrow.Is(isa.Global) {
		return false
	}
	_, others := p.pathsAround([]int{at})
	return hasInstruction(p.Graph, others, func(in *isa.Instruction) bool { return in.Op == narrow.Op && in.AccessBytes > narrow.AccessBytes })
}

func hasInstruction(g *flow.Graph, blocks []*flow.Block, test func(*isa.Instruction) bool) bool {
	return slices.ContainsFunc(blocks, func(block *flow.Block) bool {
		return slices.ContainsFunc(g.Code[block.Start:block.End], func(in isa.Instruction) bool { return test(&in) })
	})
}

// pathsAround gives the hot blocks from the first of some instructions to the last, and those that run instead of them all.
func (p *Pass) pathsAround(sites []int) (own, others []*flow.Block) {
	s := p.Graph.Structure()
	var starts []int32
	for _, at := range sites {
		starts = append(starts, p.Graph.BlockNumber(at))
	}
	after, before := reachable(s, starts, s.IsForward), leadingTo(s, starts)
	for b := range s.Blocks {
		switch block := &s.Blocks[b]; {
		case !block.Hot() || block.Routine != &s.Routines[0]:
		case after[b] && before[b]:
			own = append(own, block)
		case !after[b] && !before[b]:
			others = append(others, block)
		}
	}
	return own, others
}

// isForOneWarp reports whether only the first warp runs an instruction, in a block that has, or may have, many.
func (p *Pass) isForOneWarp(at int) bool {
	const fewWarps = 2
	threads := p.Launch.Block.Threads()
	return p.Function.Barriers > 0 && (threads == 0 || threads > fewWarps*arch.WarpSize) && p.trace().ThreadLimit(at) <= arch.WarpSize
}

// fillsEveryIteration reports whether a loop is thick with some accesses, without those that run only if the data says so.
func (p *Pass) fillsEveryIteration(accesses []int, loop *flow.Loop) bool {
	needed := int(2 * seriousShare * float64(loop.Instructions) / memoryCost)
	for _, at := range accesses {
		if len(accesses) > needed && !p.trace().RunsByData(at) {
			needed--
		}
		if needed < 0 {
			return true
		}
	}
	return false
}
