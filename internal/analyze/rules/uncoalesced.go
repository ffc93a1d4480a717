package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/flow/lanes"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
)

var uncoalesced = &Rule{
	Name:         "uncoalesced",
	Summary:      "A global access whose lanes touch many more sectors than their bytes need",
	Unit:         "32-byte sectors per request",
	Revision:     4,
	OfThroughput: true,
	Code:         checkCoalescing,
}

func checkCoalescing(p *Pass) {
	const leastExcess = 4
	all := p.wastefulAccesses(false)
	found := slices.DeleteFunc(slices.Clone(all), func(w *wastefulAccess) bool {
		return w.cost.Least-w.cost.Ideal < leastExcess || p.isField(w, all)
	})
	severe := slices.DeleteFunc(slices.Clone(found), (*wastefulAccess).isMild)
	for line, share := range p.accessesByLine(found, 1) {
		worst := line[0]
		indexes, _ := totalWaste(line)
		p.Report(model.Finding{
			Severity:  severityIf(share >= 2*seriousShare && p.isCostlyStride(worst) && p.isMainWaste(severe)),
			Magnitude: float64(worst.cost.Least), Impact: share, Stride: worst.strideOf(),
			Message: fmt.Sprintf("%s, so a request touches %s%d sectors where %d would do.%s",
				p.describe(worst), worst.bound(), worst.cost.Least, worst.cost.Ideal, p.assumedOrder()),
			Fix: p.coalescingFix(worst),
		}, indexes...)
	}
}

func (p *Pass) coalescingFix(w *wastefulAccess) string {
	inLoop := p.Graph.EnclosingLoop(w.index) != nil
	switch {
	case w.traced.Grows:
		return growingStrideFix
	case p.isInOrderButForStep(w):
		return "A pitch of a few elements costs little. For a longer one, keep each channel in a plane of its own, or stage a tile."
	case w.traced.Wraps && !p.hasCoalescedAccess(w.index):
		return "Let the remainder of the index pick the column, and the quotient the row."
	case !w.even:
		return "Let neighbouring lanes take neighbouring elements."
	case max(w.stride, -w.stride) < lineBytes, w.traced.PitchBytes == 0 && !inLoop && !p.readsSpecial(isa.ThreadY, isa.BlockY):
		return "Keep a structure of arrays, or let neighbouring lanes take neighbouring elements."
	case inLoop && !p.Graph.Traits.Has(isa.SecondIndex) && !w.traced.Wraps:
		return "Give a warp each row, with its lanes on neighbouring elements, or store the data transposed."
	case p.hasCoalescedAccess(w.index):
		return "Transpose through a tile in shared memory, so that every access runs along a row."
	}
	return "Swap the roles of the indexes, so that threadIdx.x picks the column."
}

// hasCoalescedAccess reports whether one that runs as often as another is coalesced, and so would suffer from swapped indexes.
func (p *Pass) hasCoalescedAccess(at int) bool {
	const mostTraced = 8
	g := p.Graph
	others := slices.DeleteFunc(p.hot(isa.Global), func(other int) bool {
		return !g.Code[other].Is(isa.Plain) || g.BlockOf(other).Loop != g.BlockOf(at).Loop
	})
	// The first are mostly loads, and the last stores.
	if len(others) > mostTraced {
		others = slices.Delete(others, mostTraced/2, len(others)-mostTraced/2)
	}
	return slices.ContainsFunc(others, p.isCoalesced)
}

func (p *Pass) isCoalesced(at int) bool {
	stride, known := p.trace().StrideOf(at)
	return known && stride.PitchBytes == 0 && stride.Bytes == p.Graph.Code[at].AccessBytes
}

// isField reports whether an access and others like it in its loop can fill the small
// elements that the lanes step over. No sector is wasted then, and the cache serves the repeats.
func (p *Pass) isField(w *wastefulAccess, all []*wastefulAccess) bool {
	const largest = 4 * lanes.SectorBytes
	element := max(w.stride, -w.stride)
	if !w.even || element >= largest || element == 0 {
		return false
	}
	g := p.Graph
	var covered [largest]bool
	count := 0
	for _, other := range all {
		in := &g.Code[other.index]
		if other.stride == w.stride && g.BlockOf(other.index).Loop == g.BlockOf(w.index).Loop && in.Op == g.Code[w.index].Op {
			offset := int(in.AddressOf(in.Address).Offset)
			if other.traced.Bytes != 0 {
				offset = other.traced.Offset
			}
			first := (offset%element + element) % element
			for at := first; at < min(first+other.Bytes, element); at++ {
				if !covered[at] {
					covered[at] = true
					count++
				}
			}
			if 2*count > element {
				return true
			}
		}
	}
	return false
}
