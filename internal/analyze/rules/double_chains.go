package rules

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/warpvet/warpvet/internal/abi"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
)

// An origin is where a register's value comes from. Of two that are combined, the later in this list wins.
type origin uint8

const (
	computed origin = iota
	literal
	// libraryTable is the address of the coefficients of a maths function.
	libraryTable
	input
)

// A chain is FP64 instructions that hand values to one another.
type chain struct {
	// parent leads to the chain that this one was joined to; 0 if none.
	parent int32
	facts  chainFacts
	// ways are the two chains that this one stands for, until it is read.
	ways [2]int32
}

type chainFacts uint8

const (
	fromFloat chainFacts = 1 << iota
	toFloat
	// toDecision is a comparison or a conversion to an integer.
	toDecision
	// promotes is set by a double literal or a function: a sum that is only kept in double is meant.
	promotes
	// meant is set where a double is loaded, stored or handed on.
	meant
)

// A tracer follows doubles through the hot code in order, each block once.
type tracer struct {
	g *flow.Graph
	// chains has a blank first entry, so that 0 is no chain.
	chains  []chain
	held    *holdings
	members []member
	budget  int
	forms   isa.PerForm[plainForm]
	solver  flow.Solver[holdings]
	// straight is what the registers hold in a quick trace.
	straight holdings
	// general is how many general registers the function uses.
	general int
}

// A member is an instruction of a chain.
type member struct {
	index int
	chain int32
}

type holding struct {
	origin origin
	chain  int32
}

// findStrayDoubles lists the FP64 instructions whose results end as floats and owe nothing to a double in memory.
// A quick trace rules most functions out. It loses values at branches, so only an exact one can name any.
func findStrayDoubles(g *flow.Graph) []int {
	t := tracers.Get().(*tracer)
	defer func() {
		t.g = nil
		tracers.Put(t)
	}()
	t.restart(g)
	t.held = &t.straight
	t.Begin(t.held, 0)
	t.traceStraight(&g.Structure().Routines[0], 0)
	if len(t.strays()) == 0 {
		return nil
	}
	t.restart(g)
	if !t.followBranches() {
		return nil
	}
	return t.strays()
}

var tracers = sync.Pool{New: func() any { return &tracer{} }}

func (t *tracer) restart(g *flow.Graph) {
	t.g = g
	t.chains = append(t.chains[:0], chain{})
	t.members = t.members[:0]
	t.budget = 4 * len(g.Code)
}

func (t *tracer) strays() (stray []int) {
	for _, member := range t.members {
		facts := t.chains[t.root(member.chain)].facts
		if facts&(meant|promotes) == promotes && (facts&toFloat != 0 || facts&(fromFloat|toDecision) == fromFloat|toDecision) {
			stray = append(stray, member.index)
		}
	}
	slices.Sort(stray)
	return slices.Compact(stray)
}

func (t *tracer) hotBlocks(routine *flow.Routine) []int32 {
	s := t.g.Structure()
	return slices.DeleteFunc(slices.Clone(s.Order), func(b int32) bool { return s.Blocks[b].Routine != routine || s.Blocks[b].Cold })
}

// traceStraight takes a routine's code as one straight run.
func (t *tracer) traceStraight(routine *flow.Routine, depth int) {
	s := t.g.Structure()
	for _, b := range s.Order {
		if s.Blocks[b].Routine == routine && !s.Blocks[b].Cold {
			t.traceBlock(b, depth)
		}
	}
}

func (t *tracer) traceBlock(b int32, depth int) {
	const deepest = 3
	block := &t.g.Structure().Blocks[b]
	for i := block.Start; i < block.End; i++ {
		if in := &t.g.Code[i]; !in.Is(isa.Transfer|isa.Synchronise) && in.Op != isa.ISETP && !t.passOn(in) {
			t.step(i)
		}
	}
	t.budget -= block.Len()
	switch call := block.Call; {
	case call == nil || call.Cold:
	case call.Routine != nil && depth < deepest && t.budget > 0:
		t.traceStraight(call.Routine, depth+1)
	default:
		t.escape()
	}
}

// escape gives up on the registers in which a call passes and returns values.
func (t *tracer) escape() {
	const firstArgument, firstKept = 4, 16
	for i := firstArgument; i < firstKept; i++ {
		t.chains[t.root(t.resolve(t.held[i].chain))].facts |= meant
		t.held[i] = holding{origin: input}
	}
}

func (t *tracer) root(c int32) int32 {
	for t.chains[c].parent != 0 {
		if above := t.chains[t.chains[c].parent].parent; above != 0 {
			t.chains[c].parent = above
		}
		c = t.chains[c].parent
	}
	return c
}

func (t *tracer) join(a, b int32) int32 {
	a, b = t.root(a), t.root(b)
	if a == 0 || b == 0 || a == b {
		return max(a, b)
	}
	a, b = min(a, b), max(a, b)
	t.chains[b].parent = a
	t.chains[a].facts |= t.chains[b].facts
	return a
}

// run is what some registers hold; nothing, for predicates.
func (t *tracer) run(file isa.Kind, first, count int) []holding {
	if file != isa.Register && file != isa.UniformRegister {
		return nil
	}
	start, end := flow.RunOf(file, first, count)
	return t.held[start:end]
}

