package rules

import (
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow/lanes"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
)

// usualBlock stands in for a block size that is not known.
const usualBlock = 128

// trace follows values through the pass's function.
func (p *Pass) trace() *trace.Tracer {
	if p.tracer == nil {
		p.tracer = trace.New(p.Graph)
	}
	return p.tracer
}

// isTooLargeToTrace spares the time that searches of a whole kernel would take in the bulk of a tuned library, where they find little.
func (p *Pass) isTooLargeToTrace() bool {
	const largest, largestWithProducts = 4000, 1500
	size := len(p.Graph.Code)
	return size > largest || size > largestWithProducts && p.Graph.Traits.Has(isa.Matrix)
}

// readsSpecial reports whether the code reads one of some special registers.
func (p *Pass) readsSpecial(names ...isa.Name) bool {
	code := p.Graph.Code
	for i := range code {
		if op := code[i].Op; (op == isa.S2R || op == isa.S2UR) && slices.Contains(names, code[i].Sources[0].Name) {
			return true
		}
	}
	return false
}

func (p *Pass) readsThreadIndex() bool {
	return p.readsSpecial(isa.ThreadX, isa.ThreadY, isa.ThreadZ, isa.Lane)
}

// lanesInRow is how many lanes of a warp differ only in threadIdx.x. Where the block's shape is not known, all are taken to,
// unless there is a reason to doubt it.
func (p *Pass) lanesInRow() int {
	switch {
	case lanes.BlockShape(p.Graph, p.Launch).Threads() == 0 && p.mayRunYFastest():
		return 1
	case p.Launch.Block.Threads() > 0:
		return min(p.Launch.Block.X, arch.WarpSize)
	}
	return arch.WarpSize
}

// mayRunYFastest is true of a kernel that reads threadIdx.y and never threadIdx.x. Kokkos launches most blocks one thread wide,
// though its reductions read both.
func (p *Pass) mayRunYFastest() bool {
	return p.Graph.Traits.Has(isa.SecondIndex) && p.readsSpecial(isa.ThreadY) &&
		(strings.HasPrefix(p.Function.Symbol, "_ZN6Kokkos") || !p.readsSpecial(isa.ThreadX, isa.Lane))
}

// assumedOrder is a sentence for a finding that would not hold for every block shape, or empty.
func (p *Pass) assumedOrder() string {
	if lanes.BlockShape(p.Graph, p.Launch).Threads() > 0 {
		return ""
	}
	return " This assumes that threadIdx.x runs fastest, over a whole warp."
}

// dividesIndexSimply reports whether the kernel has one or two integer divisions by run-time values, as it takes to find a row and a
// column. Where there are more, some of the dimensions are likely to be short.
func (p *Pass) dividesIndexSimply() bool {
	count := len(p.indexDivisions())
	return 0 < count && count <= rowAndColumn
}

const rowAndColumn = 2

// hasManyDimensions reports whether the kernel has more such divisions than that, not counting the copies in its deepest loops.
func (p *Pass) hasManyDimensions() bool {
	count := 0
	for _, at := range p.indexDivisions() {
		if loop := p.Graph.BlockOf(at).Loop; loop == nil || !loop.Innermost {
			count++
		}
	}
	return count > rowAndColumn
}

func (p *Pass) indexDivisions() (found []int) {
	for at := range p.eachHot(isa.Conversion | isa.Uniform) {
		if in := &p.Graph.Code[at]; in.Op.Base() == isa.I2F && in.Has(mod.RP) {
			found = append(found, at)
		}
	}
	return found
}
