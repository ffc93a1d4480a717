package trace

import (
	"cmp"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/flow/lanes"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
)

// Stride is how an address changes from one value of threadIdx.x to the next: by Bytes, and by PitchBytes times a run-time value.
type Stride struct {
	Bytes, PitchBytes int
	// Offset is the sum of the constants that are added to the address, which places it among others with the same terms.
	Offset int
	// Walks is set if a loop, or another index, moves the address by a constant. A run-time value is then the length
	// of a row. Without that it may well be 1, like the increment of a BLAS routine.
	Walks bool
	// WalksByThread is set if threadIdx.y or threadIdx.z is what moves it by a constant.
	WalksByThread bool
	// Grows is set if a loop doubles or halves the run-time value.
	Grows bool
	// Wraps is set if the index is a remainder, so that a warp may hold only a few different addresses.
	Wraps bool
	// Repeats is set if the second half of a warp has the addresses of the first.
	Repeats bool
}

// IsTelling reports whether the stride says what an access costs. A run-time factor must be known not to stay small,
// and which banks of shared memory it leads to depends on its value.
func (s Stride) IsTelling(in *isa.Instruction) bool {
	return s.PitchBytes == 0 || s.Grows || s.Walks && !in.Is(isa.Shared)
}

// Access is what so many lanes of a row ask for. A run-time factor is taken to be long, or if it grows, part way there.
func (s Stride) Access(in *isa.Instruction, count int) lanes.Access {
	const longRow, partWay = 1024, 16
	step := s.Bytes + s.PitchBytes*longRow
	if s.Grows {
		step = s.PitchBytes * partWay
	}
	if s.Repeats {
		count = min(count, arch.WarpSize/2)
	}
	access := lanes.Access{Shared: in.Is(isa.Shared), Bytes: in.AccessBytes, Lanes: uint32(1<<count - 1)}
	for lane := range count {
		access.Offsets[lane] = uint32(lane * step)
	}
	return access
}

// A sum is what is known of a value as a sum of terms. The nil one is not known to be linear in threadIdx.x.
type sum struct {
	Stride
	// doubles is set if a loop doubles or halves the value.
	doubles bool
	// cycle is not 0 if the value comes round a loop from a definition that is still being worked out: it is the depth of that.
	cycle int
	// isPending is set while only that way round is known, and not the value with which the loop starts.
	isPending bool
}

func (s *sum) hasLanes() bool { return s.Bytes != 0 || s.PitchBytes != 0 }

// StrideOf follows an access's address, and reports false if that is not linear in threadIdx.x.
func (t *Tracer) StrideOf(at int) (Stride, bool) {
	in := &t.g.Code[at]
	address := in.AddressOf(in.Address)
	base := scaled(t.sumOf(t.g.BaseOf(at)), 1<<in.Address.Scale())
	if address.Uniform != isa.RZ {
		base = added(base, t.sumOf(flow.Use{At: at, File: isa.UniformRegister, Register: int(address.Uniform)}))
	}
	if base == nil || base.cycle != 0 {
		return Stride{}, false
	}
	stride := base.Stride
	stride.Offset += int(address.Offset)
	return stride, true
}

// GoesByQuotient reports whether the lanes' addresses differ only through a quotient by a run-time value, as that of sums[i / cols] does.
func (t *Tracer) GoesByQuotient(at int) bool {
	if stride, known := t.StrideOf(at); !known || !stride.Wraps || stride.Bytes != 0 || stride.PitchBytes != 0 {
		return false
	}
	// Before sm_70, the products that make a remainder from a quotient are not followed, so the two look alike.
	if t.g.Code[at].IsBundled() {
		return false
	}
	// An index that goes through floats, as in a resampling, is coarse too.
	const steps = 96
	code := t.g.Code
	if d := t.AddressDependence(at, code[at].Address); d.Unknown || d.Lanes(Direct, Masked, Mixed) ||
		t.Feeds(t.g.BaseOf(at), steps, func(from int) bool { return !code[from].Is(isa.Load) }, func(from int) bool {
			return code[from].Op == isa.I2FP || code[from].Op == isa.I2F && !code[from].Has(mod.RP)
		}) {
		return false
	}
	w := t.newWalk(isPastKnowing)
	w.withControl = true
	w.address(at, code[at].Address)
	return !w.Lanes(Loaded)
}