// read combines all that an instruction reads.
func (t *tracer) read(in *isa.Instruction) (result holding, hasTable bool) {
	reads := in.SourceAccesses()
	for i := range reads {
		if first, ok := in.First(&reads[i]); ok {
			for _, h := range t.run(reads[i].File, first, int(reads[i].Width)) {
				result.origin = max(result.origin, h.origin)
				hasTable = hasTable || h.origin == libraryTable
				if h.chain != 0 {
					result.chain = t.join(result.chain, t.resolve(h.chain))
				}
			}
		}
	}
	for i := range in.Operands {
		switch o := &in.Operands[i]; {
		case o.Kind == isa.Constant:
			if address := in.AddressOf(o); t.g.IsCompilerConstant(address) {
				result.origin = max(result.origin, literal)
			} else if address.Bank == abi.AddressBank {
				result.origin = max(result.origin, libraryTable)
				hasTable = true
			} else {
				result.origin = input
			}
		case result.origin < literal && (o.Kind == isa.Float || o.Kind == isa.Integer) && in.Value(o) != 0:
			result.origin = literal
		}
	}
	return result, hasTable
}

func (t *tracer) write(in *isa.Instruction, result holding) {
	fill := func(file isa.Kind, first, count int) {
		run := t.run(file, first, count)
		for i := range run {
			run[i] = result
		}
	}
	if r := &in.Results; r.Count == 1 && r.File == isa.Register && !r.Irregular {
		t.held[r.First] = result
		return
	}
	if !in.Results.Irregular {
		fill(in.Results.File, int(in.Results.First), int(in.Results.Count))
		return
	}
	for _, access := range in.ResultAccesses() {
		if first, ok := in.First(&access); ok {
			fill(access.File, first, int(access.Width))
		}
	}
}

func (t *tracer) hasBlankAddress(load int) bool {
	base := t.run(isa.Register, t.g.BaseOf(load).Register, 1)
	return len(base) > 0 && base[0].origin != input
}

// A plainForm has nothing to do with doubles or memory, and reads no more than three single general registers.
type plainForm struct {
	isPlain      bool
	reads        isa.GeneralSources
	hasImmediate bool
}

func plainFormOf(f *isa.Form) plainForm {
	reads := f.GeneralSources()
	const special = isa.Unknown | isa.FP64 | isa.Conversion | isa.Load | isa.Store | isa.Atomic | isa.Matrix
	return plainForm{
		isPlain: !f.Is(special) && !reads.Incomplete && !reads.Wide && f.Find(isa.UniformRegister) == nil && f.Find(isa.Memory) == nil &&
			f.Find(isa.Constant) == nil,
		reads: reads, hasImmediate: f.Find(isa.Float) != nil || f.Find(isa.Integer) != nil,
	}
}

// passOn is a quicker step for the usual instruction, which only hands on the origin of its sources. It reports false of any other.
func (t *tracer) passOn(in *isa.Instruction) bool {
	form := t.forms.Of(in.Form, plainFormOf)
	if !form.isPlain {
		return false
	}
	// RZ has a place in the row, which is never written.
	a, b, c := t.held[form.reads.Read(0, &in.Word)], t.held[form.reads.Read(1, &in.Word)], t.held[form.reads.Read(2, &in.Word)]
	seen := 1<<(a.origin&3) | 1<<(b.origin&3) | 1<<(c.origin&3)
	if a.chain|b.chain|c.chain != 0 || seen&(1<<libraryTable) != 0 {
		return false
	}
	result := holding{origin: origin(bits.Len(uint(seen)) - 1)}
	if result.origin < literal && form.hasImmediate && hasLiteral(in) {
		result.origin = literal
	}
	t.write(in, result)
	return true
}

func hasLiteral(in *isa.Instruction) bool {
	return slices.ContainsFunc(in.Sources, func(o *isa.Operand) bool {
		return (o.Kind == isa.Float || o.Kind == isa.Integer) && in.Value(o) != 0
	})
}

func (t *tracer) step(index int) {
	in := &t.g.Code[index]
	result, hasTable := t.read(in)
	enrol := func(facts chainFacts) {
		if result.chain == 0 {
			result.chain = int32(len(t.chains))
			t.chains = append(t.chains, chain{})
		}
		t.chains[result.chain].facts |= facts
		t.members = append(t.members, member{index, result.chain})
		result.origin = computed
	}
	isDouble := in.Is(isa.Conversion) && in.Has(mod.F64)
	switch {
	case in.Is(isa.Unknown):
		t.escape()
	case in.Is(isa.FP64), isDouble && in.Op != isa.I2F && in.Op != isa.F2I && in.Destination.Width == 2 && in.Sources[0].Width == 2:
		facts := [...]chainFacts{literal: promotes, libraryTable: promotes, input: meant}[result.origin]
		if in.Op == isa.DSETP || in.Op == isa.DSET {
			facts |= toDecision
		}
		enrol(facts)
	case isDouble && (in.Op == isa.I2F || in.Op == isa.F2F && in.Destination.Width == 2):
		result.chain = 0
		switch {
		case in.Op == isa.F2F:
			enrol(fromFloat)
		case in.HasAny(mod.S64, mod.U64) && result.origin == input:
			// A float could not hold such an integer.
			enrol(meant)
		default:
			enrol(0)
		}
	case isDouble:
		if in.Op == isa.F2F {
			enrol(toFloat)
		} else {
			enrol(toDecision)
		}
		result = holding{}
	case in.Is(isa.Store | isa.Atomic | isa.Matrix):
		t.chains[result.chain].facts |= meant
		result = holding{origin: input}
	case in.Is(isa.Load):
		// Until code is linked, the address of a table is a blank immediate.
		hasTable = hasTable || t.g.Module.Unlinked && in.Op == isa.LDG && t.hasBlankAddress(index)
		result = holding{origin: input}
		if hasTable && in.HasAny(mod.CONSTANT, mod.CI) {
			result.origin = literal
		}
	case result.chain != 0:
		// Integer instructions take doubles apart and put them together, as exp and log do.
		result.origin = computed
	case hasTable:
		result.origin = libraryTable
	}
	t.write(in, result)
}
