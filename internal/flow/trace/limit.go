package trace

import (
	"math"

	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
)

// NoLimit is the limit of what any thread may run.
const NoLimit = math.MaxInt

// ThreadLimit is a constant that threadIdx.x is below in all threads that run an instruction.
func (t *Tracer) ThreadLimit(at int) int {
	tests := t.TestsOf(at)
	for b := t.BlockNumber(at); b >= 0; b = t.s.Blocks[b].Dominator {
		for _, c := range t.Conditions(b) {
			if test, isOne := t.testOf(c); isOne && t.s.Dominates(t.BlockNumber(c.At), b) {
				tests = append(tests, test)
			}
		}
	}
	limit := NoLimit
	for _, test := range tests {
		own, _ := t.limitPassing(test)
		limit = min(limit, own)
	}
	return limit
}

// LimitOf is a constant that threadIdx.x is below in just those threads that a condition lets through.
func (t *Tracer) LimitOf(c Condition) int {
	if test, isOne := t.testOf(c); isOne {
		if limit, isExact := t.limitPassing(test); isExact {
			return limit
		}
	}
	return NoLimit
}

// testOf is what the threads pass that a condition lets through, if that is one predicate.
func (t *Tracer) testOf(c Condition) (test Test, isOne bool) {
	tests := t.TestsOf(c.At)
	if len(tests) != 1 {
		return Test{}, false
	}
	return Test{tests[0].Use, tests[0].Negated == c.Taken}, true
}

// limitPassing is not exact if a second predicate may keep out more threads.
func (t *Tracer) limitPassing(test Test) (limit int, isExact bool) {
	writers := t.Writers(test.Use)
	if len(writers) != 1 || writers[0] == Outside {
		return NoLimit, false
	}
	at := writers[0]
	in := &t.g.Code[at]
	if in.Op != isa.ISETP || in.HasAny(mod.EX, mod.XOR) || len(in.Conditions) == 0 {
		return NoLimit, false
	}
	isExact = in.Has(mod.AND) && in.IsTrue(in.Conditions[0])
	bound, isConstant := t.Constant(at, in.Sources[1])
	if !isExact && in.Has(mod.AND) == test.Negated || !isConstant || bound < 0 || !t.IsThreadX(at, in.Sources[0]) {
		return NoLimit, false
	}
	accepts := in.Modifier(mod.Relation).Accepts()
	if test.Negated {
		accepts = ^accepts
	}
	switch accepts &= mod.Less | mod.Equal | mod.Greater; {
	case accepts == mod.Less:
		return int(bound), isExact
	case accepts == mod.Less|mod.Equal, accepts == mod.Equal && bound == 0:
		return int(bound) + 1, isExact
	}
	return NoLimit, false
}

// IsThreadX reports whether an operand is threadIdx.x itself.
func (t *Tracer) IsThreadX(at int, o *isa.Operand) bool {
	_, from := t.Producer(at, o)
	return from != nil && from.Op == isa.S2R && from.Sources[0].Name == isa.ThreadX
}
