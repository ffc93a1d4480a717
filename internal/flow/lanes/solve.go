package lanes

import (
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/sass"
)

// A passage is the lanes that enter a block, or that take one of its ways out.
type passage struct {
	active crowd
	// share halves at each branch and adds up at each join, so a block with its
	// dominator's share is one where all that left the dominator meet again.
	share float64
	// split is the position in the order of the latest branch at which the lanes may have parted; 0 if none.
	split int32
}

// A view is some registers, less those that code which is not followed may have written since.
// Most blocks of a real kernel are such code, and so need no registers of their own.
type view struct {
	base      *registers
	forgotten flow.Registers
}

type blockState struct {
	position int32
	visited  bool
	// followed is false where no lane comes, in cold code, and where the data picks the lanes.
	// No access is judged there, so it is enough to forget what is written.
	followed bool
	// leavesApart is set if the lanes can take the block's branch at different times.
	leavesApart bool
	hasWrites   bool
	entry       passage
	// exits are for the first successor, and for any other.
	exits [2]passage
	after view
	// own holds the block's registers, and assumed those at the top of a loop that the last pass worked from.
	own, assumed *registers
	writes       flow.Registers
}

func (b *blockState) isPassed() bool {
	return b.visited && b.exits[0].active.lanes|b.exits[1].active.lanes != 0
}

// solve runs through the kernel, and round each outermost loop until the state at the top of
// every loop in it covers all iterations. The active lanes are those of a loop's first iteration.
func (a *Analysis) solve(resident crowd) bool {
	const mostPasses = 12
	s := a.structure
	a.blocks = slices.Grow(a.blocks[:0], len(s.Blocks))[:len(s.Blocks)]
	for position, b := range s.Order {
		state := &a.blocks[b]
		state.position, state.visited, state.followed, state.hasWrites, state.own, state.assumed = int32(position+1), false, false, false, nil, nil
	}
	clear(a.calleeWrites)
	a.spare = a.newRegisters()
	for _, b := range s.Order {
		block := &s.Blocks[b]
		switch {
		case a.isOverBudget():
			return false
		case block.Routine != &s.Routines[0]:
			return true
		case block.Loop == nil:
			a.visit(b, resident)
		case !a.blocks[b].visited:
			for pass, sites, stable := 0, len(a.sites), false; !stable; pass, stable = pass+1, a.isStable(block.Loop) {
				a.sites = a.sites[:sites]
				for _, member := range block.Loop.Blocks {
					if pass == mostPasses || a.isOverBudget() {
						return false
					}
					a.visit(member, resident)
				}
			}
		}
	}
	return true
}

// newRegisters gives a set with stale contents, from those that the analysis keeps between kernels.
func (a *Analysis) newRegisters() *registers {
	if a.used == len(a.store) {
		a.store = append(a.store, &registers{})
	}
	r := a.store[a.used]
	r.words, r.general = slices.Grow(r.words[:0], a.wordCount)[:a.wordCount], a.generalCount
	a.used++
	return r
}

// isOverBudget bounds the memory, since the registers after every followed block are kept.
func (a *Analysis) isOverBudget() bool {
	const mostWords, overhead = 1 << 22, 48
	return a.used*(a.wordCount+overhead) > mostWords
}

func (a *Analysis) visit(b int32, resident crowd) {
	block, state := &a.structure.Blocks[b], &a.blocks[b]
	diverged := false
	if block.IsEntry() {
		state.entry = passage{active: resident, share: 1}
	} else {
		diverged = a.gather(b)
	}
	state.exits, state.leavesApart, state.visited, state.followed = [2]passage{}, false, true, false
	if state.entry.active.lanes == 0 || neverReturns(block) {
		return
	}
	a.join(b, diverged)
	isHeader := block.Loop != nil && block.Loop.Header == b
	state.exits = [2]passage{state.entry, state.entry}
	taken := anyCondition
	switch state.followed = !state.entry.active.sparse && !block.Cold; {
	case state.followed:
		if a.materialise(state); isHeader {
			a.widen(state)
		}
		taken = a.run(block, state)
	case isHeader:
		state.after.forgotten.Join(new(a.writesOf(block.Loop.Blocks, func(*blockState) bool { return true })))
	default:
		state.after.forgotten.Join(a.writesOfBlock(b))
	}
	if block.Call == nil && a.graph.Code[block.End-1].Is(sass.Transfer) {
		a.branch(block, state, taken)
	}
}

