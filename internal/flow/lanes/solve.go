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
	split int
}

type blockState struct {
	position int
	visited  bool
	entry    passage
	// exits are for the first successor, and for any other.
	exits [2]passage
	// leavesApart is set if the lanes can take the block's branch at different times.
	leavesApart bool
	after       registers
	// assumed is the state at the top of a loop that the last pass worked from.
	assumed   registers
	writes    writeSet
	hasWrites bool
}

// solve runs through the kernel, and round each outermost loop until the state at the top of
// every loop in it covers all iterations. The active lanes are those of a loop's first iteration.
func (a *Analysis) solve(resident crowd, general, words int) bool {
	const mostPasses = 12
	s := a.graph.Structure()
	a.blocks = slices.Grow(a.blocks[:0], len(s.Blocks))[:len(s.Blocks)]
	a.slab = slices.Grow(a.slab[:0], (len(a.blocks)+1)*words)
	part := func(i int) []value { return a.slab[i*words : (i+1)*words : (i+1)*words] }
	a.state = registers{words: part(len(a.blocks)), general: general}
	for b := range a.blocks {
		a.blocks[b].visited, a.blocks[b].hasWrites, a.blocks[b].after.words = false, false, part(b)
	}
	for position, b := range s.Order {
		a.blocks[b].position = position + 1
	}
	clear(a.calleeWrites)
	for _, b := range s.Order {
		block := &s.Blocks[b]
		switch {
		case block.Routine != &s.Routines[0]:
			return true
		case block.Loop == nil:
			a.visit(b, resident)
		case !a.blocks[b].visited:
			for pass, sites, stable := 0, len(a.sites), false; !stable; pass, stable = pass+1, a.isStable(block.Loop) {
				if a.sites = a.sites[:sites]; pass == mostPasses {
					return false
				}
				for _, member := range block.Loop.Blocks {
					a.visit(member, resident)
				}
			}
		}
	}
	return true
}

func (a *Analysis) visit(b int32, resident crowd) {
	block, state := &a.graph.Structure().Blocks[b], &a.blocks[b]
	if block.IsEntry() {
		a.state.forgetAll()
		state.entry = passage{active: resident, share: 1}
	} else {
		a.join(b)
	}
	if block.Loop != nil && block.Loop.Header == b {
		a.widen(b)
	}
	a.run(block, state)
}

func (a *Analysis) exit(from, to int32) passage {
	if a.graph.Structure().Blocks[from].Successors[0] == to {
		return a.blocks[from].exits[0]
	}
	return a.blocks[from].exits[1]
}

// join makes the state at the top of a block from the edges that lead on to it.
func (a *Analysis) join(b int32) {
	s := a.graph.Structure()
	block, entry := &s.Blocks[b], passage{}
	for _, p := range block.Predecessors {
		if s.Blocks[p].Reachable && s.IsForward(p, b) {
			exit := a.exit(p, b)
			entry = passage{entry.active.or(exit.active), entry.share + exit.share, max(entry.split, exit.split)}
		}
	}
	dominator := &a.blocks[block.Dominator]
	diverged, ways := entry.split >= dominator.position, 0
	if entry.share == dominator.entry.share && entry.share > 0 && len(block.Predecessors) > 1 && entry.active.lanes == dominator.entry.active.lanes {
		entry = dominator.entry
	}
	a.blocks[b].entry = entry
	for _, p := range block.Predecessors {
		switch {
		case !s.Blocks[p].Reachable:
		case !s.IsForward(p, b):
			if !s.Dominates(b, p) {
				// A cycle with two ways in is no loop that widen sees.
				a.state.forgetAll()
				return
			}
		case a.exit(p, b).active.lanes == 0:
		case ways == 0:
			ways++
			a.state.copyFrom(&a.blocks[p].after)
		default:
			ways++
			a.state.merge(&a.blocks[p].after, diverged)
		}
	}
	if ways == 0 {
		a.state.forgetAll()
	}
	if diverged && ways > 1 {
		// Two values that look alike may differ in the part that is not known.
		a.forget(a.writesOf(s.Order[dominator.position:a.blocks[b].position-1]), true)
	}
	for _, p := range block.Predecessors {
		for loop := s.Blocks[p].Loop; loop != nil && !loop.Contains(block) && a.blocks[p].leavesApart; loop = loop.Parent {
			a.forget(a.writesOf(loop.Blocks), false)
		}
	}
}

