package rules

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var syncMisuse = &Rule{
	Name:     "sync-misuse",
	Summary:  "A barrier, or an exchange within a warp, that some of its threads do not reach",
	Unit:     "barriers",
	Revision: 3,
	Code:     checkBarriers,
}

// A skippedBarrier is one that some threads go past, or the branch by which they do.
type skippedBarrier struct {
	at int
	// byData is set if the condition depends on the thread only through what it loads.
	byData bool
	// inLoop is set if what they skip is a whole loop, whose bound may be a multiple of the block's size.
	inLoop bool
	// splitsWarp is set if the condition parts the lanes of every warp.
	splitsWarp bool
	// isIdle is set if the threads that skip it fail every later test before shared work, as in the last steps of a reduction.
	isIdle bool
	// leavesGaps is set if they end, and so leave their part of shared memory unwritten.
	leavesGaps bool
}

func (b skippedBarrier) isHarmful() bool { return !b.inLoop && !b.isIdle && !b.leavesGaps }

var knownSkips memo[skippedBarrier]

func checkBarriers(p *Pass) {
	if p.Function.Barriers == 0 || !p.Function.Kernel || p.Launch.Block.Threads() == 1 || p.isLibraryCollective() || p.isTooLargeToTrace() {
		return
	}
	found := knownSkips.of(p, p.blockKey(), p.findSkippedBarriers)
	if len(found) == 0 {
		return
	}
	worst := max(0, slices.IndexFunc(found, skippedBarrier.isHarmful))
	sites := []int{found[worst].at}
	for _, barrier := range found {
		sites = append(sites, barrier.at)
	}
	condition := "a condition on threadIdx"
	fix := "Move the barrier out of the condition. For a part of the block, use a named barrier with a count (bar.sync 1, 128)."
	harm := "Threads that skip a barrier go on without waiting, which gives wrong results or a hang."
	switch {
	case found[worst].inLoop:
		harm = "That is safe only for bounds that give every thread the same count."
		condition = "a loop whose trip count depends on threadIdx"
		fix = "Let all threads make the same trips, and test the index inside the loop, with the barrier out of the condition."
	case found[worst].leavesGaps:
		condition = "a condition that differs between threads"
		harm = "Those that skip it leave their part of shared memory unwritten."
	case found[worst].isIdle:
		harm = "CUDA leaves that undefined, though here the threads that skip one end with no more shared work."
	case found[worst].byData:
		condition = "a condition on data that each thread loads for itself"
	}
	p.Report(model.Finding{
		Severity: severityIf(found[worst].isHarmful()), Magnitude: float64(len(found)), Impact: 1, Fix: fix,
		Message: fmt.Sprintf("The code has %s under %s. %s", text.Count(len(found), "barrier"), condition, harm),
	}, sites...)
}

// isBlockBarrier recognises __syncthreads and its forms that vote. One with a count of threads is meant for a part of the block.
func isBlockBarrier(in *isa.Instruction) bool {
	return in.Op == isa.BAR && !in.Has(mod.ARV) && len(in.Sources) == 1 && in.IsZero(in.Sources[0]) && !in.Guard().Never()
}

func (p *Pass) findSkippedBarriers() (found []skippedBarrier) {
	g := p.Graph
	s := g.Structure()
	// verdicts has, for each block that was judged, the skip of it or of a block that dominates it.
	verdicts := map[int32]*skippedBarrier{}
	var judge func(b int32) *skippedBarrier
	judge = func(b int32) *skippedBarrier {
		verdict, known := verdicts[b]
		if known || s.Blocks[b].Dominator < 0 {
			return verdict
		}
		verdict = judge(s.Blocks[b].Dominator)
		if above := &s.Blocks[s.Blocks[b].Dominator]; verdict == nil && len(above.Successors) > 1 {
			verdict = p.skipOf(b)
		}
		verdicts[b] = verdict
		return verdict
	}
	exits := map[*flow.Loop]*skippedBarrier{}
	isFirst := true
	var sites []int
	var skips []*skippedBarrier
	for block := range p.hotBlocks(isa.Synchronise) {
		for at := block.Start; at < block.End && block.Routine == &s.Routines[0]; at++ {
			if !isBlockBarrier(&g.Code[at]) {
				continue
			}
			skip := p.skipByGuard(at)
			if skip == nil {
				skip = judge(p.trace().BlockNumber(at))
			}
			if skip == nil && block.Loop != nil {
				if _, known := exits[block.Loop]; !known {
					exits[block.Loop] = p.skipByLeaving(block.Loop)
				}
				skip = exits[block.Loop]
			}
			if skip == nil && isFirst {
				skip = p.skipOfFilling(at)
			}
			isFirst = false
			if skip != nil {
				skip.inLoop = skip.inLoop || !skip.byData && !skip.leavesGaps && block.Loop != nil &&
					!block.Loop.Contains(g.BlockOf(skip.at)) && p.hasUnevenTrips(block.Loop) && !p.isAlwaysUneven(block.Loop)
				sites = append(sites, at)
				skips = append(skips, skip)
			}
		}
	}
	// The last steps of an unrolled loop lie outside it, under the same branch.
	for i, skip := range skips {
		found = append(found, *skip)
		found[i].at = sites[i]
	}
	return found
}