func added(a, b *sum) *sum {
	if a == nil || b == nil {
		return nil
	}
	if b.cycle != 0 {
		a, b = b, a
	}
	if a.cycle != 0 && b.hasLanes() || a.hasLanes() && b.hasLanes() && a.Repeats != b.Repeats {
		return nil
	}
	result := joined(a, b)
	result.Bytes += b.Bytes
	result.PitchBytes += b.PitchBytes
	result.Offset += b.Offset
	result.doubles = result.doubles || b.cycle != 0
	return result
}

func scaled(s *sum, factor int) *sum {
	const largest = 1 << 30
	if s == nil || factor == 1 {
		return s
	}
	result := *s
	result.Bytes *= factor
	result.PitchBytes *= factor
	result.Offset *= factor
	result.doubles = s.doubles || s.cycle != 0 && factor != -1
	if max(result.Bytes, -result.Bytes, result.PitchBytes, -result.PitchBytes) > largest || s.cycle != 0 && s.hasLanes() {
		return nil
	}
	return &result
}

// multiplied is the product of two values that are no constants.
func multiplied(a, b *sum) *sum {
	if a == nil || b == nil || a.hasLanes() && b.hasLanes() || a.cycle != 0 || b.cycle != 0 {
		return nil
	}
	if b.hasLanes() {
		a, b = b, a
	}
	if !a.hasLanes() {
		return &sum{doubles: a.doubles || b.doubles}
	}
	return &sum{Stride: Stride{PitchBytes: cmp.Or(a.PitchBytes, a.Bytes), Grows: a.Grows || b.doubles, Wraps: a.Wraps, Repeats: a.Repeats}}
}

// joined is the first of two values, with what either is known to do.
func joined(a, b *sum) *sum {
	result := *a
	result.Walks = a.Walks || b.Walks
	result.WalksByThread = a.WalksByThread || b.WalksByThread
	result.Grows = a.Grows || b.Grows
	result.Wraps = a.Wraps || b.Wraps
	result.Repeats = a.Repeats || b.Repeats
	result.doubles = a.doubles || b.doubles
	if result.cycle == 0 || b.cycle != 0 && b.cycle < a.cycle {
		result.cycle = b.cycle
	}
	return &result
}

// either is a value that comes from one of two places. They must agree in their strides.
func either(a, b *sum) *sum {
	if a == nil || b == nil {
		return nil
	}
	if a.isPending || !a.hasLanes() && b.hasLanes() {
		a, b = b, a
	}
	switch {
	case b.isPending && b.doubles && a.hasLanes():
		return nil
	case b.isPending, a.Bytes == b.Bytes && a.PitchBytes == b.PitchBytes:
		return joined(a, b)
	case a.Wraps && a.PitchBytes == 0 && b.PitchBytes == 0 && (b.Bytes == 0 || b.Bytes == -a.Bytes):
		// A remainder has ways for a divisor of 0 and for a negative index, which real code does not take.
		result := joined(a, b)
		result.Bytes = max(a.Bytes, -a.Bytes)
		return result
	}
	return nil
}

func (t *Tracer) sumOf(u flow.Use) *sum {
	if u.Register == isa.RZ {
		return &sum{}
	}
	var merged *sum
	for i, at := range t.Writers(u) {
		if s := t.sumOfDefinition(at, u); i == 0 {
			merged = s
		} else {
			merged = either(merged, s)
		}
		if merged == nil {
			break
		}
	}
	return merged
}

