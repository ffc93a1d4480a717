package trace

import (
	"math/bits"

	"github.com/warpvet/warpvet/internal/abi"
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
)

// A Way is what becomes of the thread's index on the way to a value.
type Way uint8

// The ways.
const (
	// Direct is through sums, shifts and products.
	Direct Way = iota
	// Masked keeps some of the bits, by a constant.
	Masked
	// Mixed is through a mask that is no constant, or a product that overflows.
	Mixed
	// Coarse is through a division or floating-point arithmetic, after which neighbours may agree.
	Coarse
	// Loaded is as the address of a load.
	Loaded
	ways
)

// LaneBits are the bits of threadIdx.x that differ within a warp, if it runs fastest.
const LaneBits = arch.WarpSize - 1

// Dependence is what a value is made from.
type Dependence struct {
	// X has the bits of threadIdx.x that reach the value in each way, and YZ those of the other two indexes.
	// A bit that reaches it only by a carry does not count.
	X, YZ [ways]uint32
	// Values bounds how many different ones the lanes of a warp can have.
	Values int
	// RunTime is set if a parameter, the block's index or memory has a part in it, and Unknown if anything else has.
	RunTime, Unknown bool
	// Block is set if blockIdx has a part in it.
	Block bool
	// Memory is set if a load has a part in it, whether or not the lanes share that.
	Memory bool
	// Argument is set if a kernel's parameter has a part in it.
	Argument bool
	// RunTimeMask is set if a mask that is no constant has a part in it, which may leave fewer values.
	RunTimeMask bool
}

// Lanes reports whether the value can differ within a warp in one of the ways, or with none given, in any.
func (d *Dependence) Lanes(in ...Way) bool {
	for way, reached := range d.X {
		for _, wanted := range in {
			if Way(way) == wanted && reached&LaneBits != 0 {
				return true
			}
		}
		if len(in) == 0 && reached&LaneBits != 0 {
			return true
		}
	}
	return false
}

// A demand is the bits of a register that matter to the value.
type demand struct {
	bits uint32
	way  Way
	// narrowest is the fewest bits that mattered at any step so far.
	narrowest int
}

type dependenceWalk struct {
	*Tracer
	Dependence
	// withControl also follows the conditions that choose between values.
	withControl bool
	// isEnough says when to stop. It may be nil.
	isEnough func(*Dependence) bool
	// mostVisits is how many definitions it may pass before the answer is "unknown".
	mostVisits int
}

// isPastKnowing reports whether the data, or something unknown, may make the lanes differ.
func isPastKnowing(d *Dependence) bool { return d.Unknown || d.X[Loaded]&LaneBits != 0 }

func mayDiffer(d *Dependence) bool { return d.Unknown || d.Lanes() }

var everyBit = demand{bits: ^uint32(0), narrowest: 32}

func (t *Tracer) newWalk(isEnough func(*Dependence) bool) *dependenceWalk {
	t.followed.reset(len(t.g.Code))
	return &dependenceWalk{Tracer: t, isEnough: isEnough, mostVisits: 80, Dependence: Dependence{Values: 1}}
}

// DependenceOf follows a register or a predicate back through the data that it is computed from.
// It stops at the first thing that is unknown.
func (t *Tracer) DependenceOf(u flow.Use) Dependence {
	w := t.newWalk(func(d *Dependence) bool { return d.Unknown })
	w.use(u, everyBit)
	return w.Dependence
}

// AddressDependence is DependenceOf for the parts of a memory or constant operand.
func (t *Tracer) AddressDependence(at int, o *isa.Operand) Dependence {
	w := t.newWalk(nil)
	w.address(at, o)
	return w.Dependence
}

// HasOneAddress reports whether all lanes are sure to give an access the same address, if threadIdx.x runs fastest.
func (t *Tracer) HasOneAddress(at int) bool {
	// The data alone rules most accesses out, and is quicker to follow.
	for _, withControl := range []bool{false, true} {
		w := t.newWalk(mayDiffer)
		w.withControl = withControl
		if !withControl {
			w.mostVisits /= 2
		}
		w.address(at, t.g.Code[at].Address)
		if mayDiffer(&w.Dependence) {
			return false
		}
	}
	return true
}

