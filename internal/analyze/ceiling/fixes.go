package ceiling

import (
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/timing/sm"
)

// A edit is a loop's body, and the steps of it that a finding names.
type edit struct {
	*Body
	graph *flow.Graph
	sites []int
	gone  []bool
	// isUnknown is set by a fix that cannot tell what it would leave.
	isUnknown bool
}

// A fix changes a body as taking the advice of a rule would.
type fix struct {
	apply func(*edit)
	// price stands in for apply where the steps stay as they are. It gives nil if it has no answer.
	price func(*subject) *model.Saving
	// least is the part of its loop that the fix must save to be worth the work, halfway between data from memory and from cache.
	least float64
	// needsPrice fixes often gain nothing, so a finding that cannot be priced is only a note.
	needsPrice bool
	// changesResults fixes cost accuracy or range, so they must save more to be worth it.
	changesResults bool
	// ofAddresses fixes need the lanes' addresses; ofFetch ones concern the whole loop.
	ofAddresses, ofFetch bool
	// ofCacheLines fixes also spare the misses of lines that warps evict from each other. The model counts every sector
	// once, so where it finds that memory hides the cost, it has no answer.
	ofCacheLines bool
	// ofCalls fixes also apply where the path takes a short cut round the call that is named.
	ofCalls bool
	// ofLocalMemory fixes are priced as if every access hit the L1 cache, the least that it costs.
	ofLocalMemory bool
}

// applyTo changes a body, or reports false if none of the offsets is on its path.
func (f fix) applyTo(body *Body, g *flow.Graph, offsets []uint32) bool {
	e := edit{Body: body, graph: g}
	if f.ofFetch {
		f.apply(&e)
		return true
	}
	e.findSites(offsets)
	if len(e.sites) == 0 && f.ofCalls {
		e.findSites(forksBefore(g, offsets))
	}
	if len(e.sites) == 0 {
		return false
	}
	e.gone = make([]bool, len(body.steps))
	f.apply(&e)
	e.dropRemoved()
	return !e.isUnknown
}

// fixes has the rules whose fix has a predictable effect on the code.
var fixes = map[string]fix{
	"spill":                {apply: (*edit).removeSites, ofLocalMemory: true, least: 0.45, needsPrice: true},
	"local-array":          {apply: (*edit).removeSites, ofLocalMemory: true, ofAddresses: true, least: 0.4, needsPrice: true},
	"param-copy":           {apply: (*edit).removeSites, ofLocalMemory: true, least: 0.4},
	"code-size":            {apply: func(e *edit) { e.CodeBytes = 0 }, ofFetch: true},
	"stray-fp64":           {apply: (*edit).useFloats, changesResults: true, needsPrice: true},
	"slow-division":        {apply: (*edit).avoidDivisions, ofCalls: true, changesResults: true, needsPrice: true},
	"sqrt-divide":          {apply: (*edit).useReciprocalRoot, least: 0.25, needsPrice: true},
	"emulated-multiply":    {apply: func(e *edit) { e.keepOneIn(3) }},
	"narrow-access":        {apply: func(e *edit) { e.keepOneIn(2) }},
	"bank-conflict":        {apply: (*edit).straightenAccesses, ofAddresses: true, least: 0.45, needsPrice: true},
	"uncoalesced":          {apply: (*edit).straightenAccesses, ofAddresses: true, ofCacheLines: true, least: 0.4, needsPrice: true},
	"divergent-constant":   {apply: (*edit).loadFromCache, ofAddresses: true},
	"contended-atomic":     {apply: (*edit).reduceInWarp, ofAddresses: true},
	"slow-math":            {apply: (*edit).avoidPowers},
	"emulated-instruction": {apply: (*edit).avoidEmulation},
	"global-accumulator":   {price: (*subject).keepSumInRegister},
	"serialized-copy":      {price: (*subject).overlapCopies},
	"divergence":           {price: (*subject).joinLanes},
}

func (f fix) exists() bool { return f.apply != nil || f.price != nil }

func (e *edit) findSites(offsets []uint32) {
	for at := range e.steps {
		if _, named := slices.BinarySearch(offsets, e.steps[at].offset); named {
			e.sites = append(e.sites, at)
		}
	}
}

