package flow

import (
	"slices"

	"github.com/warpvet/warpvet/internal/sass"
)

// Liveness says which registers are occupied at each instruction: those that it
// reads or writes, and those whose values are needed later. One value can be
// reused for one graph after another.
type Liveness struct {
	// Occupied is parallel to Graph.Code.
	Occupied []Registers

	graph *Graph
	// callAt finds the call that ends a block.
	callAt   []*Call
	blocks   []blockLiveness
	routines map[*Routine]*routineLiveness
}

// A transfer turns what is live after some code into what is live before it.
type transfer struct{ uses, kills Registers }

func (t *transfer) apply(live *Registers) {
	live.drop(&t.kills)
	live.join(&t.uses)
}

type blockLiveness struct {
	transfer
	writes Registers
	// live and defined hold at the block's start.
	live, defined Registers
}

type routineLiveness struct {
	transfer
	// order is its reachable blocks.
	order []int32
	// returned is live after its calls, and writes is all that it or its callees write.
	returned, writes Registers
}

// The calling convention, for calls whose callee cannot be seen.
const (
	stackPointer     = 1
	firstArgument    = 4
	firstCalleeSaved = 16
)

// Compute analyses a graph.
func (l *Liveness) Compute(g *Graph) {
	s := g.Structure()
	l.graph, l.Occupied = g, cleared(l.Occupied, len(g.Code))
	l.blocks, l.callAt = cleared(l.blocks, len(s.Blocks)), cleared(l.callAt, len(s.Blocks))
	l.routines = map[*Routine]*routineLiveness{}
	for r := range s.Routines {
		l.routines[&s.Routines[r]] = &routineLiveness{transfer: transfer{kills: allRegisters}}
	}
	for c := range s.Calls {
		l.callAt[s.blockOf[s.Calls[c].At]] = &s.Calls[c]
	}
	for _, b := range s.Order {
		routine := l.routines[s.Blocks[b].Routine]
		routine.order = append(routine.order, b)
		l.summariseBlock(b)
	}
	l.summariseRoutines()
	l.findDefined()
	l.solveAll()
	for _, b := range s.Order {
		l.fill(b)
	}
}

// effect is what one instruction does. A guarded write keeps the old value alive.
func (l *Liveness) effect(index int) (t transfer, writes Registers) {
	in := &l.graph.Code[index]
	t.uses, writes = Touched(in)
	if in.Guard().Always() {
		t.kills = writes
	}
	return t, writes
}

func (l *Liveness) summariseBlock(b int32) {
	block, summary := &l.graph.structure.Blocks[b], &l.blocks[b]
	for i := block.End - 1; i >= block.Start; i-- {
		t, writes := l.effect(i)
		t.apply(&summary.uses)
		summary.kills.join(&t.kills)
		summary.writes.join(&writes)
	}
}

// calleeOf is the effect of the call that ends a block, or nil. Code that cannot be
// seen is taken to follow the convention, and to read the arguments that the block set.
func (l *Liveness) calleeOf(b int32) *routineLiveness {
	call := l.callAt[b]
	if call == nil {
		return nil
	}
	if call.Routine != nil {
		return l.routines[call.Routine]
	}
	unseen := &routineLiveness{}
	unseen.uses.Add(sass.Register, firstArgument, firstCalleeSaved-firstArgument)
	unseen.uses.keep(&l.blocks[b].writes)
	unseen.writes = l.callerSaved()
	unseen.kills = unseen.writes
	return unseen
}

func (l *Liveness) callerSaved() (set Registers) {
	set.Add(sass.Register, 0, 1)
	set.Add(sass.Register, 3, min(firstCalleeSaved, l.graph.Function.Registers)-3)
	return set
}

// liveAfter is what a block's successors need, or its routine's callers if it returns.
func (l *Liveness) liveAfter(b int32, returned *Registers) (live Registers) {
	block := &l.graph.structure.Blocks[b]
	for _, next := range block.Successors {
		live.join(&l.blocks[next].live)
	}
	if block.exits && l.graph.Code[block.End-1].Op == "RET" {
		live.join(returned)
	}
	return live
}

// beforeCall moves the live set back over the callee of the call that ends a block.
func (l *Liveness) beforeCall(b int32, live *Registers) {
	if callee := l.calleeOf(b); callee != nil && IsConditional(&l.graph.Code[l.callAt[b].At]) {
		live.join(&callee.uses)
	} else if callee != nil {
		callee.apply(live)
	}
}