func (a *Analysis) exit(from, to int32) *passage {
	if a.structure.Blocks[from].Successors[0] == to {
		return &a.blocks[from].exits[0]
	}
	return &a.blocks[from].exits[1]
}

// gather finds the lanes that enter a block, and reports whether they may come by different ways.
func (a *Analysis) gather(b int32) (diverged bool) {
	s := a.structure
	block, entry := &s.Blocks[b], passage{}
	for _, p := range block.Predecessors {
		if s.Blocks[p].Reachable && s.IsForward(p, b) {
			exit := a.exit(p, b)
			entry = passage{entry.active.or(exit.active), entry.share + exit.share, max(entry.split, exit.split)}
		}
	}
	dominator := &a.blocks[block.Dominator]
	diverged = entry.split >= dominator.position
	if entry.share == dominator.entry.share && entry.share > 0 && len(block.Predecessors) > 1 && entry.active.lanes == dominator.entry.active.lanes {
		entry = dominator.entry
	}
	a.blocks[b].entry = entry
	return diverged
}

// join sets a block's view to the state at its top, from the edges that lead on to it.
func (a *Analysis) join(b int32, diverged bool) {
	s := a.structure
	block, state := &s.Blocks[b], &a.blocks[b]
	state.after = view{}
	var last *registers
	for _, p := range block.Predecessors {
		from := &a.blocks[p]
		switch {
		case !s.Blocks[p].Reachable:
			continue
		case !s.IsForward(p, b):
			if !s.Dominates(b, p) {
				// A cycle with two ways in is no loop that widen sees.
				state.after.forgotten = flow.AllRegisters
			}
			continue
		case a.exit(p, b).active.lanes == 0:
			continue
		case last == nil:
			state.after.base = from.after.base
		case from.after.base != last:
			a.takeOver(state)
			state.own.merge(from.after.base, diverged)
		}
		last = from.after.base
		state.after.forgotten.Join(&from.after.forgotten)
		for loop := s.Blocks[p].Loop; from.leavesApart && loop != nil && !loop.Contains(block); loop = loop.Parent {
			// Where a loop is not followed, its header has forgotten all that it writes.
			if a.blocks[loop.Header].followed {
				state.after.forgotten.Join(new(a.writesOf(loop.Blocks, (*blockState).isPassed)))
			}
		}
	}
	switch {
	case last == nil:
		a.takeOver(state)
	case diverged && state.after.base == state.own:
		// Two values that look alike may differ in the part that is not known.
		between := s.Order[a.blocks[block.Dominator].position : state.position-1]
		state.own.forget(new(a.writesOf(between, func(b *blockState) bool { return b.followed && b.isPassed() })), true)
	}
}

// takeOver makes a block's view one of its own registers, which it may then change.
func (a *Analysis) takeOver(state *blockState) {
	if state.own == nil {
		state.own = a.newRegisters()
	}
	switch state.after.base {
	case state.own:
	case nil:
		state.own.forgetAll()
	default:
		state.own.copyFrom(state.after.base)
	}
	state.after.base = state.own
}

// materialise leaves all that a block's view says in its own registers.
func (a *Analysis) materialise(state *blockState) {
	if a.takeOver(state); state.after.forgotten != (flow.Registers{}) {
		state.own.forget(&state.after.forgotten, false)
		state.after.forgotten = flow.Registers{}
	}
}