func (w *dependenceWalk) address(at int, o *isa.Operand) {
	w.eachPartOfAddress(at, o, func(u flow.Use) { w.use(u, everyBit) })
}

func (w *dependenceWalk) use(u flow.Use, d demand) {
	isTooLong := len(w.followed.entries) > w.mostVisits
	w.Unknown = w.Unknown || isTooLong
	if d.bits == 0 || isTooLong || w.isEnough != nil && w.isEnough(&w.Dependence) {
		return
	}
	d.narrowest = min(d.narrowest, bits.OnesCount32(d.bits))
	writers := w.Writers(u)
	for _, at := range writers {
		if at == Outside {
			w.Unknown = true
			continue
		}
		if w.withControl {
			w.followControl(at, u.At, len(writers) > 1)
		}
		if seen := w.followed.entry(at, u.Register*int(ways)+int(d.way)); d.bits&^*seen != 0 {
			*seen |= d.bits
			w.budget--
			w.instruction(at, u, d)
		}
	}
}

// followControl follows what decides whether a use gets a writer's value, and from which iteration.
func (w *dependenceWalk) followControl(writer, user int, hasRivals bool) {
	follow := func(c Condition) {
		for _, test := range w.TestsOf(c.At) {
			if seen := w.followed.entry(c.At, -1-test.Register); *seen == 0 {
				*seen = 1
				w.use(test.Use, everyBit)
			}
		}
	}
	block := w.g.BlockOf(writer)
	for loop := block.Loop; loop != nil && !loop.Contains(w.g.BlockOf(user)); loop = loop.Parent {
		for _, b := range loop.Blocks {
			if member := &w.s.Blocks[b]; member.Hot() && len(member.Successors) > 1 {
				follow(Condition{At: member.End - 1})
			}
		}
	}
	if !hasRivals {
		return
	}
	follow(Condition{At: writer})
	for b := w.BlockNumber(writer); b >= 0 && !w.s.Dominates(b, w.BlockNumber(user)); b = w.s.Blocks[b].Dominator {
		for _, c := range w.Conditions(b) {
			follow(c)
		}
	}
}

func (w *dependenceWalk) operand(at int, o *isa.Operand, d demand) {
	switch {
	case o.Kind == isa.Constant:
		address := w.g.Code[at].AddressOf(o)
		w.RunTime = true
		w.Argument = w.Argument || address.Bank == abi.ParameterBank && address.Offset >= int64(w.g.Function.ParameterBase)
		d.bits = ^uint32(0)
		d.way = Loaded
		w.eachPartOfAddress(at, o, func(u flow.Use) { w.use(u, d) })
	case o.IsData() && !w.g.Code[at].IsZero(o):
		w.use(w.g.UseOf(at, o), d)
	}
}

func (w *dependenceWalk) instruction(at int, u flow.Use, d demand) {
	in := &w.g.Code[at]
	op := in.Op.Base()
	isTest := u.File == isa.Predicate || u.File == isa.UniformPredicate
	switch {
	case op == isa.S2R || op == isa.CS2R:
		w.special(in.Sources[0].Name, d)
	case in.Is(isa.Load) && in.Is(isa.Plain|isa.Generic):
		w.RunTime, w.Memory = true, true
		d.narrowest = min(d.narrowest, 8*in.AccessBytes)
		w.eachPartOfAddress(at, in.Address, func(u flow.Use) { w.use(u, demand{^uint32(0), Loaded, d.narrowest}) })
		// A generic address may be one of local memory, where each thread finds its own value.
		w.Unknown = w.Unknown || in.Is(isa.Generic)
	case op == isa.R2UR || !in.Is(isa.IntegerMath|isa.Move|isa.Uniform|isa.ConstantLoad|floatingPoint) || in.Is(isa.Matrix) ||
		in.PredicateFile != nil || op == isa.B2R:
		w.Unknown = true
	case isTest:
		w.test(at, d)
	default:
		w.value(at, u.Register != int(in.Results.First), d)
	}
}

const floatingPoint = isa.FP16 | isa.FP32 | isa.FP64 | isa.Transcendental | isa.Conversion