func (r *registers) merge(other *registers, diverged bool) {
	for i, v := range other.words {
		switch {
		case v == r.words[i]:
		case diverged:
			r.words[i] = value{}
		default:
			r.words[i] = either(r.words[i], v)
		}
	}
	r.guarded |= other.guarded
	for i, c := range other.predicates {
		if c != r.predicates[i] {
			r.predicates[i] = r.predicates[i].merged(c, diverged)
		}
	}
}

// widen makes the state at the top of a loop cover what earlier passes brought round.
func (a *Analysis) widen(header int32) {
	state := &a.blocks[header]
	if state.visited {
		a.state.merge(&state.assumed, false)
	}
	state.assumed.copyFrom(&a.state)
}

// isStable brings each loop's last state round to its top, and reports whether that changed nothing.
func (a *Analysis) isStable(outermost *flow.Loop) bool {
	s, stable := a.graph.Structure(), true
	for _, loop := range s.Loops {
		header, latches := &a.blocks[loop.Header], 0
		if !outermost.Contains(&s.Blocks[loop.Header]) {
			continue
		}
		a.state.copyFrom(&header.assumed)
		for _, p := range s.Blocks[loop.Header].Predecessors {
			if a.blocks[p].visited && loop.Contains(&s.Blocks[p]) && a.exit(p, loop.Header).active.lanes != 0 {
				// Lanes that come round by different ways need not be in the same iteration.
				latches++
				a.state.merge(&a.blocks[p].after, latches > 1 && a.blocks[p].entry.split >= header.position)
			}
		}
		if !slices.Equal(a.state.words, header.assumed.words) || a.state.predicates != header.assumed.predicates {
			stable = false
			header.assumed.copyFrom(&a.state)
		}
	}
	return stable
}

func (a *Analysis) run(block *flow.Block, state *blockState) {
	code := a.graph.Code
	state.exits, state.leavesApart, state.visited = [2]passage{}, false, true
	var call *flow.Call
	if last := &code[block.End-1]; last.Is(sass.Transfer) && last.Op != "BRA" {
		call = a.callAt(block.End - 1)
	}
	if state.entry.active.lanes == 0 || block.Cold && call != nil && call.Symbol == "__assertfail" {
		return
	}
	// No access is judged where the data picks the lanes, so it is enough to forget what is written there.
	skipped := state.entry.active.sparse || block.Cold
	if skipped {
		a.forget(a.writesOfBlock(block, state), false)
	}
	for i := block.Start; i < block.End && !skipped; i++ {
		step := a.begin(&a.state, &code[i])
		if step.in.Is(sass.Global | sass.Shared) {
			step.record(i, state.entry.active)
		}
		step.execute()
	}
	state.exits = [2]passage{state.entry, state.entry}
	if call != nil {
		a.forgetCall(call)
	} else if code[block.End-1].Is(sass.Transfer) {
		a.branch(block, state)
	}
	// The next block fills the working state afresh, so it can have this one's old memory.
	state.after, a.state = a.state, registers{words: state.after.words, general: a.state.general}
}

// branch shares the lanes out among a block's successors.
func (a *Analysis) branch(block *flow.Block, state *blockState) {
	s, in := a.graph.Structure(), &a.graph.Code[block.End-1]
	step := a.begin(&a.state, in)
	taken := step.guard
	for i := range in.Operands {
		if o := &in.Operands[i]; isPredicate(o) || o.Kind == sass.Name {
			taken = taken.and(step.condition(o))
		}
	}
	if len(block.Successors) > 2 || in.Op == "BRX" || in.Has("DIV") || in.Has("CONV") {
		taken = anyCondition
	}
	exits, entry := &state.exits, state.entry
	if len(block.Successors) == 1 {
		if in.Op == "EXIT" || in.Op == "RET" {
			exits[0].active, exits[0].share = entry.active.and(taken.no), entry.share/2
		}
		return
	}
	for i, side := range [2]crowd{taken.yes, taken.no} {
		exits[i].active, exits[i].share = entry.active.and(side), entry.share/float64(max(len(block.Successors), 1))
	}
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
			exits[1-i] = entry
		case s.Blocks[next].Cold && !block.Cold:
			exits[i].share, exits[1-i] = 0, entry
		}
	}
}
