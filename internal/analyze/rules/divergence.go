package rules

import (
	"cmp"
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
)

var divergence = &Rule{
	Name:     "divergence",
	Summary:  "Lanes that idle through a branch or a predicate, such as one on threadIdx.x % k",
	Unit:     "share of the lanes",
	Revision: 3,
	Code:     checkDivergence,
}

// A split is a test that parts the lanes of every warp.
type split struct {
	at int
	// share is the part of the function's instructions that the cure saves.
	share float64
	// isReduction is set if it picks ever fewer lanes, and isUnrolled if by constants.
	isReduction, isUnrolled bool
}

var knownSplits memo[split]

func checkDivergence(p *Pass) {
	const fewestLanes = 4
	if !p.Function.Kernel || p.lanesInRow() < fewestLanes || p.isLibraryCollective() || p.isTooLargeToTrace() {
		return
	}
	found := knownSplits.of(p, model.Block{}, func() []split {
		return slices.Concat(p.findInterleaving(), p.findSplitArms(), p.findGuardedArms())
	})
	if len(found) == 0 {
		return
	}
	worst := found[0]
	// Where an index is divided into many dimensions, a run-time divisor is a stride or a size, and often 1.
	// An index that starts at a loaded offset is a generator's state or the like, and not the programmer's to choose.
	mayAgree := !worst.isReduction && (p.hasManyDimensions() || p.testsLoadedOffset(worst.at))
	finding := model.Finding{
		Severity: severityIf(worst.share >= seriousShare && !worst.isUnrolled && !mayAgree), Magnitude: 0.5, Impact: worst.share,
		Message: "A branch on a remainder of threadIdx.x parts the lanes of every warp, so some idle while the others work.",
		Fix:     "Branch on threadIdx.x / 32, so that whole warps agree, and order the data to match.",
	}
	if worst.isReduction {
		finding.Message = "Each step between barriers picks its threads by a remainder of threadIdx.x. " +
			"So every warp runs it, with half of its lanes or fewer."
		finding.Fix = "Let the first threads do each step (if threadIdx.x < count), so that whole warps drop out."
	}
	p.Report(finding, worst.at)
}

func (p *Pass) testsLoadedOffset(at int) bool {
	guard, has := p.trace().GuardOf(at)
	return has && p.trace().DependenceOf(guard).Memory
}

// isRemainder reports whether a predicate repeats with a short period from lane to lane.
func isRemainder(d *trace.Dependence) bool {
	const lowestBits = 3
	masked := d.X[trace.Masked] & trace.LaneBits
	switch {
	case d.Lanes(trace.Loaded) || d.Unknown:
		return false
	case d.RunTime && masked != 0 && masked&lowestBits == 0 && !d.Lanes(trace.Direct, trace.Mixed):
		// It tests the alignment of an offset that a group of lanes shares.
		return false
	case d.Lanes(trace.Direct):
		// It is the index less a multiple of the divisor.
		return d.Lanes(trace.Coarse) || masked != 0 && masked != trace.LaneBits
	}
	return d.Lanes(trace.Mixed) || masked != 0 && masked != trace.LaneBits
}

// testOfRemainder is the instruction that sets another's predicate, if it compares a remainder of the index with a constant.
func (p *Pass) testOfRemainder(at int) (test int, found bool) {
	g := p.Graph
	guard, has := p.trace().GuardOf(at)
	if !has || guard.File != isa.Predicate {
		return 0, false
	}
	// A bounds check may be joined to it.
	for range 2 {
		test = g.Writer(guard)
		if test < 0 {
			break
		}
		in := &g.Code[test]
		if in.Op == isa.LOP3 || in.Op == isa.ISETP && !in.Has(mod.EX) && (in.Sources[1].Kind == isa.Integer || in.IsZero(in.Sources[1])) {
			d := p.trace().DependenceOf(guard)
			// A remainder by a run-time divisor may be a column, and a test of its size a bounds check.
			isBound := in.Op == isa.ISETP && !in.HasAny(mod.EQ, mod.NE) && d.Lanes(trace.Coarse) && d.RunTime && len(p.indexDivisions()) > 0
			return test, isRemainder(&d) && !isBound
		}
		if in.Op != isa.ISETP || len(in.Conditions) == 0 || in.Value(in.Conditions[0]) == isa.PT {
			break
		}
		guard = g.UseOf(test, in.Conditions[0])
	}
	return 0, false
}

