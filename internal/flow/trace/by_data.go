package trace

import (
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
)

// GoesByMemory reports whether a load has a part in an address, or in a search that leads to it.
func (t *Tracer) GoesByMemory(at int) bool {
	w := t.newWalk(func(d *Dependence) bool { return d.Memory })
	w.withControl = true
	w.mostVisits *= 2
	w.address(at, t.g.Code[at].Address)
	return w.Memory
}

// GoesByCounters reports whether an address is made of loop counters alone, and no data decides how they advance.
func (t *Tracer) GoesByCounters(at int) bool {
	isByData := func(d *Dependence) bool { return d.Unknown || d.Memory }
	w := t.newWalk(isByData)
	w.withControl = true
	w.address(at, t.g.Code[at].Address)
	if isByData(&w.Dependence) {
		return false
	}
	// The thread's index or an argument may bound a loop, but not be a term of the address.
	d := t.AddressDependence(at, t.g.Code[at].Address)
	return !d.Lanes() && !d.Argument
}

// RunsByData reports whether, within its loops, what the lanes load or something unknown decides if an instruction's block runs.
func (t *Tracer) RunsByData(at int) bool {
	for b := t.BlockNumber(at); b >= 0 && t.s.Blocks[b].Loop != nil; b = t.s.Blocks[b].Dominator {
		for _, c := range t.Conditions(b) {
			if t.g.BlockOf(c.At).Loop != nil && slices.ContainsFunc(t.TestsOf(c.At), func(test Test) bool {
				d := t.DependenceOf(test.Use)
				return d.Unknown || d.Lanes(Loaded)
			}) {
				return true
			}
		}
	}
	return false
}

// IsOptional reports whether a flag among the arguments can take an instruction out of its loop.
func (t *Tracer) IsOptional(at int) bool {
	loop := t.g.BlockOf(at).Loop
	for b := t.BlockNumber(at); loop != nil && b >= 0 && b != loop.Header; b = t.s.Blocks[b].Dominator {
		for _, c := range t.Conditions(b) {
			if slices.ContainsFunc(t.TestsOf(c.At), func(test Test) bool { return t.isFlag(test.Use, loop) }) {
				return true
			}
		}
	}
	return false
}

func (t *Tracer) isFlag(u flow.Use, loop *flow.Loop) bool {
	d := t.DependenceOf(u)
	if d != (Dependence{Values: 1, RunTime: true, Argument: true}) || !t.IsInvariant(u, loop) {
		return false
	}
	return !slices.ContainsFunc(t.Writers(u), func(at int) bool {
		return at == Outside || t.g.Code[at].Op.Base() == isa.ISETP && !t.g.Code[at].HasAny(mod.EQ, mod.NE)
	})
}