// hasUnevenTrips also holds where the test that ends the loop cannot be followed, or counts trips that a division gave.
func (p *Pass) hasUnevenTrips(loop *flow.Loop) bool {
	s := p.Graph.Structure()
	return slices.ContainsFunc(loop.Blocks, func(b int32) bool {
		block := &s.Blocks[b]
		leaves := slices.ContainsFunc(block.Successors, func(next int32) bool { return !loop.Contains(&s.Blocks[next]) })
		return leaves && (p.dependsOnThread(block.End-1) != nil || slices.ContainsFunc(p.trace().TestsOf(block.End-1), func(t trace.Test) bool {
			d := p.trace().DependenceOf(t.Use)
			return t.File == isa.Predicate && (d.Unknown || d.Lanes(trace.Coarse) || d.YZ[trace.Coarse] != 0)
		}))
	})
}

// isAlwaysUneven reports whether a loop counts up to the thread's index itself, with no run-time bound that could even that out.
func (p *Pass) isAlwaysUneven(loop *flow.Loop) bool {
	g := p.Graph
	latch := g.Structure().Blocks[loop.Blocks[len(loop.Blocks)-1]].End - 1
	return slices.ContainsFunc(p.trace().TestsOf(latch), func(test trace.Test) bool {
		at := g.Writer(test.Use)
		if d := p.trace().DependenceOf(test.Use); at < 0 || g.Code[at].Op != isa.ISETP || d.RunTime || d.Unknown {
			return false
		}
		return slices.ContainsFunc(g.Code[at].Sources, func(o *isa.Operand) bool { return p.trace().IsThreadX(at, o) })
	})
}

// skipByLeaving finds a branch by which a thread's own data takes it out of a loop, and on to shared work.
func (p *Pass) skipByLeaving(loop *flow.Loop) *skippedBarrier {
	s := p.Graph.Structure()
	for _, b := range loop.Blocks {
		for _, next := range s.Blocks[b].Successors {
			if loop.Contains(&s.Blocks[next]) || !s.Blocks[next].Hot() {
				continue
			}
			if skip := p.dependsOnThread(s.Blocks[b].End - 1); skip != nil && skip.byData && p.reachesSharedWork([]int32{next}) {
				return skip
			}
		}
	}
	return nil
}

func (p *Pass) skipByGuard(at int) *skippedBarrier {
	g := p.Graph
	guard := g.Code[at].Guard()
	block := g.BlockOf(at)
	if guard.Always() {
		return nil
	}
	guard.Negated = !guard.Negated
	hasTwin := slices.ContainsFunc(g.Code[block.Start:block.End], func(in isa.Instruction) bool {
		return in.Op == isa.BAR && in.Guard() == guard
	})
	goesOn := slices.ContainsFunc(g.Code[at+1:block.End], func(in isa.Instruction) bool {
		return (in.Op == isa.BAR || in.Is(isa.Shared)) && in.Guard() != g.Code[at].Guard()
	})
	if !hasTwin && !goesOn && !p.reachesSharedWork(block.Successors) {
		return nil
	}
	if skip := p.dependsOnThread(at); skip != nil && (!hasTwin || skip.splitsWarp) {
		threads := p.trace().LimitOf(trace.Condition{At: at, Taken: true})
		skip.isIdle = !hasTwin && p.isSharedWorkOfFirst(threads, at+1, block.End) && p.leavesSharedWorkToFirst(block.Successors, threads)
		return skip
	}
	return nil
}