func (t *Tracer) sumOfDefinition(at int, u flow.Use) *sum {
	t.budget--
	if at == Outside || t.budget < 0 {
		return nil
	}
	entry := t.sums.entry(at, u.Register)
	if entry.known {
		return entry.value
	}
	t.depth++
	*entry = optional[*sum]{&sum{cycle: t.depth, isPending: true}, true}
	s := t.evaluate(at, u)
	entry = t.sums.entry(at, u.Register)
	switch {
	case s == nil || s.cycle == 0:
		entry.value = s
	case s.cycle < t.depth:
		entry.known = false
	default:
		s = new(*s)
		s.cycle = 0
		if s.isPending {
			s = nil
		}
		entry.value = s
	}
	t.depth--
	return s
}

func (t *Tracer) sumOfOperand(at int, o *isa.Operand) *sum {
	switch {
	case o.Kind == isa.Constant && t.g.Code[at].AddressOf(o).Base != isa.RZ:
		return otherTerm(new(t.AddressDependence(at, o)))
	case o.Kind == isa.Integer:
		return &sum{Stride: Stride{Offset: int(int32(t.g.Code[at].Value(o)))}}
	case !o.IsData() || t.g.Code[at].IsZero(o):
		return &sum{}
	case o.Negated || o.Inverted:
		return scaled(t.sumOf(t.g.UseOf(at, o)), -1)
	}
	return t.sumOf(t.g.UseOf(at, o))
}

// evaluate works out the low word of an instruction's result.
func (t *Tracer) evaluate(at int, u flow.Use) *sum {
	in := &t.g.Code[at]
	of := func(o *isa.Operand) *sum { return t.sumOfOperand(at, o) }
	op := in.Op.Base()
	_, isImmediate := immediateOf(in)
	value, count, addend, isRight := in.Shift()
	widened, left := in.WideningShift()
	switch {
	case isImmediate:
		return &sum{}
	case op == isa.S2R && in.Sources[0].Name == isa.ThreadX, op == isa.S2R && in.Sources[0].Name == isa.Lane:
		return &sum{Stride: Stride{Bytes: 1}}
	case op == isa.S2R && in.Sources[0].Name >= isa.ThreadY && in.Sources[0].Name <= isa.BlockZ:
		return &sum{Stride: Stride{Walks: true, WalksByThread: in.Sources[0].Name <= isa.ThreadZ}}
	case u.Register != int(in.Results.First) || in.Has(mod.X):
	case in.Copied() != nil:
		return of(in.Copied())
	case op == isa.IABS:
		return of(in.Sources[0])
	case in.Is(isa.Addition):
		return t.evaluateAddition(at)
	case op == isa.IMAD && len(in.Sources) == 3 && !in.Has(mod.HI):
		return t.evaluateProduct(at)
	case widened != nil:
		return scaled(of(widened), 1<<left)
	case value != nil && !isRight:
		if addend != nil {
			return added(t.evaluateShift(at, value, count), of(addend))
		}
		return t.evaluateShift(at, value, count)
	case value != nil && addend != nil:
		if s := of(value); s != nil && !s.hasLanes() && s.cycle == 0 {
			return added(&sum{}, of(addend))
		}
	case value != nil:
		if s := of(value); s != nil && !s.hasLanes() {
			halved := *s
			halved.doubles = s.doubles || s.cycle != 0
			return &halved
		}
	case op == isa.SEL:
		if s := either(of(in.Sources[0]), of(in.Sources[1])); s != nil && s.hasLanes() {
			return s
		}
	case op == isa.IMNMX || op == isa.VIMNMX:
		if s := clamped(of(in.Sources[0]), of(in.Sources[1]), in.Sources[1]); s != nil {
			return s
		}
	case op == isa.VIADDMNMX:
		if s := clamped(added(of(in.Sources[0]), of(in.Sources[1])), of(in.Sources[2]), in.Sources[2]); s != nil {
			return s
		}
	case op == isa.LOP3:
		if s := t.evaluateLogic(at); s != nil {
			return s
		}
	}
	w := t.newWalk(isPastKnowing)
	w.instruction(at, u, everyBit)
	return otherTerm(&w.Dependence)
}

