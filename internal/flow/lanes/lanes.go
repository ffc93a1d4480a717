// Package lanes works out the address that each lane of a warp gives a load or store,
// where that follows from the thread index, and from it the sectors and bank conflicts.
//
//	analysis := lanes.Analyse(graph, block, 0)
//	defer analysis.Release()
//	if access, known := analysis.Access(index); known { ... }
package lanes

import (
	"slices"
	"sync"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/sass"
)

// Analysis is what is known of one warp's accesses in one kernel.
type Analysis struct {
	shapes
	graph     *flow.Graph
	structure *flow.Structure
	// sides is the block's shape, which the code reads at blockShapeAt in constant bank 0.
	sides        [3]uint32
	blockShapeAt int64
	threadIndex  [3]value
	// hasCarryFlag is true of sm_5x and sm_6x.
	hasCarryFlag bool

	blocks []blockState
	// store holds sets of registers, of which the first are used. Each has wordCount words, the general ones first.
	store                         []*registers
	used, wordCount, generalCount int
	spare                         *registers
	calleeWrites                  map[*flow.Routine]*flow.Registers
	// sites are the accesses whose address is known, in the order of the code.
	sites []site
}

type site struct {
	index   int
	address value
	lanes   uint32
}

var pool = sync.Pool{New: func() any { return &Analysis{calleeWrites: map[*flow.Routine]*flow.Registers{}} }}

// BlockShape is the shape to analyse a launch with, or the zero shape if it is not known.
// A launch bound is taken as one-dimensional only if the kernel reads no other thread index.
func BlockShape(g *flow.Graph, launch model.Launch) model.Block {
	if launch.Source == model.BlockLaunchBound && slices.ContainsFunc(g.Code, func(in sass.Instruction) bool {
		return in.Is(sass.Move) && len(in.Operands) == 2 && (in.Operands[1].Text == "SR_TID.Y" || in.Operands[1].Text == "SR_TID.Z")
	}) {
		return model.Block{}
	}
	return launch.Block
}

// Analyse follows one warp of a block through a kernel. Nothing is known if the shape
// is not, nor in a called function, whose arguments and active lanes are not followed.
func Analyse(g *flow.Graph, block model.Block, warp int) *Analysis {
	a := pool.Get().(*Analysis)
	a.graph, a.sites = g, a.sites[:0]
	first := warp * arch.WarpSize
	if first >= block.Threads() || !g.Function.Kernel || len(g.Code) == 0 || !g.Traits.Has(sass.Global|sass.Shared) {
		return a
	}
	if a.structure = g.Structure(); a.structure.Incomplete {
		return a
	}
	a.used, a.generalCount = 0, min(g.Function.Registers, sass.RZ)
	a.wordCount = a.generalCount + uniformRegistersOf(g.Code)
	a.reset()
	a.sides = [3]uint32{uint32(block.X), uint32(block.Y), uint32(block.Z)}
	sm := g.Module.Target.SM
	switch a.hasCarryFlag = sm < 70; {
	case a.hasCarryFlag:
		a.blockShapeAt = 0x8
	case sm < 100:
		a.blockShapeAt = 0
	default:
		a.blockShapeAt = 0x360
	}
	for i, below := range [3]int{1, block.X, block.X * block.Y} {
		a.threadIndex[i] = a.each(exactly, func(lane int) uint32 { return uint32((first+lane)/below) % a.sides[i] })
	}
	if !a.solve(crowd{lanes: allLanes >> max(0, first+arch.WarpSize-block.Threads())}) {
		a.sites = a.sites[:0]
	}
	slices.SortFunc(a.sites, func(a, b site) int { return a.index - b.index })
	return a
}

// Release gives the analysis's memory back. It may not be used afterwards.
func (a *Analysis) Release() {
	a.graph, a.structure = nil, nil
	pool.Put(a)
}

// Known lists the instructions for which Access has an answer.
func (a *Analysis) Known() []int {
	indexes := make([]int, len(a.sites))
	for i, s := range a.sites {
		indexes[i] = s.index
	}
	return indexes
}

// Access describes a global or shared load or store, by its index in the code. It is
// false if the address is not known, or if the data decides which lanes take part.
func (a *Analysis) Access(index int) (Access, bool) {
	at, found := slices.BinarySearchFunc(a.sites, index, func(s site, index int) int { return s.index - index })
	if !found {
		return Access{}, false
	}
	s, in := a.sites[at], &a.graph.Code[index]
	access := Access{Shared: in.Is(sass.Shared), Bytes: in.AccessBytes(), Lanes: s.lanes, align: s.address.align, pairsUp: in.Op == "LDS"}
	if in.Op == "LDSM" || in.Op == "STSM" {
		// Eight lanes each name a 16-byte row, for every matrix of 4 bytes a lane.
		access.Lanes, access.Bytes = access.Lanes&(1<<(2*access.Bytes)-1), 16
	}
	for lane := range access.Offsets {
		access.Offsets[lane] = a.at(s.address, lane)
	}
	return access, access.Lanes != 0
}

// record notes the address of an access that the active lanes make.
func (s *step) record(index int, active crowd) {
	switch s.in.Op {
	case "LDG", "STG", "LDS", "STS", "LDSM", "STSM":
	default:
		return
	}
	o := s.in.Find(sass.Memory)
	if active = active.and(s.guard.yes); o == nil || active.sparse || active.lanes == 0 {
		return
	}
	parts := s.in.Address(o)
	address := s.register(sass.Register, int(parts.Base))
	switch o.Suffix {
	case ".X4":
		address = s.scale(address, 4)
	case ".X8":
		address = s.scale(address, 8)
	case ".X16":
		address = s.scale(address, 16)
	}
	address = s.add(s.add(address, s.register(sass.UniformRegister, int(parts.Uniform))), constant(uint32(parts.Offset)))
	if address.known() {
		s.sites = append(s.sites, site{index, address, active.lanes})
	}
}