// findSplitArms finds the branches on a remainder that have much of a loop's work on both sides, or most of it on one.
func (p *Pass) findSplitArms() []split {
	const leastArm, leastLoneArm, mostCopies, mostSaved = 0.1, 0.5, 5, 0.75
	s := p.Graph.Structure()
	if len(s.Loops) == 0 {
		return nil
	}
	// below is the weight of the blocks that each one dominates.
	below := make([]float64, len(s.Blocks))
	for _, b := range slices.Backward(s.Order) {
		block := &s.Blocks[b]
		below[b] += block.Weight() * float64(block.Len())
		if block.Dominator >= 0 {
			below[block.Dominator] += below[b]
		}
	}
	var all split
	// lesser is the part of the shorter sides, where both have work.
	lesser := 0.0
	for _, b := range s.Order {
		block := &s.Blocks[b]
		if len(block.Successors) < 2 || block.Routine != &s.Routines[0] {
			continue
		}
		var sum, longest float64
		for side := range block.Successors {
			arm := p.shareOfWeight(p.armWeight(block, side, below))
			sum, longest = sum+arm, max(longest, arm)
		}
		// An unrolled loop has several copies of one branch, each with a part of its weight.
		rest := sum - longest
		hasOneSide := rest < leastArm && (rest < leastArm/mostCopies || rest < longest/mostCopies)
		if hasOneSide && (longest < leastArm || !p.isChoiceWithinLoop(block)) || !p.branchesOnRemainder(block) {
			continue
		}
		all.at = cmp.Or(all.at, block.End-1)
		all.share += sum * (1 - 1/float64(len(block.Successors)))
		if !hasOneSide {
			lesser += rest
		}
	}
	if lesser < leastArm && 2*all.share < leastLoneArm {
		return nil
	}
	all.share = min(all.share, mostSaved)
	return []split{all}
}

func (p *Pass) branchesOnRemainder(block *flow.Block) bool {
	last := block.End - 1
	if in := &p.Graph.Code[last]; in.Op == isa.BRX {
		// A switch loads its target from a table.
		from, load := p.trace().Producer(last, in.Sources[0])
		if load == nil || load.Op != isa.LDC || load.AddressOf(load.Sources[0]).Base == isa.RZ {
			return false
		}
		index := flow.Use{At: from, File: isa.Register, Register: int(load.AddressOf(load.Sources[0]).Base)}
		return isRemainder(new(p.trace().DependenceOf(index)))
	}
	// A mask that is no constant, as in a bitonic sort, may have its bits above those of the lane.
	test, isSplit := p.testOfRemainder(last)
	return isSplit && (p.Graph.Code[test].Op != isa.LOP3 || p.Graph.Code[test].Sources[1].Kind == isa.Integer)
}

// isChoiceWithinLoop reports whether both sides of a branch stay in an innermost loop, in a kernel whose threads work alone.
// Where they do not, one lane of a group often finishes what the others have gathered.
func (p *Pass) isChoiceWithinLoop(branch *flow.Block) bool {
	blocks := p.Graph.Structure().Blocks
	loop := branch.Loop
	return loop != nil && loop.Innermost && loop.Contains(&blocks[branch.Successors[0]]) && loop.Contains(&blocks[branch.Successors[1]]) &&
		!p.Graph.Traits.Has(isa.Collective|isa.Matrix) && (p.Function.Barriers == 0 || p.branchesOnParity(branch))
}

// branchesOnParity recognises the test of a red-black sweep, in which half of the lanes work.
func (p *Pass) branchesOnParity(branch *flow.Block) bool {
	guard, has := p.trace().GuardOf(branch.End - 1)
	if !has {
		return false
	}
	d := p.trace().DependenceOf(guard)
	return d.X[trace.Masked] == 1 && !d.Lanes(trace.Direct, trace.Mixed, trace.Coarse)
}