func (w *dependenceWalk) special(name isa.Name, d demand) {
	const indexBits = 1<<10 - 1
	reached := d.bits & indexBits
	switch {
	case name == isa.Lane:
		reached &= LaneBits
		fallthrough
	case name == isa.ThreadX:
		w.X[d.way] |= reached
		w.Values = max(w.Values, 1<<min(d.narrowest, bits.OnesCount32(reached&LaneBits)))
	case name == isa.ThreadY || name == isa.ThreadZ:
		w.YZ[d.way] |= reached
	case name.IsSameInBlock():
		w.RunTime = true
		w.Block = w.Block || name <= isa.BlockZ
	case name != isa.Zero:
		w.Unknown = true
	}
}

// test follows a predicate, to which every bit of what is compared matters.
func (w *dependenceWalk) test(at int, d demand) {
	in := &w.g.Code[at]
	d.bits = ^uint32(0)
	if in.Op.Base() == isa.LOP3 {
		w.logic(at, d)
	} else {
		if in.Is(floatingPoint) {
			d.way = Coarse
		}
		for _, o := range in.Sources {
			w.operand(at, o, d)
		}
	}
	w.predicates(at, d)
}

func (w *dependenceWalk) predicates(at int, d demand) {
	d.bits = ^uint32(0)
	w.eachRead(at, func(u flow.Use) {
		if u.File == isa.Predicate || u.File == isa.UniformPredicate {
			w.use(u, d)
		}
	})
}

// value follows the bits that an instruction's result takes from each source.
func (w *dependenceWalk) value(at int, isUpperWord bool, d demand) {
	in := &w.g.Code[at]
	sources := in.Sources
	if w.withControl {
		w.predicates(at, d)
	}
	if _, isImmediate := immediateOf(in); isImmediate {
		return
	}
	shift, isShift := w.shiftOf(at)
	switch op := in.Op.Base(); {
	case op == isa.IMAD && len(sources) == 3 && in.Copied() == nil:
		w.product(at, isUpperWord || in.Has(mod.HI), d)
		return
	case op == isa.LOP3 || op == isa.LOP:
		w.logic(at, d)
		return
	case isShift && !isUpperWord:
		moved := d
		moved.bits = d.bits << max(-shift.left, 0) >> max(shift.left, 0)
		w.operand(at, shift.value, moved)
		if shift.addend != nil {
			w.operand(at, shift.addend, d)
		}
		return
	case in.Is(isa.Addition|isa.ConstantLoad) || in.Copied() != nil || op == isa.SEL || op == isa.IABS ||
		op == isa.IMNMX || op == isa.VIMNMX || op == isa.VIADDMNMX:
		// Each bit comes from the same bit of the sources.
	case op == isa.PRMT && sources[1].Kind == isa.Integer && in.HasExactly():
		w.bytes(at, d)
		return
	case op == isa.PRMT || op == isa.SGXT:
		d.bits = ^uint32(0)
	default:
		d.bits = ^uint32(0)
		d.way = Coarse
	}
	for _, o := range sources {
		w.operand(at, o, d)
	}
}

// bytes follows those that a PRMT picks. A 16-bit value shares its register with whatever was there before.
func (w *dependenceWalk) bytes(at int, d demand) {
	in := &w.g.Code[at]
	selector := uint32(in.Value(in.Sources[1]))
	var wanted uint64
	for i := range 4 {
		choice := selector >> (4 * i)
		bits := uint64(d.bits >> (8 * i) & 0xff)
		if choice&8 != 0 && bits != 0 {
			bits = 0x80
		}
		wanted |= bits << (choice & 7 * 8)
	}
	for i, o := range []*isa.Operand{in.Sources[0], in.Sources[2]} {
		d.bits = uint32(wanted >> (32 * i))
		w.operand(at, o, d)
	}
}