// skipOf finds a branch by which some threads go round a block, meet no barrier instead, and join the others later.
// Threads that end are no harm: a barrier does not wait for them.
func (p *Pass) skipOf(b int32) *skippedBarrier {
	for _, c := range p.trace().Conditions(b) {
		if c.Bypass < 0 {
			continue
		}
		skip := p.dependsOnThread(c.At)
		if skip == nil {
			continue
		}
		// Whole warps may each have barriers of their own, but the lanes of one warp may not.
		joins, hasOwnBarrier := p.followBypass(b, c.Bypass)
		if hasOwnBarrier && skip.splitsWarp || !hasOwnBarrier && p.reachesSharedWork(joins) {
			skip.isIdle = !hasOwnBarrier && p.leavesSharedWorkToFirst(joins, p.trace().LimitOf(c))
			return skip
		}
	}
	return nil
}

// followBypass goes from one side of a branch to the blocks where it joins the other.
func (p *Pass) followBypass(skipped, bypass int32) (joins []int32, hasOwnBarrier bool) {
	s := p.Graph.Structure()
	after := reachable(s, []int32{skipped}, func(from, to int32) bool { return s.IsForward(from, to) })
	isJoin := func(b int32) bool { return after[b] || !s.IsForward(s.Blocks[skipped].Dominator, b) }
	if isJoin(bypass) {
		return []int32{bypass}, false
	}
	own := reachable(s, []int32{bypass}, func(_, to int32) bool {
		if isJoin(to) {
			joins = append(joins, to)
		}
		return !isJoin(to)
	})
	for b, isOwn := range own {
		hasOwnBarrier = hasOwnBarrier || isOwn && p.hasBarrier(&s.Blocks[b])
	}
	return joins, hasOwnBarrier
}

func (p *Pass) hasBarrier(block *flow.Block) bool {
	return block.Call != nil && isOwnCall(block.Call) ||
		slices.ContainsFunc(p.Graph.Code[block.Start:block.End], func(in isa.Instruction) bool { return in.Op == isa.BAR })
}

// reachesSharedWork reports whether some blocks lead to a barrier or to shared memory.
func (p *Pass) reachesSharedWork(from []int32) bool {
	s := p.Graph.Structure()
	for b, isReached := range reachable(s, from, func(_, _ int32) bool { return true }) {
		if block := &s.Blocks[b]; isReached && (block.Traits.Has(isa.Shared) || p.hasBarrier(block)) {
			return true
		}
	}
	return false
}

// dependsOnThread judges the condition of a branch or of a guarded instruction.
func (p *Pass) dependsOnThread(at int) *skippedBarrier {
	// The higher bits of an index may be the same in all of a block whose size is not known.
	threads := p.Launch.Block.Threads()
	if threads == 0 {
		threads = usualBlock
	}
	varying := uint32(1)<<bits.Len(uint(threads-1)) - 1
	across := uint32(1)
	if shape := p.Launch.Block; p.Launch.Source != model.BlockLaunchBound && shape.Y*shape.Z == 1 {
		across = 0
	}
	for _, test := range p.trace().TestsOf(at) {
		if test.File == isa.UniformPredicate {
			continue
		}
		switch d := p.trace().DependenceOf(test.Use); {
		case d.Unknown:
		case (d.X[trace.Direct]|d.X[trace.Masked])&varying != 0 && !p.holdsInWholeBlock(test.Use), d.YZ[trace.Direct]&across != 0:
			lowBits := d.X[trace.Masked]
			return &skippedBarrier{at: at, splitsWarp: lowBits != 0 && lowBits < trace.LaneBits && !d.Lanes(trace.Direct)}
		case d.X[trace.Loaded]&1 != 0:
			return &skippedBarrier{at: at, byData: true}
		}
	}
	return nil
}

// holdsInWholeBlock recognises a test of threadIdx.x against a constant that the launch's size makes pointless.
func (p *Pass) holdsInWholeBlock(test flow.Use) bool {
	at := p.Graph.Writer(test)
	if at < 0 || p.Graph.Code[at].Op != isa.ISETP {
		return false
	}
	in := &p.Graph.Code[at]
	_, index := p.trace().Producer(at, in.Sources[0])
	limit, isConstant := p.trace().Constant(at, in.Sources[1])
	if in.HasAny(mod.GT, mod.LE) {
		limit++
	}
	return index != nil && index.Op == isa.S2R && isConstant && limit >= int64(cmp.Or(p.Launch.Block.X, p.Limits.ThreadsPerBlock))
}