// findGuardedArms finds the same in a short loop, where the compiler has made guards of the branch.
func (p *Pass) findGuardedArms() []split {
	const longestFunction, fewestEach = 512, 3
	g := p.Graph
	if len(g.Code) > longestFunction {
		return nil
	}
	for b := range g.Structure().Blocks {
		block := &g.Structure().Blocks[b]
		if block.Loop == nil || !block.Hot() || block.Traits.Has(isa.Collective) {
			continue
		}
		var guarded [isa.PT + 1][2][]int
		for at := block.Start; at < block.End; at++ {
			if guard := g.Code[at].Guard(); guard.Number != isa.PT && g.Code[at].Is(isa.FP16|isa.FP32|isa.FP64|isa.Transcendental) {
				side := &guarded[guard.Number][0]
				if guard.Negated {
					side = &guarded[guard.Number][1]
				}
				*side = append(*side, at)
			}
		}
		for _, sides := range guarded {
			if min(len(sides[0]), len(sides[1])) < fewestEach {
				continue
			}
			if _, isSplit := p.testOfRemainder(sides[0][0]); isSplit {
				return []split{{at: sides[0][0], share: p.Share(slices.Concat(sides[0], sides[1]), 1) / 2}}
			}
		}
	}
	return nil
}

// armWeight is that of the code which only one side of a branch runs.
func (p *Pass) armWeight(branch *flow.Block, side int, below []float64) float64 {
	s := p.Graph.Structure()
	arm := branch.Successors[side]
	ways := 0
	for _, from := range s.Blocks[arm].Predecessors {
		if s.Blocks[from].Hot() && s.IsForward(from, arm) {
			ways++
		}
	}
	if ways != 1 || s.Blocks[arm].Dominator < 0 || &s.Blocks[s.Blocks[arm].Dominator] != branch {
		return 0
	}
	return below[arm]
}

// findInterleaving finds the steps of a reduction or a scan that pick their threads by a remainder which grows.
func (p *Pass) findInterleaving() []split {
	const longest, fewestSteps = 512, 3
	g := p.Graph
	if p.Function.Barriers == 0 {
		return nil
	}
	var steps []int
	for block := range p.hotBlocks(isa.Store) {
		loop := block.Loop
		if loop != nil && loop.Instructions > longest/4 || loop == nil && len(g.Code) > longest {
			continue
		}
		for at := block.Start; at < block.End; at++ {
			if !g.Code[at].Is(isa.Store) || !p.storesSumOfLoads(at) {
				continue
			}
			decider := at
			if g.Code[at].Guard().Always() && block.Dominator >= 0 {
				decider = g.Structure().Blocks[block.Dominator].End - 1
			}
			test, isSplit := p.testOfRemainder(decider)
			switch {
			case !isSplit:
			case loop != nil && p.changesIn(test, loop) && len(p.inLoop(loop, isBlockBarrier)) > 0:
				share := p.Share(p.inLoop(loop, func(*isa.Instruction) bool { return true }), 1)
				// Most of the cost is the division for the remainder. With a mask instead, the barriers and the shared accesses set the pace.
				if p.countInLoop(loop, isa.Transcendental) == 0 {
					share /= 8
				}
				return []split{{at: decider, share: share / 2, isReduction: true}}
			case !slices.Contains(steps, test):
				steps = append(steps, test)
			}
		}
	}
	if len(steps) < fewestSteps {
		return nil
	}
	return []split{{at: steps[0], share: seriousShare, isReduction: true, isUnrolled: true}}
}

// storesSumOfLoads reports whether a store's value combines two that were just loaded.
func (p *Pass) storesSumOfLoads(store int) bool {
	g := p.Graph
	value := g.Code[store].Find(isa.Register)
	if value == nil || g.Code[store].IsZero(value) {
		return false
	}
	const steps = 8
	isNear := func(at int) bool { return g.BlockOf(at) == g.BlockOf(store) && at < store }
	isArithmetic := func(at int) bool { return isNear(at) && !g.Code[at].Is(isa.Load) }
	loads := 0
	return p.trace().Feeds(g.UseOf(store, value), steps, isArithmetic, func(at int) bool {
		if isNear(at) && g.Code[at].Is(isa.Load) {
			loads++
		}
		return loads == 2
	})
}

// changesIn reports whether what an instruction reads changes from one iteration of a loop to the next.
func (p *Pass) changesIn(at int, loop *flow.Loop) bool {
	in := &p.Graph.Code[at]
	return loop.Contains(p.Graph.BlockOf(at)) && slices.ContainsFunc(in.Sources, func(o *isa.Operand) bool {
		return o.IsData() && !in.IsZero(o) && !p.trace().IsInvariant(p.Graph.UseOf(at, o), loop)
	})
}
