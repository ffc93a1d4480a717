package ceiling

import (
	"slices"
	"sync"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/sass"
)

// A workshop is what one goroutine reuses from body to body.
type workshop struct {
	kinds sass.PerForm[*kind]
	steps []step
}

var workshops = sync.Pool{New: func() any { return &workshop{} }}

// fromMachineCode costs a path for an architecture.
func fromMachineCode(code *addresses, path *Path, timing *arch.Timing) *Body {
	w := workshops.Get().(*workshop)
	defer workshops.Put(w)
	body := w.sketch(code, path, timing)
	if body.steps = slices.Clone(body.steps); timing.Pipeline != nil {
		body.scheduled = true
		for i, index := range path.Instructions {
			body.steps[i].schedule(&code.graph.Code[index])
		}
	}
	return body
}

// sketch makes a body that is enough for the per-unit bound, and lasts until the next is made.
func (w *workshop) sketch(code *addresses, path *Path, timing *arch.Timing) *Body {
	w.steps = slices.Grow(w.steps[:0], len(path.Instructions))[:len(path.Instructions)]
	g, body := code.graph, &Body{Timing: timing, steps: w.steps}
	body.CodeBytes, body.Doubts.Calls = g.Bytes(distinct(path.Instructions, len(g.Code))), path.opaqueCalls
	memory := traffic{addresses: code}
	for i, index := range path.Instructions {
		in := &g.Code[index]
		k := *w.kinds.Of(in.Form, kindOf)
		s := &body.steps[i]
		*s = step{offset: in.Offset, passes: 1, leastPasses: 1, stall: in.Control().Stall}
		s.assign(k.class, timing)
		s.paired = s.stall == 0 && timing.SM < 70
		s.taken = in.Is(sass.Transfer) && path.Instructions[(i+1)%len(path.Instructions)] != index+1
		switch {
		case in.Is(sass.Unknown):
			body.Doubts.Undecoded++
		case in.Guard().Never():
			s.assign(arch.IssueOnly, timing)
		case k.products > 0:
			s.uses[0].Cycles = matrixCycles(timing, k.class, k.products, k.asynchronous)
			s.queued = k.asynchronous
		case k.class == arch.SharedAccess || k.class == arch.GlobalAccess:
			memory.cost(body, s, index, k.accessBytes)
		}
		if k.asynchronous {
			body.Doubts.Asynchronous++
		}
		if !k.mayMove || !in.IsZero(&in.Operands[1]) {
			body.addFLOP(precisionOf(k.class), k.flop)
			body.IntegerOps += k.integerOps
		}
	}
	return body
}

// distinct counts the instructions of a path once, however often it calls them.
func distinct(instructions []int, codeLength int) int {
	seen, count := make([]bool, codeLength), 0
	for _, index := range instructions {
		if !seen[index] {
			seen[index] = true
			count++
		}
	}
	return count
}

// schedule copies the compiler's control codes, and finds the registers that are read.
func (s *step) schedule(in *sass.Instruction) {
	control := in.Control()
	s.yield, s.wait = control.Yield, control.Wait
	s.writeBarrier, s.readBarrier = control.WriteBarrier, control.ReadBarrier
	slot := 0
	for i := range in.Operands {
		o := &in.Operands[i]
		if o.Written && o.Kind == sass.Register {
			s.words = o.Width
		}
		if o.Written || o.IsPredicate() || slot == sourceSlots {
			continue
		}
		// A move's only source lies in the second slot.
		if slot == 0 && in.Op == "MOV" {
			slot++
		}
		if o.Kind == sass.Register && !in.IsZero(o) && !s.queued && !in.Is(sass.Transfer) {
			s.sources[slot] = source{uint8(in.Value(o)), min(o.Width, 8), control.Reuse>>slot&1 != 0}
		}
		slot++
	}
}