// forksBefore gives the branches that decide whether some instructions run.
func forksBefore(g *flow.Graph, offsets []uint32) []uint32 {
	var forks []uint32
	for _, offset := range offsets {
		if above := g.BlockOf(g.IndexAt(offset)).Dominator; above >= 0 {
			forks = append(forks, g.Code[g.Structure().Blocks[above].End-1].Offset)
		}
	}
	slices.Sort(forks)
	return forks
}

func (e *edit) removeSites() {
	for _, site := range e.sites {
		e.gone[site] = true
	}
}

// keepOneIn merges each run of so many sites into its last, which takes over their wavefronts.
func (e *edit) keepOneIn(count int) {
	for run := range slices.Chunk(e.sites, count) {
		last := &e.steps[run[len(run)-1]]
		for _, site := range run[:len(run)-1] {
			e.gone[site] = true
			if last.Uses[0].Unit == arch.LoadStoreUnit {
				last.Passes += e.steps[site].Passes
			}
		}
	}
}

func (e *edit) useFloats() {
	for _, site := range e.sites {
		if s := &e.steps[site]; s.Class == arch.DoubleArithmetic {
			s.Assign(arch.FloatArithmetic, e.Timing)
			s.Stall = min(s.Stall, 4)
			s.Sources = [sm.SourceSlots]sm.Source{}
		} else {
			e.gone[site] = true
		}
	}
}

func (e *edit) straightenAccesses() {
	e.isUnknown = true
	for _, site := range e.sites {
		s := &e.steps[site]
		// An address that was not followed here leaves nothing to straighten.
		e.isUnknown = e.isUnknown && s.Passes == s.leastPasses && s.globalBytes == s.leastBytes
		e.GlobalBytes -= float64(s.globalBytes - s.leastBytes)
		s.Passes = s.leastPasses
	}
}

// loadFromCache turns loads from constant memory into hits in the L1 cache, over a few of its lines.
func (e *edit) loadFromCache() {
	const lines = 3
	e.isUnknown = e.constantCycles == 0
	for _, site := range e.sites {
		s := &e.steps[site]
		e.constantCycles -= float64(s.constantCycles)
		s.Assign(arch.GlobalAccess, e.Timing)
		s.Passes = lines
	}
}

func (e *edit) reduceInWarp() {
	e.isUnknown = e.atomicCycles == 0
	for _, site := range e.sites {
		e.atomicCycles -= float64(e.steps[site].atomicCycles) * (arch.WarpSize - 1) / arch.WarpSize
	}
}

// removeCallee takes out the steps of the routine that a site calls, but for its matrix products. It reports false if there are none.
func (e *edit) removeCallee(site int) (found bool) {
	for at := site + 1; at < len(e.steps) && e.routineOf(at) != e.routineOf(site); at++ {
		e.gone[at] = e.steps[at].Class != arch.MatrixProduct
		found = true
	}
	return found
}

func (e *edit) avoidPowers() {
	for _, site := range e.sites {
		if !e.instructionOf(site).Is(isa.Call) {
			e.removeNear(site, lowering{arch.FloatArithmetic: 38, arch.Compare: 8, arch.IntegerAdd: 8,
				arch.SpecialFunction: 1, arch.Convert: 2})
			continue
		}
		e.isUnknown = e.isUnknown || !e.removeCallee(site)
		// The caller deals with zeros, infinities and signs.
		e.removeNear(site, lowering{arch.DoubleArithmetic: 4, arch.IntegerAdd: 8, arch.Compare: 4, arch.IssueOnly: 6})
	}
}

func (e *edit) avoidEmulation() {
	for _, site := range e.sites {
		switch in := e.instructionOf(site); {
		case in.Op == isa.F2FP:
			e.gone[site] = true
		case !in.Is(isa.Call) || !e.removeCallee(site):
			e.isUnknown = true
		}
	}
}

func (e *edit) instructionOf(step int) *isa.Instruction {
	return &e.graph.Code[e.graph.IndexAt(e.steps[step].offset)]
}

