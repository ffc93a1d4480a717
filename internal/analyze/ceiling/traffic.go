package ceiling

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/warpvet/warpvet/internal/abi"
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/flow/lanes"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
)

// wavefrontBytes is what the L1 cache and shared memory serve at once.
const wavefrontBytes = 128

// traffic costs the memory accesses of one path, from the first warp's addresses.
type traffic struct {
	*addresses
	streams []*stream
}

// addresses follows a function's lanes once, when an access first needs them. The block's shape may be unknown.
type addresses struct {
	graph    *flow.Graph
	block    model.Block
	analysis *lanes.Analysis
	// tracer has the strides and indexes that the analysis of lanes does not. It is nil unless addresses are followed.
	tracer *trace.Tracer
	// strided are the sorted offsets of accesses whose run-time pitch a rule has found to be long.
	strided []uint32
	// atBest takes what run-time values decide at its cheapest, as a ceiling must. A price takes what is likely.
	atBest bool
}

func (a *addresses) follow(block model.Block) {
	a.block = block
	if a.tracer == nil {
		a.tracer = trace.New(a.graph)
	}
}

// access is a guess if the stride has a run-time factor.
func (a *addresses) access(index int) (access lanes.Access, known, isGuess bool) {
	if a.analysis == nil {
		a.analysis = lanes.Analyse(a.graph, a.block, 0)
	}
	access, known = a.analysis.Access(index)
	in := &a.graph.Code[index]
	if known || a.tracer == nil || !in.Is(isa.Plain) || a.lanesInRow() < arch.WarpSize/2 {
		return access, known, false
	}
	stride, known := a.tracer.StrideOf(index)
	_, isLong := slices.BinarySearch(a.strided, in.Offset)
	stride.Walks = stride.Walks || isLong
	if !known || stride.Wraps && (a.atBest || stride.PitchBytes == 0) || !stride.IsTelling(in) || a.tracer.CrowdAt(index) != trace.AllLanes {
		return access, false, false
	}
	return stride.Access(in, a.lanesInRow()), true, stride.PitchBytes != 0
}

func (a *addresses) lanesInRow() int { return min(cmp.Or(a.block.X, arch.WarpSize), arch.WarpSize) }

// ways is about how many different indexes a warp gives an array in constant or local memory.
func (a *addresses) ways(index int, doubts *Doubts) int {
	if a.tracer == nil {
		return 1
	}
	ways, areSpread := a.tracer.Ways(index)
	if ways == 1 || !areSpread || a.tracer.CrowdAt(index) == trace.FewLanes {
		return 1
	}
	ways = min(ways, a.lanesInRow())
	if !a.atBest {
		return ways
	}
	in := &a.graph.Code[index]
	switch d := a.tracer.AddressDependence(index, cmp.Or(in.Address, in.Find(isa.Constant))); {
	case d.RunTimeMask:
		doubts.Masks++
		return 1
	case d.Lanes(trace.Mixed, trace.Loaded):
		doubts.Indexes++
		// As many draws as there are entries miss a share 1/e of them.
		return int(math.Ceil(float64(ways) * (1 - 1/math.E)))
	}
	return ways
}

// costConstant charges the turns that the constant cache takes beyond the first.
func (t *traffic) costConstant(body *Body, s *step, index int) {
	// An H100 took 2.1 cycles for each address.
	const cyclesPerAddress = 2
	in := &t.graph.Code[index]
	if in.Op == isa.LDC && in.AddressOf(in.Sources[0]).Base != isa.RZ {
		s.constantCycles = float32(cyclesPerAddress * (t.ways(index, &body.Doubts) - 1))
		body.constantCycles += float64(s.constantCycles)
	}
}

// costAtomic charges the operations that lanes make on one address. The L2 cache does them one after another,
// for all SMs if the address is the same in every block.
func (t *traffic) costAtomic(body *Body, s *step, index int) {
	// An H100 took 2.7 cycles for each, and has about a slice of the cache for every two SMs.
	const cyclesEach, sharingSlice, sharingAll = 2.7, 2, 100
	in := &t.graph.Code[index]
	if t.tracer == nil || in.Address == nil || !t.tracer.HasOneAddress(index) || t.tracer.CrowdAt(index) != trace.AllLanes {
		return
	}
	sharing := sharingAll
	if d := t.tracer.AddressDependence(index, in.Address); d.Block || d.YZ[trace.Direct] != 0 {
		sharing = sharingSlice
	}
	s.atomicCycles = float32(cyclesEach * float64(sharing*t.lanesInRow()))
	body.atomicCycles += float64(s.atomicCycles)
}

// A stream is the loads, or the stores, of an iteration that go through one address register.
type stream struct {
	// base is the instruction that set the register, and pointer the kernel parameter that it came from, or 0.
	base, register int
	pointer        int64
	store          bool
	// patterns are the lanes' offsets in its first access, and in those that reread its data.
	patterns          [][arch.WarpSize]uint32
	elements, sectors map[uint32]bool
	elementBytes      int
}

