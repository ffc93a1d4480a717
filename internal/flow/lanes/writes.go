package lanes

import (
	"math/bits"
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/sass"
)

// A writeSet has a bit for each word and each predicate that some code writes.
type writeSet struct {
	words      [(sass.RZ + mostUniformRegisters + 63) / 64]uint64
	predicates uint32
}

func (a *Analysis) writesIn(start, end int) (set writeSet) {
	set.predicates = 1 << carry
	for i := start; i < end; i++ {
		in := &a.graph.Code[i]
		if in.Is(sass.Unknown) || in.Op == "R2P" || in.Op == "UR2UP" {
			set.predicates = 1<<(carry+1) - 1
		}
		for slot := 0; in.Is(sass.Unknown) && slot < len(a.state.words); slot++ {
			set.words[slot/64] |= 1 << (slot % 64)
		}
		for j := 0; j < len(in.Accesses) && in.Accesses[j].Written; j++ {
			access := &in.Accesses[j]
			first, ok := in.First(access)
			for n := first; ok && n < first+int(access.Width); n++ {
				if access.File == sass.Predicate || access.File == sass.UniformPredicate {
					set.predicates |= 1 << predicateSlot(n, access.File == sass.UniformPredicate)
				} else if slot := a.state.slot(access.File, n); slot >= 0 {
					set.words[slot/64] |= 1 << (slot % 64)
				}
			}
		}
	}
	return set
}

func (a *Analysis) writesOfBlock(block *flow.Block, state *blockState) *writeSet {
	if !state.hasWrites {
		state.writes, state.hasWrites = a.writesIn(block.Start, block.End), true
	}
	return &state.writes
}

// writesOf is what those of some blocks write that lanes have gone through.
func (a *Analysis) writesOf(blocks []int32) *writeSet {
	var all writeSet
	for _, b := range blocks {
		state := &a.blocks[b]
		if !state.visited || state.exits[0].active.lanes|state.exits[1].active.lanes == 0 {
			continue
		}
		for i, word := range a.writesOfBlock(&a.graph.Structure().Blocks[b], state).words {
			all.words[i] |= word
		}
		all.predicates |= state.writes.predicates
	}
	return &all
}

func (a *Analysis) forget(set *writeSet, keepExact bool) {
	for i, word := range set.words {
		for ; word != 0; word &= word - 1 {
			if v := &a.state.words[64*i+bits.TrailingZeros64(word)]; !keepExact || !v.isExact() {
				*v = value{}
			}
		}
	}
	for rest := set.predicates; rest != 0; rest &= rest - 1 {
		a.state.setPredicate(bits.TrailingZeros32(rest), anyCondition)
	}
}

// callsFrom is the calls at an instruction and after it.
func (a *Analysis) callsFrom(index int) []flow.Call {
	calls := a.graph.Structure().Calls
	at, _ := slices.BinarySearchFunc(calls, index, func(c flow.Call, index int) int { return c.At - index })
	return calls[at:]
}

func (a *Analysis) callAt(index int) *flow.Call {
	if calls := a.callsFrom(index); len(calls) > 0 && calls[0].At == index {
		return &calls[0]
	}
	return nil
}

// forgetCall drops what a callee may write: everything, unless it lies in the section and calls nothing.
func (a *Analysis) forgetCall(call *flow.Call) {
	callee := call.Routine
	if callee == nil || len(a.callsFrom(callee.Start)) != len(a.callsFrom(callee.End)) {
		a.state.forgetAll()
		return
	}
	if a.calleeWrites[callee] == nil {
		a.calleeWrites[callee] = new(a.writesIn(callee.Start, callee.End))
	}
	a.forget(a.calleeWrites[callee], false)
}
