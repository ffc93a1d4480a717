package rules

import (
	"slices"

	"github.com/warpvet/warpvet/internal/abi"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
)

const lineBytes = 128

// isCostlyStride reports whether an access is likely to be as bad in a launch as it looks in the code.
func (p *Pass) isCostlyStride(w *wastefulAccess) bool {
	inLoop := p.Graph.EnclosingLoop(w.index) != nil
	switch {
	case w.isMild() || p.onlySetsUp():
		return false
	case w.even && max(w.stride, -w.stride) < lineBytes && !inLoop:
		// Such lanes are mostly reading the fields of a structure.
		return false
	case p.assumedOrder() != "" && (p.trace().ChecksOnlyYZ(w.index) || p.allowsForOneColumn() || p.hasRowsInBlock()):
		return false
	case p.isGeneralOrTuned(w):
		return false
	case w.traced.PitchBytes == 0:
		// In a library's kernel, a fixed stride is the size of the container's elements or of the library's own tiles.
		return !w.traced.Wraps && !p.isLibraryKernel() && !p.followsPointers()
	case w.traced.Bytes == w.traced.PitchBytes:
		// A pitch and an element apart is a matrix's diagonal, which no order of the threads brings together.
		return false
	}
	return !p.mayHaveShortRows(w) && !p.isInOrderButForStep(w) && (!p.loadsTransposed(w) || !p.storesInOrder())
}

func (w *wastefulAccess) isMild() bool {
	const seriousRatio, seriousSectors = 4, 16
	return w.cost.Least < max(seriousRatio*w.cost.Ideal, seriousSectors)
}

// mayHaveShortRows looks for signs that a run-time pitch is a few elements, which costs nothing.
func (p *Pass) mayHaveShortRows(w *wastefulAccess) bool {
	switch {
	case w.traced.Grows:
		return false
	case !p.dividesIndexSimply() && (w.traced.Wraps || len(p.indexDivisions()) > 0):
		return true
	case p.Graph.EnclosingLoop(w.index) == nil:
		return false
	}
	// Rows of 64-bit integers are coordinates. Beside tables of indexes, they are the few components of a mesh's or a graph's nodes.
	return w.Bytes == 8 && !p.hasFloatWork() || p.followsPointers()
}

// followsPointers reports whether what the kernel loads has a part in a global address.
func (p *Pass) followsPointers() bool {
	const mostOfBlock = 4
	g := p.Graph
	for block := range p.hotBlocks(isa.Global) {
		traced := 0
		for at := block.Start; at < block.End && traced < mostOfBlock; at++ {
			if in := &g.Code[at]; in.Is(isa.Global) && in.Address != nil {
				traced++
				if p.trace().GoesByMemory(at) {
					return true
				}
			}
		}
	}
	return false
}

// isGeneralOrTuned recognises code whose author has thought about its layout. It takes large descriptions of arrays, with
// strides that are mostly 1; or it has shuffles, or loads its other data as vectors.
func (p *Pass) isGeneralOrTuned(w *wastefulAccess) bool {
	const plainParameter, vector = 64, 16
	return slices.ContainsFunc(p.Function.Parameters, func(parameter model.Parameter) bool { return parameter.Bytes > plainParameter }) ||
		slices.ContainsFunc(p.hot(isa.Collective|isa.Global), func(at int) bool {
			in := &p.Graph.Code[at]
			return in.Op == isa.SHFL && !in.Guard().Never() || in.Op == isa.LDG && in.AccessBytes >= vector && 4*w.Bytes <= vector
		})
}

// storesInOrder reports whether the lanes of the kernel's last stores take neighbouring elements.
func (p *Pass) storesInOrder() bool {
	const mostTraced = 4
	stores := slices.DeleteFunc(p.hot(isa.Store), func(at int) bool { return p.Graph.Code[at].Op != isa.STG })
	return len(stores) > 0 && !slices.ContainsFunc(stores[max(0, len(stores)-mostTraced):], func(at int) bool { return !p.isCoalesced(at) })
}

// isInOrderButForStep recognises an image or a tensor whose threads are in the right order, where the pitch is a count of
// channels, or the step of a convolution or a pooling.
func (p *Pass) isInOrderButForStep(w *wastefulAccess) bool {
	if w.traced.PitchBytes == 0 || w.traced.Grows || w.traced.WalksByThread || p.Graph.EnclosingLoop(w.index) == nil {
		return false
	}
	if w.traced.Wraps {
		return p.storesInOrder()
	}
	// A group's thread_rank() is made of all three indexes, whatever the block's shape.
	return p.readsSpecial(isa.ThreadY) && !p.readsSpecial(isa.ThreadZ) &&
		p.trace().AddressDependence(w.index, p.Graph.Code[w.index].Address).YZ[trace.Direct] != 0
}

// loadsTransposed recognises a transposition, given that its stores are in order. The block's other warps use the rest of each sector.
func (p *Pass) loadsTransposed(w *wastefulAccess) bool {
	return p.Graph.EnclosingLoop(w.index) == nil && p.readsSpecial(isa.ThreadY)
}

// allowsForOneColumn reports whether a kernel of several dimensions asks if blockDim.x is more than 1. Its launches may then
// run threadIdx.y fastest.
func (p *Pass) allowsForOneColumn() bool {
	g := p.Graph
	width, _ := abi.For(p.Module.Target.SM).Slot(abi.BlockX)
	isWidth := func(at int, o *isa.Operand) bool {
		if from, in := p.trace().Producer(at, o); in != nil && in.Copied() != nil {
			at, o = from, in.Copied()
		}
		return o.Kind == isa.Constant && g.Code[at].AddressOf(o) == isa.Address{Base: isa.RZ, Uniform: isa.RZ, Offset: int64(width.Offset)}
	}
	return g.Traits.Has(isa.SecondIndex) && slices.ContainsFunc(p.hot(isa.IntegerMath|isa.Uniform), func(at int) bool {
		in := &g.Code[at]
		if in.Op.Base() != isa.ISETP {
			return false
		}
		for side, o := range in.Sources[:2] {
			if limit, known := p.trace().Constant(at, in.Sources[1-side]); known && (limit == 1 || limit == 2) && isWidth(at, o) {
				return true
			}
		}
		return false
	})
}

// hasRowsInBlock reports whether threadIdx.y numbers the items of a grid that has one dimension. threadIdx.x then goes over
// a part of one item, which may be small.
func (p *Pass) hasRowsInBlock() bool {
	return p.readsSpecial(isa.ThreadY) && !p.readsSpecial(isa.BlockY, isa.BlockZ)
}

// onlySetsUp reports whether the kernel has no loop and loads nothing, like one that fills in a list of pointers.
func (p *Pass) onlySetsUp() bool {
	return !p.Graph.Traits.Has(isa.Load) && len(p.Graph.Structure().Loops) == 0
}