// removeNear takes out the steps of each class that lie nearest to a site.
func (e *edit) removeNear(site int, wanted lowering) {
	const reach = 48
	for distance := range reach {
		for _, at := range []int{site - distance, site + distance} {
			// The last step closes the loop.
			if at >= 0 && at < len(e.steps)-1 && !e.gone[at] && wanted[e.steps[at].Class] > 0 {
				wanted[e.steps[at].Class]--
				e.gone[at] = true
			}
		}
	}
}

// isNear reports whether such an instruction lies within a few steps of a site.
func (e *edit) isNear(site int, accept func(*isa.Instruction) bool) bool {
	const reach = 20
	for at := max(0, site-reach); at < min(len(e.steps), site+reach); at++ {
		if accept(e.instructionOf(at)) {
			return true
		}
	}
	return false
}

// helperAt names the routine that a site calls, or to whose call it can branch.
func (e *edit) helperAt(site int) string {
	s := e.graph.Structure()
	block := e.graph.BlockOf(e.graph.IndexAt(e.steps[site].offset))
	if block.Call != nil {
		return block.Call.Symbol
	}
	for _, next := range block.Successors {
		if call := s.Blocks[next].Call; call != nil && flow.IsCompilerHelper(call.Symbol) {
			return call.Symbol
		}
	}
	return ""
}

func isOfDoubles(helper string) bool {
	return strings.Contains(helper, "f64") || strings.Contains(helper, "dblrcp")
}

func (e *edit) avoidDivisions() {
	for _, site := range e.sites {
		switch caller, helper := e.routineOf(site), e.helperAt(site); {
		case site+1 < len(e.steps) && e.routineOf(site+1) != caller:
			// A wide integer division is a subroutine, of which a 32-bit one leaves about this much.
			const narrowDivision = 20
			for at := site + 1 + narrowDivision; at < len(e.steps) && e.routineOf(at) == e.routineOf(site+1) &&
				e.routineOf(at-narrowDivision) != caller; at++ {
				e.gone[at] = true
			}
		case strings.HasSuffix(helper, "_s64") || strings.HasSuffix(helper, "_u64"):
			// The short cut for small integers goes through a float reciprocal.
			e.removeNear(site, lowerVariableDivision(e.Timing.SM, 1))
		case isOfDoubles(helper):
			e.removeNear(site, lowering{arch.SpecialFunction: 1, arch.DoubleArithmetic: 7, arch.Compare: 2, arch.IssueOnly: 3})
		default:
			e.removeNear(site, lowering{arch.SpecialFunction: 2, arch.FloatArithmetic: 4, arch.IssueOnly: 3})
		}
	}
}

func (e *edit) routineOf(step int) *flow.Routine {
	return e.graph.BlockOf(e.graph.IndexAt(e.steps[step].offset)).Routine
}

func (e *edit) useReciprocalRoot() {
	for _, site := range e.sites {
		switch {
		case e.instructionOf(site).Has(mod.RCP64H):
			e.removeNear(site, lowering{arch.SpecialFunction: 1, arch.DoubleArithmetic: 10, arch.Compare: 2, arch.IssueOnly: 3})
		case e.isNear(site, func(in *isa.Instruction) bool { return in.Op == isa.FCHK || in.Has(mod.RSQ) }):
			// Both operations were exact, each with its corrections and its branch round a slow path.
			e.removeNear(site, lowering{arch.SpecialFunction: 2, arch.FloatArithmetic: 5, arch.Compare: 1, arch.IssueOnly: 6})
		default:
			e.removeNear(site, lowering{arch.SpecialFunction: 1})
		}
	}
}

// dropRemoved drops the removed steps. What they waited for falls to the next that stays.
func (e *edit) dropRemoved() {
	kept := e.steps[:0]
	wait := uint8(0)
	for i, s := range e.steps {
		wait |= s.Wait
		if !e.gone[i] || i == len(e.steps)-1 {
			s.Wait = wait
			wait = 0
			kept = append(kept, s)
		}
	}
	e.CodeBytes = e.CodeBytes * len(kept) / len(e.steps)
	e.steps = kept
}
