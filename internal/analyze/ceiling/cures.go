package ceiling

import (
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
)

// A patient is a loop's body, and the steps of it that a finding names.
type patient struct {
	*Body
	graph *flow.Graph
	sites []int
	gone  []bool
}

// A cure changes a body as the fix of a rule would.
type cure struct {
	apply func(*patient)
	// ofAddresses cures need the lanes' addresses; ofFetch ones concern the whole loop.
	ofAddresses, ofFetch bool
	// ofCalls cures also apply where the path takes a short cut round the call that is named.
	ofCalls bool
	// ofLocalMemory cures are priced as if each access were one coalesced hit in the L1 cache, the least that it costs.
	ofLocalMemory bool
}

// treat changes a body, or reports false if none of the offsets is on its path.
func (c cure) treat(body *Body, g *flow.Graph, offsets []uint32) bool {
	p := patient{Body: body, graph: g}
	if c.ofFetch {
		c.apply(&p)
		return true
	}
	if p.findSites(offsets); len(p.sites) == 0 && c.ofCalls {
		p.findSites(forksBefore(g, offsets))
	}
	if len(p.sites) == 0 {
		return false
	}
	p.gone = make([]bool, len(body.steps))
	c.apply(&p)
	p.discharge()
	return true
}

// cures has the rules whose fix has a predictable effect on the code.
var cures = map[string]cure{
	"spill":             {apply: (*patient).removeSites, ofLocalMemory: true},
	"local-array":       {apply: (*patient).removeSites, ofLocalMemory: true},
	"param-copy":        {apply: (*patient).removeSites, ofLocalMemory: true},
	"code-size":         {apply: func(p *patient) { p.CodeBytes = 0 }, ofFetch: true},
	"stray-fp64":        {apply: (*patient).useFloats},
	"slow-division":     {apply: (*patient).avoidDivisions, ofCalls: true},
	"sqrt-divide":       {apply: (*patient).useReciprocalRoot},
	"emulated-multiply": {apply: func(p *patient) { p.keepOneIn(3) }},
	"narrow-access":     {apply: func(p *patient) { p.keepOneIn(2) }},
	"bank-conflict":     {apply: (*patient).straightenAccesses, ofAddresses: true},
	"uncoalesced":       {apply: (*patient).straightenAccesses, ofAddresses: true},
}

func (p *patient) findSites(offsets []uint32) {
	for at := range p.steps {
		if _, named := slices.BinarySearch(offsets, p.steps[at].offset); named {
			p.sites = append(p.sites, at)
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

func (p *patient) removeSites() {
	for _, site := range p.sites {
		p.gone[site] = true
	}
}

// keepOneIn merges each run of so many sites into its last, which takes over their wavefronts.
func (p *patient) keepOneIn(count int) {
	for run := range slices.Chunk(p.sites, count) {
		last := &p.steps[run[len(run)-1]]
		for _, site := range run[:len(run)-1] {
			if p.gone[site] = true; last.uses[0].Unit == arch.LoadStoreUnit {
				last.passes += p.steps[site].passes
			}
		}
	}
}

func (p *patient) useFloats() {
	for _, site := range p.sites {
		if s := &p.steps[site]; s.class == arch.DoubleArithmetic {
			s.assign(arch.FloatArithmetic, p.Timing)
			s.stall, s.sources = min(s.stall, 4), [sourceSlots]source{}
		} else {
			p.gone[site] = true
		}
	}
}

func (p *patient) straightenAccesses() {
	for _, site := range p.sites {
		s := &p.steps[site]
		p.GlobalBytes -= float64(s.globalBytes - s.leastBytes)
		s.passes = s.leastPasses
	}
}

// removeNear takes out the steps of each class that lie nearest to a site.
func (p *patient) removeNear(site int, wanted lowering) {
	const reach = 48
	for distance := range reach {
		for _, at := range []int{site - distance, site + distance} {
			// The last step closes the loop.
			if at >= 0 && at < len(p.steps)-1 && !p.gone[at] && wanted[p.steps[at].class] > 0 {
				wanted[p.steps[at].class]--
				p.gone[at] = true
			}
		}
	}
}

// isNear reports whether such a step lies within a few of a site.
func (p *patient) isNear(site int, accept func(*step) bool) bool {
	const reach = 12
	for at := max(0, site-reach); at < min(len(p.steps), site+reach); at++ {
		if accept(&p.steps[at]) {
			return true
		}
	}
	return false
}

// helperAt names the routine that a site calls, or to whose call it can branch.
func (p *patient) helperAt(site int) string {
	s := p.graph.Structure()
	block := p.graph.BlockOf(p.graph.IndexAt(p.steps[site].offset))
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

func (p *patient) avoidDivisions() {
	for _, site := range p.sites {
		switch caller, helper := p.routineOf(site), p.helperAt(site); {
		case site+1 < len(p.steps) && p.routineOf(site+1) != caller:
			// A wide integer division is a subroutine, of which a 32-bit one leaves about this much.
			const narrowDivision = 20
			for at := site + 1 + narrowDivision; at < len(p.steps) && p.routineOf(at) == p.routineOf(site+1) && p.routineOf(at-narrowDivision) != caller; at++ {
				p.gone[at] = true
			}
		case strings.HasSuffix(helper, "_s64") || strings.HasSuffix(helper, "_u64"):
			// The short cut for small integers goes through a float reciprocal.
			p.removeNear(site, lowerVariableDivision(p.Timing.SM, 1))
		case isOfDoubles(helper):
			p.removeNear(site, lowering{arch.SpecialFunction: 1, arch.DoubleArithmetic: 7, arch.Compare: 2, arch.IssueOnly: 3})
		default:
			p.removeNear(site, lowering{arch.SpecialFunction: 2, arch.FloatArithmetic: 4, arch.IssueOnly: 3})
		}
	}
}

func (p *patient) routineOf(step int) *flow.Routine {
	return p.graph.BlockOf(p.graph.IndexAt(p.steps[step].offset)).Routine
}

func (p *patient) useReciprocalRoot() {
	for _, site := range p.sites {
		switch {
		case p.graph.Code[p.graph.IndexAt(p.steps[site].offset)].Has("RCP64H"):
			p.removeNear(site, lowering{arch.SpecialFunction: 1, arch.DoubleArithmetic: 10, arch.Compare: 2, arch.IssueOnly: 3})
		case p.isNear(site, func(s *step) bool { return p.graph.Code[p.graph.IndexAt(s.offset)].Op == "FCHK" }):
			// Both operations were exact, each with its corrections and its branch round a slow path.
			p.removeNear(site, lowering{arch.SpecialFunction: 2, arch.FloatArithmetic: 5, arch.Compare: 1, arch.IssueOnly: 6})
		default:
			p.removeNear(site, lowering{arch.SpecialFunction: 1})
		}
	}
}

// discharge drops the removed steps. What they waited for falls to the next that stays.
func (p *patient) discharge() {
	kept, wait := p.steps[:0], uint8(0)
	for i, s := range p.steps {
		if wait |= s.wait; !p.gone[i] || i == len(p.steps)-1 {
			s.wait, wait = wait, 0
			kept = append(kept, s)
		}
	}
	p.CodeBytes, p.steps = p.CodeBytes*len(kept)/len(p.steps), kept
}