func (a *addresses) release() {
	if a.analysis != nil {
		a.analysis.Release()
	}
	if a.tracer != nil {
		a.tracer.Release()
	}
}

func (t *traffic) cost(body *Body, s *step, index, laneBytes int) {
	in := &t.graph.Code[index]
	s.Passes = uint8(max(1, laneBytes*arch.WarpSize/wavefrontBytes))
	s.leastPasses = s.Passes
	if in.Is(isa.Texture) {
		body.Doubts.Textures++
	}
	switch {
	case in.Is(isa.Local):
		s.Passes = uint8(min(int(s.Passes)*t.ways(index, &body.Doubts)*localPasses(in), math.MaxUint8))
		return
	case in.Is(isa.Texture):
		return
	case in.Is(isa.Atomic) && !in.Is(isa.Shared):
		t.costAtomic(body, s, index)
	}
	access, known, isGuess := t.access(index)
	if in.Is(isa.Generic) {
		body.Doubts.Generic++
	}
	if !known && t.atBest && in.Is(isa.Load) && !in.Is(isa.MatrixRows) {
		// Where lanes share an address, a wide load takes half the wavefronts.
		s.Passes = max(s.Passes/2, 1)
	}
	switch {
	case in.Is(isa.Shared) && known:
		cost, isKept := t.analysis.Cost(index, access.Lanes)
		if !isKept {
			cost = access.Cost()
		}
		if !isKept && in.Op == isa.LDS {
			// An access that was made from a stride does not know that its lanes can pair up.
			paired, ideal := arch.WarpAccess{Offsets: &access.Offsets, Lanes: access.Lanes, Bytes: access.Bytes}.Wavefronts(true)
			cost.Least, cost.Ideal = min(cost.Least, paired), min(cost.Ideal, ideal)
		}
		s.Passes, s.leastPasses = uint8(cost.Least), uint8(cost.Ideal)
		if isGuess && t.atBest {
			s.Passes = s.leastPasses
			body.Doubts.SharedAddresses++
		}
	case in.Is(isa.Shared):
		body.Doubts.SharedAddresses++
	case !known && t.readsTable(index):
	case known:
		s.Passes = t.globalPasses(index, access, isGuess, &body.Doubts)
		s.leastPasses = min(s.leastPasses, s.Passes)
		moved, used := t.newBytes(index, &access)
		s.globalBytes, s.leastBytes = float32(moved)/arch.WarpSize, float32(used)/arch.WarpSize
		if t.atBest && in.Is(isa.Store) && !in.Is(isa.Generic|isa.Atomic) && in.Guard().Always() {
			body.storedBytes += float64(s.leastBytes)
		}
	default:
		body.Doubts.GlobalAddresses++
		body.gatherBytes += t.gatherBytes(index, laneBytes)
		s.globalBytes, s.leastBytes = float32(laneBytes), float32(laneBytes)
	}
	body.GlobalBytes += float64(s.globalBytes)
	if in.Is(isa.Shared) {
		body.SharedBytes += float64(laneBytes)
	}
}

// readsTable recognises a read-only load from a variable of the module, such as the coefficients of sin. Those stay in cache.
func (t *traffic) readsTable(index int) bool {
	const steps = 8
	g := t.graph
	if in := &g.Code[index]; t.tracer == nil || t.atBest || in.Op != isa.LDG || !in.HasAny(mod.CONSTANT, mod.CI) {
		return false
	}
	return t.tracer.Feeds(g.BaseOf(index), steps, func(at int) bool { return !g.Code[at].Is(isa.Load) }, func(at int) bool {
		in := &g.Code[at]
		// Until code is linked, such an address is a blank immediate.
		if o := in.Copied(); g.Module.Unlinked && o != nil && o.Kind == isa.Integer && in.Value(o) == 0 {
			return true
		}
		o := in.Find(isa.Constant)
		return o != nil && in.AddressOf(o).Bank == abi.AddressBank
	})
}

// globalPasses is the cycles that an access takes of the L1 cache. That looks up a few lines in each, but has shared memory's banks.
func (t *traffic) globalPasses(index int, access lanes.Access, isGuess bool, doubts *Doubts) uint8 {
	const linesPerCycle = 4
	lines := map[uint32]bool{}
	eachLane(&access, func(offset uint32) { lines[offset/wavefrontBytes] = true })
	if !t.atBest {
		return uint8(len(lines))
	}
	access.Shared = true
	banks := access.Cost()
	lookUps := (len(lines) + linesPerCycle - 1) / linesPerCycle
	if t.graph.Code[index].Is(isa.Generic) && t.mayBeShared(index) {
		lookUps = 1
	}
	if isGuess {
		doubts.Strides++
		banks.Least = banks.Ideal
	}
	// Lanes that share their data can be served together.
	return uint8(max(lookUps, min(banks.Least, len(lines))))
}

