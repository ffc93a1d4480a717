package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var serializedCopy = &Rule{
	Name:     "serialized-copy",
	Summary:  "An asynchronous copy that a loop waits for as soon as it has started it",
	Unit:     "copy instructions per iteration",
	Revision: 2,
	Code:     checkCopies,
}

func isCopy(in *isa.Instruction) bool {
	return in.Op == isa.LDGSTS || in.Op == isa.UTMALDG || in.Op == isa.UBLKCP && in.Modifier(mod.Space) == mod.S
}

// isWork reports whether an instruction is of the kinds that a copy could overlap.
func isWork(in *isa.Instruction) bool {
	return in.Is(isa.FP16|isa.FP32|isa.FP64|isa.Matrix|isa.Load) && !isCopy(in) && !in.Guard().Never() && !in.MultipliesByZero()
}

// groupsLeft is how many groups of copies a wait leaves in flight.
func groupsLeft(in *isa.Instruction) (groups int, isWait bool) {
	if in.Op != isa.DEPBAR || !in.Has(mod.LE) || in.Sources[0].Members != 1 {
		return 0, false
	}
	return int(in.Value(in.Sources[1])), true
}

// isBarrierWait recognises the wait for an mbarrier. sm_8x has no instruction for it, and sleeps between tests.
func isBarrierWait(in *isa.Instruction) bool {
	return in.Op == isa.SYNCS && in.Has(mod.PHASECHK) || in.Op == isa.NANOSLEEP
}

func checkCopies(p *Pass) {
	const firstCopy, leastWork = 80, 16
	g := p.Graph
	if p.Module.Target.SM < firstCopy || !g.Traits.Has(isa.Shared|isa.Matrix) || p.Function.SharedBytes == 0 && p.Function.Barriers == 0 {
		return
	}
	var loops []*flow.Loop
	for block := range p.hotBlocks(isa.Global) {
		for at := block.Start; at < block.End && block.Loop != nil; at++ {
			if !isCopy(&g.Code[at]) {
				continue
			}
			// The loops that only share a copy out among the threads have no work.
			loop := block.Loop
			for loop != nil && !slices.Contains(loops, loop) &&
				p.weigh(p.inLoop(loop, isWork)) < leastWork*g.Structure().Blocks[loop.Header].Weight() {
				loop = loop.Parent
			}
			if loop != nil && !slices.Contains(loops, loop) {
				loops = append(loops, loop)
			}
			break
		}
	}
	for _, loop := range loops {
		if p.reportSerializedCopies(loop) {
			return
		}
	}
	reportWaitsInTurn(p)
}

// reportWaitsInTurn finds copies that are each waited for before the next starts, with no work between them.
func reportWaitsInTurn(p *Pass) {
	const fewestTurns = 4
	g := p.Graph
	var waits []int
	for block := range p.hotBlocks(isa.Synchronise) {
		copied := false
		for at := block.Start; at < block.End && block.Traits.Has(isa.Global); at++ {
			in := &g.Code[at]
			switch {
			case in.Op == isa.LDGSTS:
				copied = true
			case in.Op == isa.DEPBAR:
				if left, isWait := groupsLeft(in); isWait && left == 0 && copied {
					waits, copied = append(waits, at), false
				}
			case len(waits) > 0 && len(waits) < fewestTurns && (isWork(in) || in.Op == isa.BAR):
				waits = waits[:0]
			}
		}
		if len(waits) >= fewestTurns {
			p.Report(model.Finding{
				Severity: model.Note, Magnitude: float64(len(waits)), Impact: seriousShare,
				Message: fmt.Sprintf("The code waits for each of %s before it starts the next.", text.Count(len(waits), "asynchronous load")),
				Fix:     "Start all of a tile's copies, and wait once.",
			}, waits...)
			return
		}
		waits = waits[:0]
	}
}

