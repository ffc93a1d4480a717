package rules

import (
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/sass"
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
	parent int
	facts  chainFacts
	// ways are the two chains that this one stands for, until it is read.
	ways [2]int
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
	chains []chain
	// held is by register: the general ones, then the uniform ones.
	held    [2 * (sass.RZ + 1)]holding
	members [][2]int
	budget  int
	// branches is nil in a quick trace, which takes the code as one straight run.
	branches *branches
}

type holding struct {
	origin origin
	chain  int
}

// findStrayDoubles lists the FP64 instructions whose results end as floats and owe nothing to a double in memory.
// A quick trace rules most functions out. It loses values at branches, so only an exact one can name any.
func findStrayDoubles(g *flow.Graph) []int {
	quick, exact := tracer{g: g}, tracer{g: g}
	if len(quick.strays()) == 0 || !exact.followBranches() {
		return nil
	}
	return exact.strays()
}

func (t *tracer) strays() (stray []int) {
	g := t.g
	t.chains, t.budget = make([]chain, 1), 4*len(g.Code)
	for i := range t.held {
		t.held[i].origin = input
	}
	t.trace(&g.Structure().Routines[0], 0)
	for _, member := range t.members {
		facts := t.chains[t.root(member[1])].facts
		if facts&(meant|promotes) == promotes && (facts&toFloat != 0 || facts&(fromFloat|toDecision) == fromFloat|toDecision) {
			stray = append(stray, member[0])
		}
	}
	slices.Sort(stray)
	return slices.Compact(stray)
}

func (t *tracer) trace(routine *flow.Routine, depth int) {
	const deepest = 3
	s := t.g.Structure()
	for _, b := range s.Order {
		block := &s.Blocks[b]
		if block.Routine != routine || block.Cold {
			continue
		}
		if depth == 0 && t.branches != nil {
			t.enter(b)
		}
		for i := block.Start; i < block.End; i++ {
			t.step(i)
		}
		t.budget -= block.Len()
		switch call := block.Call; {
		case call == nil || call.Cold:
		case call.Routine != nil && depth < deepest && t.budget > 0:
			t.trace(call.Routine, depth+1)
		default:
			t.escape()
		}
		if depth == 0 && t.branches != nil {
			t.leave(b)
		}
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

func (t *tracer) root(c int) int {
	for t.chains[c].parent != 0 {
		if above := t.chains[t.chains[c].parent].parent; above != 0 {
			t.chains[c].parent = above
		}
		c = t.chains[c].parent
	}
	return c
}

func (t *tracer) join(a, b int) int {
	if a, b = t.root(a), t.root(b); a == 0 || b == 0 || a == b {
		return max(a, b)
	}
	a, b = min(a, b), max(a, b)
	t.chains[b].parent = a
	t.chains[a].facts |= t.chains[b].facts
	return a
}

// holdings is those of a run of registers; none, for predicates.
func (t *tracer) holdings(file sass.Kind, first, count int) []holding {
	switch file {
	case sass.Register:
	case sass.UniformRegister:
		first += sass.RZ + 1
	default:
		return nil
	}
	return t.held[first:min(first+count, len(t.held))]
}

// read combines all that an instruction reads.
func (t *tracer) read(in *sass.Instruction) (result holding, hasTable bool) {
	const addressBank = 4
	reads := in.SourceAccesses()
	for i := range reads {
		if first, ok := in.First(&reads[i]); ok {
			for _, h := range t.holdings(reads[i].File, first, int(reads[i].Width)) {
				if result.origin, hasTable = max(result.origin, h.origin), hasTable || h.origin == libraryTable; h.chain != 0 {
					result.chain = t.join(result.chain, t.resolve(h.chain))
				}
			}
		}
	}
	for i := range in.Operands {
		switch o := &in.Operands[i]; {
		case o.Kind == sass.Constant:
			if address := in.Address(o); t.g.IsCompilerConstant(address) {
				result.origin = max(result.origin, literal)
			} else if address.Bank == addressBank {
				result.origin, hasTable = max(result.origin, libraryTable), true
			} else {
				result.origin = input
			}
		case result.origin < literal && (o.Kind == sass.Float || o.Kind == sass.Integer) && in.Value(o) != 0:
			result.origin = literal
		}
	}
	return result, hasTable
}

func (t *tracer) write(in *sass.Instruction, result holding) {
	fill := func(file sass.Kind, first, count int) {
		run := t.holdings(file, first, count)
		for i := range run {
			run[i] = result
		}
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

func (t *tracer) step(index int) {
	in := &t.g.Code[index]
	if in.Is(sass.Transfer|sass.Synchronise) || in.Op == "ISETP" {
		return
	}
	result, hasTable := t.read(in)
	member := func(facts chainFacts) {
		if result.chain == 0 {
			result.chain, t.chains = len(t.chains), append(t.chains, chain{})
		}
		t.chains[result.chain].facts |= facts
		t.members, result.origin = append(t.members, [2]int{index, result.chain}), computed
	}
	isDouble := in.Is(sass.Conversion) && in.Has("F64")
	switch {
	case in.Is(sass.Unknown):
		t.escape()
	case in.Is(sass.FP64), isDouble && in.Operands[0].Width == 2 && in.Operands[len(in.Operands)-1].Width == 2 && in.Op != "I2F" && in.Op != "F2I":
		facts := [...]chainFacts{literal: promotes, libraryTable: promotes, input: meant}[result.origin]
		if in.Op == "DSETP" || in.Op == "DSET" {
			facts |= toDecision
		}
		member(facts)
	case isDouble && (in.Op == "I2F" || in.Op == "F2F" && in.Operands[0].Width == 2):
		if result.chain = 0; in.Op == "F2F" {
			member(fromFloat)
		} else {
			member(0)
		}
	case isDouble:
		if in.Op == "F2F" {
			member(toFloat)
		} else {
			member(toDecision)
		}
		result = holding{}
	case in.Is(sass.Store | sass.Atomic | sass.Matrix):
		t.chains[result.chain].facts |= meant
		result = holding{origin: input}
	case in.Is(sass.Load):
		if result = (holding{origin: input}); hasTable && (in.Has("CONSTANT") || in.Has("CI")) {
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
