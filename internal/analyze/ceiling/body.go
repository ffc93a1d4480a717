// Package ceiling works out how fast a loop can go, what stops it, and what a fix would buy.
//
// A Body is one iteration as a list of costed steps, made from machine code or from PTX.
// Adding up each unit's load gives the per-unit bound; from sm_70 a simulator refines it.
package ceiling

import (
	"slices"

	"github.com/warpvet/warpvet/internal/arch"
)

// Body is one pass through a loop. It keeps nothing of the module that it came from.
type Body struct {
	Timing *arch.Timing
	Work
	// CodeBytes is the size of the instructions that are fetched.
	CodeBytes int
	// Doubts counts what had to be assumed.
	Doubts Doubts

	steps []step
	// scheduled is set if the steps have all that the simulator needs.
	scheduled bool
	// simulated keeps the simulator's results by warps and warps in a block, each of one scheduler.
	simulated map[[2]int]float64
}

// Work is what one thread does in one iteration.
type Work struct {
	// FLOP counts a multiply-add as two, and a division, root or other special function as one.
	FLOP, IntegerOps float64
	// GlobalBytes is the thread's share of the sectors that its warp moves to and from memory.
	GlobalBytes, SharedBytes float64

	byPrecision [precisions]float64
}

func (w *Work) addFLOP(precision Precision, flop float64) {
	w.FLOP += flop
	w.byPrecision[precision] += flop
}

// Precision is that of most of the FLOP.
func (w *Work) Precision() Precision {
	return Precision(slices.Index(w.byPrecision[:], slices.Max(w.byPrecision[:])))
}

// Precision is a kind of arithmetic with a peak rate of its own.
type Precision uint8

// The precisions. TensorFP16 stands for every matrix product but FP64's.
const (
	FP32 Precision = iota
	FP64
	FP16
	TensorFP16
	precisions
)

func (p Precision) String() string {
	return [...]string{"FP32", "FP64", "FP16", "dense FP16 tensor"}[p]
}

func precisionOf(class arch.Class) Precision {
	switch class {
	case arch.DoubleArithmetic, arch.DoubleMatrixProduct:
		return FP64
	case arch.HalfArithmetic, arch.HalfOnTensor:
		return FP16
	case arch.MatrixProduct:
		return TensorFP16
	}
	return FP32
}

// Doubts counts the instructions whose cost is a guess.
type Doubts struct {
	// Undecoded ones are costed as integer adds.
	Undecoded int
	// SharedAddresses are taken as free of conflicts, GlobalAddresses as coalesced.
	SharedAddresses, GlobalAddresses int
	// Calls lead to code that is not counted.
	Calls int
	// Asynchronous ones are bulk copies, warp-group products and the waits for them.
	Asynchronous int
	// Textures and Generic accesses move bytes that are not counted.
	Textures, Generic int
}

// A step is one instruction and its cost.
type step struct {
	offset uint32
	class  arch.Class
	// uses[0] is the unit that does the work.
	uses [2]arch.Use
	// globalBytes is this instruction's part of Work.GlobalBytes, and leastBytes what that would be if coalesced.
	globalBytes, leastBytes float32
	// passes is the wavefronts of a memory access, and leastPasses what it would take without conflicts.
	passes, leastPasses uint8
	// words is the registers that a queued instruction returns.
	words   uint8
	latency int16
	// paired steps issue together with the next, on sm_5x and sm_6x.
	paired bool
	// taken is set on a branch that the path takes.
	taken bool
	// queued instructions wait for their unit after they issue, and report back through a counter.
	queued bool

	stall, wait               uint8
	yield                     bool
	writeBarrier, readBarrier uint8
	sources                   [sourceSlots]source
}

const sourceSlots = 3

// A source is the general registers that one operand reads.
type source struct {
	first, width uint8
	reuse        bool
}

func (b *Body) newStep(class arch.Class) step {
	s := step{passes: 1, leastPasses: 1}
	s.assign(class, b.Timing)
	return s
}

func (s *step) assign(class arch.Class, timing *arch.Timing) {
	cost := &timing.Costs[class]
	s.class, s.uses, s.latency = class, [2]arch.Use{cost.Use, cost.Also}, int16(cost.Latency)
	s.queued = cost.Unit == arch.SpecialUnit || cost.Unit == arch.LoadStoreUnit || cost.Unit == arch.BarrierUnit
}

// cycles is how long the step keeps its own unit busy.
func (s *step) cycles() float64 { return s.uses[0].Cycles * float64(s.passes) }