func (p *Pass) reportSerializedCopies(loop *flow.Loop) bool {
	const fewestCounts = 8
	g := p.Graph
	copies := p.inLoop(loop, isCopy)
	keepsSome := false
	hasOneTile := p.hasOneTileInFlight(loop, copies)
	waits := p.inLoop(loop, func(in *isa.Instruction) bool {
		left, isWait := groupsLeft(in)
		keepsSome = keepsSome || isWait && (left > 0 || !in.Guard().Always())
		return isWait
	})
	if len(waits) == 0 && (hasOneTile || p.hasOneBarrier(loop)) {
		waits = p.inLoop(loop, isBarrierWait)
	}
	var awaited []int
	for _, wait := range waits {
		awaited = append(awaited, p.copiesJustBefore(wait, loop)...)
	}
	slices.Sort(awaited)
	// A cuda::pipeline counts its groups at run time, and so has a wait for each count.
	if keepsSome && (!hasOneTile || len(waits) < fewestCounts) || len(slices.Compact(awaited)) < len(copies) {
		return false
	}
	share := p.Share(p.inLoop(loop, func(*isa.Instruction) bool { return true }), 1)
	finding := model.Finding{
		Severity: model.Note, Magnitude: float64(len(copies)), Impact: share / 4,
		Message: fmt.Sprintf("A loop starts %s and waits at once, so only other blocks can work during the copy.",
			text.Count(len(copies), "asynchronous load")),
		Fix: "Use a second buffer: start the next tile's copy, work on this tile, and only then wait.",
	}
	if _, isGroup := groupsLeft(&g.Code[waits[0]]); isGroup && p.prefetches(loop, copies[0]) {
		finding.Severity = severityIf(share >= 2*seriousShare)
		finding.Impact = share / 2
		finding.Message = fmt.Sprintf("A loop prefetches with %s, then waits for all copies, the new ones too. "+
			"So copying never overlaps its arithmetic.", text.Count(len(copies), "asynchronous load"))
		finding.Fix = "Leave the prefetch in flight, with __pipeline_wait_prior(1) or cp.async.wait_group 1; " +
			"with more buffers, give their number less one."
	}
	p.Report(finding, slices.Concat(waits[:1], copies)...)
	return true
}

// hasOneTileInFlight reports whether a loop starts with no copies under way, and in every iteration commits one group and works on one.
// Whatever its counters say, it then waits for the group that it has just committed.
func (p *Pass) hasOneTileInFlight(loop *flow.Loop, copies []int) bool {
	g := p.Graph
	s := g.Structure()
	latch := loop.Blocks[len(loop.Blocks)-1]
	commits := p.inLoop(loop, func(in *isa.Instruction) bool { return in.Op == isa.LDGDEPBAR || in.Op == isa.ARRIVES })
	if len(commits) != 1 || g.BlockOf(commits[0]).Loop != loop {
		return false
	}
	isSure := func(at int) bool { return g.Code[at].Guard().Always() && s.Dominates(g.BlockNumber(at), latch) }
	work := p.inLoop(loop, isWork)
	return isSure(commits[0]) && len(work) > 0 && isSure(work[len(work)/2]) &&
		!slices.ContainsFunc(p.hot(isa.Global), func(at int) bool { return at < copies[0] && isCopy(&g.Code[at]) })
}

// hasOneBarrier reports whether a loop uses the same mbarrier throughout. Several are the stages of a pipeline.
func (p *Pass) hasOneBarrier(loop *flow.Loop) bool {
	uses := p.inLoop(loop, func(in *isa.Instruction) bool {
		return in.Op == isa.SYNCS && in.Has(mod.PHASECHK) || in.Op == isa.ARRIVES
	})
	return len(uses) > 0 && !slices.ContainsFunc(uses, func(at int) bool {
		return !p.trace().HasInvariantAddress(at, loop) || p.trace().Place(at) != p.trace().Place(uses[0])
	})
}

// copiesJustBefore lists the copies of an iteration from which a wait is reached with next to no work.
func (p *Pass) copiesJustBefore(wait int, loop *flow.Loop) (copies []int) {
	const mostWork = 4
	work := 0
	p.walkBack(wait, loop.Header, func(at int) bool {
		in := &p.Graph.Code[at]
		if isCopy(in) && work <= mostWork {
			copies = append(copies, at)
		}
		if isWork(in) {
			work++
		}
		// What is loaded between copies is their addresses.
		if isCopy(in) {
			work = 0
		}
		return work <= mostWork
	})
	return copies
}

// prefetches reports whether a loop has several buffers: copies are in flight when it is entered, or
// some were made before it and its own go to changing places.
func (p *Pass) prefetches(loop *flow.Loop, firstCopy int) (found bool) {
	g := p.Graph
	alternates := g.BlockOf(firstCopy).Loop == loop && !p.trace().HasInvariantAddress(firstCopy, loop)
	p.walkBack(g.Structure().Blocks[loop.Header].Start, -1, func(at int) bool {
		left, isWait := groupsLeft(&g.Code[at])
		found = found || isCopy(&g.Code[at]) && (!alternates || g.BlockOf(at).Loop == loop.Parent)
		return !isWait || left > 0 || alternates
	})
	return found
}

// walkBack visits the instructions that lead to one without going round a loop, as far as the top of a block. Where
// visit gives false, it goes no further that way.
func (p *Pass) walkBack(before int, top int32, visit func(at int) bool) {
	s := p.Graph.Structure()
	seen := map[int32]bool{}
	var walk func(b int32, before int)
	walk = func(b int32, before int) {
		block := &s.Blocks[b]
		for at := before - 1; at >= block.Start; at-- {
			if !visit(at) {
				return
			}
		}
		for _, from := range block.Predecessors {
			if b != top && !seen[from] && s.Blocks[from].Hot() && s.IsForward(from, b) {
				seen[from] = true
				walk(from, s.Blocks[from].End)
			}
		}
	}
	walk(p.trace().BlockNumber(before), before)
}