func (r *registers) merge(other *registers, diverged bool) {
	words := r.words[:len(other.words)]
	for i, v := range other.words {
		switch {
		case v == words[i]:
		case diverged:
			words[i] = value{}
		default:
			words[i] = either(words[i], v)
		}
	}
	r.guarded |= other.guarded
	for i := range other.predicates {
		if other.predicates[i] != r.predicates[i] {
			r.predicates[i] = r.predicates[i].merged(other.predicates[i], diverged)
		}
	}
}

// widen makes the state at the top of a loop cover what earlier passes brought round.
func (a *Analysis) widen(header *blockState) {
	if header.assumed == nil {
		header.assumed = a.newRegisters()
	} else {
		header.own.merge(header.assumed, false)
	}
	header.assumed.copyFrom(header.own)
}

// isStable brings each loop's last state round to its top, and reports whether that changed nothing.
func (a *Analysis) isStable(outermost *flow.Loop) bool {
	s, stable := a.structure, true
	for _, b := range outermost.Blocks {
		loop, header, latches := s.Blocks[b].Loop, &a.blocks[b], 0
		if loop.Header != b || !header.followed {
			continue
		}
		a.spare.copyFrom(header.assumed)
		for _, p := range s.Blocks[b].Predecessors {
			if latch := &a.blocks[p]; s.Blocks[p].Reachable && loop.Contains(&s.Blocks[p]) && a.exit(p, b).active.lanes != 0 {
				// Lanes that come round by different ways need not be in the same iteration.
				latches++
				a.spare.merge(latch.after.base, latches > 1 && latch.entry.split >= header.position)
				if !latch.followed {
					a.spare.forget(&latch.after.forgotten, false)
				}
			}
		}
		if !slices.Equal(a.spare.words, header.assumed.words) || a.spare.predicates != header.assumed.predicates {
			stable, a.spare, header.assumed = false, header.assumed, a.spare
		}
	}
	return stable
}

// run executes a block, and gives the condition under which its last instruction branches.
func (a *Analysis) run(block *flow.Block, state *blockState) condition {
	code := a.graph.Code
	step := step{Analysis: a, registers: state.own}
	for i := block.Start; i < block.End; i++ {
		if step.begin(&code[i]); step.isAccess {
			step.record(i, state.entry.active)
		}
		step.execute()
	}
	in, taken := step.in, step.guard
	if block.Call != nil {
		state.own.forget(a.writesOfCall(block.Call), false)
	}
	if !in.Is(sass.Transfer) || len(block.Successors) > 2 || in.Op == "BRX" || in.Has("DIV") || in.Has("CONV") {
		return anyCondition
	}
	for i := range in.Operands {
		if o := &in.Operands[i]; isPredicate(o) || o.Kind == sass.Name {
			taken = taken.and(step.condition(o))
		}
	}
	return taken
}

// branch shares the lanes out among a block's successors.
func (a *Analysis) branch(block *flow.Block, state *blockState, taken condition) {
	exits, entry := &state.exits, &state.entry
	if len(block.Successors) == 1 {
		if in := &a.graph.Code[block.End-1]; in.Op == "EXIT" || in.Op == "RET" {
			exits[0].active, exits[0].share = entry.active.and(taken.no), entry.share/2
		}
		return
	}
	share := entry.share / float64(max(len(block.Successors), 1))
	exits[0].active, exits[0].share, exits[1].active, exits[1].share = entry.active.and(taken.yes), share, entry.active.and(taken.no), share
	splits := taken.splits && exits[0].active.lanes != 0 && exits[1].active.lanes != 0
	if splits {
		exits[0].split, exits[1].split = state.position, state.position
	}
	state.leavesApart = splits || block.Loop != nil && entry.split >= a.blocks[block.Loop.Header].position
	if len(block.Successors) != 2 {
		return
	}
	for i, next := range block.Successors {
		switch comesRound := block.Loop != nil && block.Loop.Header == next; {
		case comesRound:
			// Every lane leaves in the end.
			exits[1-i] = *entry
		case a.structure.Blocks[next].Cold && !block.Cold:
			exits[i].share, exits[1-i] = 0, *entry
		}
	}
}