// clamped takes an index to lie within its bound, unless that is a constant, which may be small.
func clamped(a, b *sum, bound *isa.Operand) *sum {
	if a == nil || b == nil || a.cycle+b.cycle != 0 || a.hasLanes() && (b.hasLanes() || bound.Kind == isa.Integer) {
		return nil
	}
	return added(a, b)
}

func (t *Tracer) evaluateAddition(at int) *sum {
	in := &t.g.Code[at]
	total := &sum{}
	onlyConstants := true
	for _, o := range in.Sources {
		term := t.sumOfOperand(at, o)
		total = added(total, term)
		if total == nil {
			return nil
		}
		onlyConstants = onlyConstants && (term.cycle != 0 || o.Kind == isa.Integer || in.IsZero(o))
	}
	total.Walks = total.Walks || total.cycle != 0 && onlyConstants && !total.doubles
	return total
}

func (t *Tracer) evaluateProduct(at int) *sum {
	sources := t.g.Code[at].Sources
	addend := t.sumOfOperand(at, sources[2])
	value, factor, isConstant := t.factorsOf(at)
	if isConstant {
		total := added(scaled(t.sumOfOperand(at, value), int(factor)), addend)
		if total != nil && total.cycle != 0 && !total.doubles && factor == 1 && sources[2].Kind == isa.Integer {
			total.Walks = true
		}
		return total
	}
	first := t.sumOfOperand(at, sources[0])
	second := t.sumOfOperand(at, sources[1])
	total := added(multiplied(first, second), addend)
	if total != nil && total.hasLanes() && (first.Wraps && !first.hasLanes() || second.Wraps && !second.hasLanes()) {
		total.Wraps = true
	}
	return total
}

// evaluateLogic knows a mask that keeps the low bits of an index, and an OR that stands for a sum. It is nil for any other.
func (t *Tracer) evaluateLogic(at int) *sum {
	const halfWarp = arch.WarpSize / 2
	table, inputs := t.g.Code[at].TruthTable()
	matter, rises := t.bitsThatMatter(at)
	if !rises || table == isa.AndTable && matter[0]&matter[1] != 0 {
		return nil
	}
	total := &sum{}
	for i, o := range inputs {
		term := t.sumOfOperand(at, o)
		switch {
		case term == nil || term.cycle != 0 || term.hasLanes() && total.hasLanes():
			return nil
		case matter[i] == ^uint32(0):
		case !term.hasLanes():
			term = &sum{}
		case term.Bytes != 1 || term.PitchBytes != 0 || matter[i]%halfWarp != halfWarp-1:
			return nil
		default:
			term = &sum{Stride: Stride{Bytes: 1, Wraps: term.Wraps, Repeats: term.Repeats || matter[i]&halfWarp == 0}}
		}
		total = added(total, term)
	}
	if !total.hasLanes() {
		return nil
	}
	return total
}

func (t *Tracer) evaluateShift(at int, value, count *isa.Operand) *sum {
	left, known := t.Constant(at, count)
	if known {
		return scaled(t.sumOfOperand(at, value), 1<<(left&31))
	}
	places := t.sumOfOperand(at, count)
	if places == nil || places.hasLanes() {
		return nil
	}
	loop := t.g.BlockOf(at).Loop
	return multiplied(t.sumOfOperand(at, value), &sum{doubles: loop != nil && count.IsData() && !t.IsInvariant(t.g.UseOf(at, count), loop)})
}

// otherTerm is a term that is no sum itself. A quotient is taken to be the same in a warp, as it is for a large divisor.
func otherTerm(d *Dependence) *sum {
	isQuotient := d.X[Coarse]&LaneBits == LaneBits && d.RunTime
	if d.Unknown || d.Lanes(Direct, Masked, Mixed, Loaded) || d.Lanes(Coarse) && !isQuotient {
		return nil
	}
	return &sum{Stride: Stride{Walks: isQuotient, Wraps: isQuotient}}
}