// mayBeShared reports whether a generic access could go to shared memory, where lanes that lie far apart can cost nothing.
func (t *traffic) mayBeShared(index int) bool {
	f, in := t.graph.Function, &t.graph.Code[index]
	hasShared := !f.Kernel || f.SharedBytes > 0 || f.Barriers > 0
	return hasShared && t.pointerOf(t.graph.Definition(index, isa.Register, int(in.AddressOf(in.Address).Base))) == 0
}

// gatherBytes is the rest of a sector, for an access whose lanes go where the data or a division sends them.
func (t *traffic) gatherBytes(index, laneBytes int) float64 {
	in := &t.graph.Code[index]
	if t.tracer == nil || in.Address == nil || !in.Is(isa.Plain|isa.Atomic) {
		return 0
	}
	if d := t.tracer.AddressDependence(index, in.Address); !d.Unknown && !d.Lanes(trace.Loaded, trace.Coarse) {
		return 0
	}
	return float64(max(lanes.SectorBytes-laneBytes, 0))
}

// localPasses is what each cache line of an access to local memory takes. A store is written through to the L2 cache;
// its figure was fitted to the cases of spill and local-array on an H100.
func localPasses(in *isa.Instruction) int {
	const store = 7
	if in.Is(isa.Store) {
		return store
	}
	return 1
}

func eachLane(access *lanes.Access, visit func(offset uint32)) {
	for rest := access.Lanes; rest != 0; rest &= rest - 1 {
		visit(access.Offsets[bits.TrailingZeros32(rest)])
	}
}

// newBytes is what an access adds to the bytes that its warp moves, and to those that it uses.
func (t *traffic) newBytes(index int, access *lanes.Access) (moved, used int) {
	// Looking further back would make a long unrolled loop quadratic.
	const reach = 64
	in := &t.graph.Code[index]
	address := in.AddressOf(in.Address)
	store := in.Is(isa.Store)
	base := t.graph.Definition(index, isa.Register, int(address.Base))
	// The analysis knows lanes only relative to each other; the instruction's own offset places them in a stream.
	first := access.Offsets[bits.TrailingZeros32(access.Lanes)]
	for lane := range access.Offsets {
		access.Offsets[lane] -= first
	}
	recent := t.streams[max(0, len(t.streams)-reach):]
	for _, s := range recent {
		if s.base == base && s.register == int(address.Base) && s.store == store && s.elementBytes == access.Bytes {
			return s.add(access, uint32(address.Offset))
		}
	}
	pointer := t.pointerOf(base)
	for _, s := range recent {
		// Loading one array in another order of lanes, as a wrapped neighbour does, is taken to reread the same data.
		if pointer != 0 && s.pointer == pointer && !store && !s.store && !slices.Contains(s.patterns, access.Offsets) {
			s.patterns = append(s.patterns, access.Offsets)
			return 0, 0
		}
	}
	s := &stream{base, int(address.Base), pointer, store, [][arch.WarpSize]uint32{access.Offsets}, map[uint32]bool{},
		map[uint32]bool{}, access.Bytes}
	t.streams = append(t.streams, s)
	return s.add(access, uint32(address.Offset))
}

func (s *stream) add(access *lanes.Access, start uint32) (moved, used int) {
	before := s.bytes()
	elements := len(s.elements)
	eachLane(access, func(offset uint32) {
		s.elements[start+offset], s.sectors[(start+offset)/lanes.SectorBytes] = true, true
	})
	return s.bytes() - before, (len(s.elements) - elements) * s.elementBytes
}

// bytes leaves the unused parts of the sectors at both ends to the neighbouring warps.
func (s *stream) bytes() int {
	return max(len(s.elements)*s.elementBytes, (len(s.sectors)-2)*lanes.SectorBytes)
}

// pointerOf searches the instructions that form an address, nearest first, for a 64-bit parameter.
func (t *traffic) pointerOf(base int) int64 {
	const mostVisits = 8
	g := t.graph
	queue := []int{base}
	for visit := 0; visit < min(len(queue), mostVisits) && base >= 0; visit++ {
		in := &g.Code[queue[visit]]
		if o := in.Find(isa.Constant); o != nil && in.AddressOf(o).Bank == abi.ParameterBank {
			offset := in.AddressOf(o).Offset
			if slices.ContainsFunc(g.Function.Parameters, func(p model.Parameter) bool {
				return p.Bytes >= 8 && offset == int64(g.Function.ParameterBase+p.Offset)
			}) {
				return offset
			}
		}
		for _, a := range slices.Backward(in.Accesses) {
			first, ok := in.First(&a)
			if ok && !a.Written && !in.Is(isa.Load) && (a.File == isa.Register || a.File == isa.UniformRegister) {
				if at := g.Definition(queue[visit], a.File, first); at >= 0 {
					queue = append(queue, at)
				}
			}
		}
	}
	return 0
}
