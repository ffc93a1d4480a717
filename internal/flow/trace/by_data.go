package trace

import (
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
)

// GoesByMemory reports whether a load has a part in an address, or in a search that leads to it.
func (t *Tracer) GoesByMemory(at int) bool {
	w := t.newWalk(func(d *Dependence) bool { return d.Memory })
	w.withControl = true
	w.mostVisits *= 2
	t.eachPartOfAddress(at, t.g.Code[at].Address, func(u flow.Use) { w.use(u, everyBit) })
	return w.Memory
}

// GoesByCounters reports whether an address is made of loop counters alone, and no data decides how they advance.
func (t *Tracer) GoesByCounters(at int) bool {
	isByData := func(d *Dependence) bool { return d.Unknown || d.Memory }
	w := t.newWalk(isByData)
	w.withControl = true
	t.eachPartOfAddress(at, t.g.Code[at].Address, func(u flow.Use) { w.use(u, everyBit) })
	// The thread's index or an argument may bound a loop, but not be a term of the address.
	d := t.AddressDependence(at, t.g.Code[at].Address)
	return !isByData(&w.Dependence) && !d.Lanes() && !d.Argument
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
