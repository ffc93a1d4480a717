package diff

import (
	"reflect"
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/sass"
	"github.com/warpvet/warpvet/internal/sass/encoding"
)

// values holds, for every register, a hash of the computation that filled it; 0 if that is not known.
// Two functions compute the same if these agree, whichever registers they use.
type values [2*8 + 2*256]uint32

// fileStart is where each file lies in values.
var fileStart = [...]int{sass.Predicate: 0, sass.UniformPredicate: 8, sass.UniformRegister: 16, sass.Register: 16 + 256}

// reader makes one fingerprint after another.
type reader struct {
	addresses
	forms map[*sass.Form]*formFacts
	// recent spares most instructions the look-up in forms.
	recent [1 << 12]*formFacts
	// spare holds the saved values that are free for reuse.
	spare []*values

	// reads counts the functions.
	reads      int
	references map[uint32]uint64
	result     Fingerprint
	sketcher   sketcher
	values     values
	// region counts the branches and barriers passed: memory is not accessed across one by mere scheduling.
	region uint64
}

func newReader() *reader { return &reader{forms: map[*sass.Form]*formFacts{}} }

func (r *reader) factsOf(form *sass.Form) *formFacts {
	slot := &r.recent[reflect.ValueOf(form).Pointer()/16%uintptr(len(r.recent))]
	if *slot == nil || (*slot).form != form {
		if r.forms[form] == nil {
			r.forms[form] = newFormFacts(form)
		}
		*slot = r.forms[form]
	}
	return *slot
}

func (r *reader) sketch(g *flow.Graph) *Fingerprint {
	r.sketcher = sketcher{}
	for i := range g.Code {
		if in := &g.Code[i]; in.Op != "NOP" {
			r.sketcher.add(r.factsOf(in.Form).operation)
		}
	}
	return &Fingerprint{Instructions: len(g.Code), Sketch: r.sketcher.sketch()}
}

func (r *reader) read(g *flow.Graph, references map[uint32]uint64, tables uint64) *Fingerprint {
	r.reads++
	r.references, r.sketcher, r.region = references, sketcher{}, 0
	r.result = Fingerprint{Instructions: len(g.Code), exact: tables, spelled: tables, ordered: tables, unordered: tables}
	if len(g.Code) > 0 {
		r.load(g)
		for _, routine := range r.routines {
			r.readRoutine(routine)
		}
		r.result.HotLoop, r.result.Sketch = hottestLoop(g.Structure()), r.sketcher.sketch()
	}
	return new(r.result)
}

// readRoutine follows values along one way into each block: from the block before, or else from the first that jumps to it.
func (r *reader) readRoutine(routine *flow.Routine) {
	blocks := r.graph.Structure().Blocks
	fallsInto := func(b int32) bool { return slices.Contains(blocks[b].Predecessors, b-1) }
	waiting := map[int32]*values{}
	for b := int32(blockIndex(r.graph, routine.Start)); int(b) < len(blocks) && blocks[b].Routine == routine; b++ {
		block := &blocks[b]
		if saved := waiting[b]; saved != nil {
			r.values, r.spare = *saved, append(r.spare, saved)
			delete(waiting, b)
		} else if !fallsInto(b) {
			r.values = values{}
		}
		for i, depth := block.Start, uint64(block.Depth()); i < block.End; i++ {
			r.readInstruction(i, depth)
		}
		for _, next := range block.Successors {
			if next > b && waiting[next] == nil && !fallsInto(next) {
				waiting[next] = r.saveValues()
			}
		}
	}
}

func (r *reader) saveValues() *values {
	if len(r.spare) == 0 {
		return new(r.values)
	}
	saved := r.spare[len(r.spare)-1]
	*saved, r.spare = r.values, r.spare[:len(r.spare)-1]
	return saved
}

func (r *reader) readInstruction(index int, depth uint64) {
	in, result := &r.graph.Code[index], &r.result
	if in.Op == "NOP" {
		// NOPs only pad, or wait.
		if in.Control().Stall > 0 {
			result.exact = mix(result.exact, in.Word.Hi>>(encoding.ControlBit-64))
		}
		return
	}
	facts := r.factsOf(in.Form)
	operation, hasAddress := facts.shape, false
	for _, o := range facts.fixed {
		value, replaced := r.value(index, o)
		operation, hasAddress = mix(operation, value), hasAddress || replaced
	}
	if in.Is(sass.Unknown) {
		bits := in.Word.Without(encoding.ControlMask)
		operation = mix(bits.Lo, bits.Hi)
	}
	if r.references != nil {
		operation = mix(operation, r.references[in.Offset])
	}
	value, registers := r.compute(in, facts, operation)

	spelled := mix(operation, registers)
	result.spelled, result.ordered = mix(result.spelled, spelled), mix(result.ordered, value)
	if hasAddress {
		result.exact = mix(result.exact, spelled+in.Word.Hi>>(encoding.ControlBit-64))
	} else {
		result.exact = mix(mix(result.exact, spelled+in.Word.Lo), in.Word.Hi)
	}
	place := depth
	if in.Is(sass.Load | sass.Store | sass.Atomic | sass.Transfer | sass.Synchronise) {
		if place = mix(depth, r.region); in.Is(sass.Transfer) || in.Op == "BAR" || in.Op == "MEMBAR" {
			r.region++
		}
		if facts.lastRead != r.reads && (in.Is(sass.Load|sass.Store|sass.Atomic) || in.Op == "MEMBAR") {
			facts.lastRead, result.accesses = r.reads, append(result.accesses, in.Form)
		}
	}
	result.unordered += mix(value, place)
	r.sketcher.add(facts.operation)
}

// compute hashes an operation with the values of its sources, and stores that in its results.
// It also hashes the numbers of the registers.
func (r *reader) compute(in *sass.Instruction, facts *formFacts, operation uint64) (value, registers uint64) {
	sources := uint64(0)
	if guard := in.Guard(); !guard.Always() {
		at, sign := int(guard.Number), uint64(1)
		if guard.Uniform {
			at += fileStart[sass.UniformPredicate]
		}
		if guard.Negated {
			sign = 2
		}
		sources, registers = mix(sign<<32, uint64(r.values[at])), mix(sign, uint64(at))
	}
	type run struct{ start, end int }
	var space [4]run
	results := space[:0]
	for i := range in.Accesses {
		access := &in.Accesses[i]
		first, named := in.First(access)
		registers = registers*521 + uint64(first)
		start := fileStart[access.File] + first
		end := min(start+int(access.Width), len(r.values))
		switch {
		case !named:
			sources += mix(facts.roles[i], 1<<32)
		case access.Written:
			results = append(results, run{start, end})
		default:
			// The ends of a run stand for all of it.
			sources += mix(facts.roles[i], uint64(r.values[start])<<32|uint64(r.values[end-1]))
		}
	}
	value = mix(operation, sources)
	next := uint32(value >> 32)
	for _, result := range results {
		for at := result.start; at < result.end; at++ {
			r.values[at] = next
			next++
		}
	}
	if in.Is(sass.Transfer) && (in.Op == "CALL" || in.Op == "CAL" || in.Op == "JCAL") {
		// Which registers a callee writes is not recorded.
		r.values = values{}
	}
	return value, registers
}