func (w *dependenceWalk) product(at int, isUpperWord bool, d demand) {
	const largestScale = 1 << 24
	sources := w.g.Code[at].Sources
	w.operand(at, sources[2], d)
	value, factor, isConstant := w.factorsOf(at)
	magnitude := uint32(max(factor, -factor))
	switch {
	case isUpperWord && isConstant:
		// It divides by about 2^32 over the factor.
		d.bits <<= max(0, 32-bits.Len32(uint32(factor)))
		d.way = Coarse
	case isUpperWord:
		d.bits = ^uint32(0)
		d.way = Coarse
	case isConstant && magnitude > largestScale && bits.OnesCount32(magnitude) > 1:
		d.bits = ^uint32(0) >> bits.LeadingZeros32(d.bits)
		if d.way < Mixed {
			d.way = Mixed
		}
	case isConstant:
		wanted := d.bits
		d.bits = 0
		for ; magnitude != 0; magnitude &= magnitude - 1 {
			d.bits |= wanted >> bits.TrailingZeros32(magnitude)
		}
	default:
		// A run-time factor can move any lower bit up.
		d.bits = ^uint32(0) >> bits.LeadingZeros32(d.bits)
	}
	w.operand(at, value, d)
	if !isConstant {
		w.operand(at, sources[1], d)
	}
}

// factorsOf tells the constant factor of an IMAD from the other. If neither is constant, value is the first.
func (t *Tracer) factorsOf(at int) (value *isa.Operand, factor int64, isConstant bool) {
	sources := t.g.Code[at].Sources
	factor, isConstant = t.Constant(at, sources[1])
	if isConstant {
		return sources[0], factor, true
	}
	factor, isConstant = t.Constant(at, sources[0])
	if isConstant {
		return sources[1], factor, true
	}
	return sources[0], 0, false
}

// bitsThatMatter gives, for each input of a logic operation, the bits in which it can change the result. rises is false
// if setting such a bit can clear the result's.
func (t *Tracer) bitsThatMatter(at int) (matter [3]uint32, rises bool) {
	in := &t.g.Code[at]
	table, inputs := in.TruthTable()
	var low, high [3]uint32
	for i, o := range inputs {
		high[i] = ^uint32(0)
		if o.Kind == isa.Integer || in.IsZero(o) {
			word, _ := t.Constant(at, o)
			low[i] = uint32(word)
			high[i] = uint32(word)
		}
	}
	rises = true
	for choice := range 1 << len(inputs) {
		words := low
		for i := range inputs {
			if choice>>i&1 != 0 {
				words[i] = high[i]
			}
		}
		with := isa.LookUp(table, words[0], words[1], words[2])
		for i := range inputs {
			cleared := words
			cleared[i] = low[i]
			without := isa.LookUp(table, cleared[0], cleared[1], cleared[2])
			matter[i] |= with ^ without
			rises = rises && without&^with == 0
		}
	}
	return matter, rises
}

// logic follows each source only in the bits where it can change the result.
func (w *dependenceWalk) logic(at int, d demand) {
	table, inputs := w.g.Code[at].TruthTable()
	matter, _ := w.bitsThatMatter(at)
	for i, o := range inputs {
		next := d
		next.bits &= matter[i]
		isRunTimeMask := table == isa.AndTable && matter[0]&matter[1] != 0
		w.RunTimeMask = w.RunTimeMask || isRunTimeMask
		switch {
		case d.way >= Mixed:
		case isRunTimeMask:
			next.way = Mixed
		case matter[i] != ^uint32(0):
			next.way = Masked
		}
		w.operand(at, o, next)
	}
}

// A shift is value << left, plus any addend. It is to the right if left is negative.
type shift struct {
	value, addend *isa.Operand
	left          int
}

// shiftOf takes a shift by a constant apart.
func (t *Tracer) shiftOf(at int) (shift, bool) {
	in := &t.g.Code[at]
	if value, left := in.WideningShift(); value != nil {
		return shift{value, nil, left}, true
	}
	value, count, addend, isRight := in.Shift()
	if value == nil {
		return shift{}, false
	}
	left, known := t.Constant(at, count)
	switch {
	case isRight && addend != nil:
		left -= 32
	case isRight:
		left = -left
	}
	return shift{value, addend, int(left)}, known
}

// Ways bounds the different addresses that a warp gives an access to constant or local memory. areSpread is false
// for a remainder, whose divisor may leave fewer.
func (t *Tracer) Ways(at int) (ways int, areSpread bool) {
	in := &t.g.Code[at]
	address := in.Address
	if address == nil {
		address = in.Find(isa.Constant)
	}
	d := t.AddressDependence(at, address)
	if !d.Lanes(Direct, Masked, Mixed, Loaded) {
		return 1, true
	}
	return d.Values, !d.Lanes(Coarse) && (!d.Lanes(Direct) || !d.Lanes(Masked))
}