// solve finds what is live at each block of a routine, and returns that of its entry.
func (l *Liveness) solve(routine *routineLiveness, returned *Registers) Registers {
	if len(routine.order) == 0 {
		return *returned
	}
	for _, b := range routine.order {
		l.blocks[b].live = Registers{}
	}
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(routine.order) {
			live := l.liveAfter(b, returned)
			l.beforeCall(b, &live)
			l.blocks[b].apply(&live)
			changed = changed || live != l.blocks[b].live
			l.blocks[b].live = live
		}
	}
	return l.blocks[routine.order[0]].live
}

// summariseRoutines finds what each callee reads and surely overwrites. The compiler
// allocates registers across calls within a section as it likes, so only the code tells.
func (l *Liveness) summariseRoutines() {
	s := &l.graph.structure
	for changed := len(s.Calls) > 0; changed; {
		changed = false
		for r := len(s.Routines) - 1; r >= 0; r-- {
			routine := l.routines[&s.Routines[r]]
			if r == 0 && l.graph.Function.Kernel {
				continue
			}
			survivors := l.solve(routine, &allRegisters)
			next := transfer{uses: l.solve(routine, &Registers{}), kills: allRegisters}
			next.kills.drop(&survivors)
			writes := routine.writes
			for _, b := range routine.order {
				writes.join(&l.blocks[b].writes)
				if callee := l.calleeOf(b); callee != nil {
					writes.join(&callee.writes)
				}
			}
			changed = changed || next != routine.transfer || writes != routine.writes
			routine.transfer, routine.writes = next, writes
		}
	}
}

// findDefined finds the registers that may have been written before each block.
// Only those can be live: a guarded first write has no old value to keep.
func (l *Liveness) findDefined() {
	s := &l.graph.structure
	for r := range s.Routines {
		routine := &s.Routines[r]
		isCalled := slices.ContainsFunc(s.Calls, func(c Call) bool { return c.Routine == routine })
		if order := l.routines[routine].order; len(order) > 0 && (r == 0 && !l.graph.Function.Kernel || r > 0 && !isCalled) {
			l.blocks[order[0]].defined = allRegisters
			// Its callers cannot be seen: they get a result, and keep the saved registers.
			returned := &l.routines[routine].returned
			returned.Add(sass.Register, 2, 1)
			returned.Add(sass.Register, firstCalleeSaved, l.graph.Function.Registers-firstCalleeSaved-2)
		}
	}
	for changed := true; changed; {
		changed = false
		pass := func(to int32, defined *Registers) {
			before := l.blocks[to].defined
			l.blocks[to].defined.join(defined)
			changed = changed || before != l.blocks[to].defined
		}
		for _, b := range s.Order {
			defined := l.blocks[b].defined
			defined.join(&l.blocks[b].writes)
			if callee := l.calleeOf(b); callee != nil {
				if len(callee.order) > 0 {
					pass(callee.order[0], &defined)
				}
				defined.join(&callee.writes)
			}
			for _, next := range s.Blocks[b].Successors {
				pass(next, &defined)
			}
		}
	}
}

// solveAll solves every routine, with what its callers need after it returns.
func (l *Liveness) solveAll() {
	s := &l.graph.structure
	for changed := true; changed; {
		changed = false
		for r := range s.Routines {
			routine := l.routines[&s.Routines[r]]
			l.solve(routine, &routine.returned)
			for _, b := range routine.order {
				if call := l.callAt[b]; call != nil && call.Routine != nil {
					callee, after := l.routines[call.Routine], l.liveAfter(b, &routine.returned)
					before := callee.returned
					callee.returned.join(&after)
					changed = changed || before != callee.returned && call.Routine.Start <= s.Routines[r].Start
				}
			}
		}
	}
}

func (l *Liveness) fill(b int32) {
	block := &l.graph.structure.Blocks[b]
	live := l.liveAfter(b, &l.routines[block.Routine].returned)
	var atCall Registers
	if l.callAt[b] != nil {
		atCall = l.callerSaved()
		atCall.join(&live)
		l.beforeCall(b, &live)
	}
	// Occupied first holds what may have been written, which bounds what is live.
	defined := l.blocks[b].defined
	for i := block.Start; i < block.End; i++ {
		_, writes := Touched(&l.graph.Code[i])
		defined.join(&writes)
		l.Occupied[i] = defined
	}
	for i := block.End - 1; i >= block.Start; i-- {
		t, writes := l.effect(i)
		occupied := live
		occupied.join(&t.uses)
		occupied.join(&writes)
		occupied.Add(sass.Register, stackPointer, 1)
		l.Occupied[i].keep(&occupied)
		t.apply(&live)
	}
	l.Occupied[block.End-1].join(&atCall)
}
