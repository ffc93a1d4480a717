package rules

import (
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/sass"
)

// seriousLocalShare is lower than seriousShare because local memory also crowds the L1 cache.
const seriousLocalShare = 0.08

// localMemory sorts the hot local loads and stores by cause. Those of printf's
// arguments and of a callee's saved registers are in none of its lists.
type localMemory struct {
	spills []int
	// indexed have an address that is worked out at run time.
	indexed []int
	// fixed are the others: they fill or read an array, or an object whose address is taken.
	fixed  []int
	copies []parameterCopy
}

// A parameterCopy is the stores that put one kernel parameter in the frame.
type parameterCopy struct {
	number int
	stores []int
	bytes  int
}

func (p *Pass) localMemory() *localMemory {
	if p.local != nil {
		return p.local
	}
	p.local = &localMemory{}
	accesses := p.hot(sass.Local)
	if len(accesses) == 0 {
		return p.local
	}
	g, local, spills := p.Graph, p.local, Spills(p.Graph)
	var others []int
	for _, index := range accesses {
		_, isSlot := frameSlot(&g.Code[index])
		if _, isSpill := slices.BinarySearch(spills, index); isSpill {
			local.spills = append(local.spills, index)
		} else if (!isSlot || !isCalleeSave(g, index)) && !p.feedsPrintf(index) {
			others = append(others, index)
		}
	}
	local.copies = p.findParameterCopies(others)
	for _, index := range others {
		switch {
		case slices.ContainsFunc(local.copies, func(c parameterCopy) bool { return slices.Contains(c.stores, index) }):
		case p.hasFixedAddress(index):
			local.fixed = append(local.fixed, index)
		default:
			local.indexed = append(local.indexed, index)
		}
	}
	return local
}

// feedsPrintf reports whether a store is in the block that calls printf.
func (p *Pass) feedsPrintf(index int) bool {
	call := p.Graph.BlockOf(index).Call
	return p.Graph.Code[index].Is(sass.Store) && call != nil && call.Symbol == printf && p.hasFixedAddress(index)
}

func (p *Pass) hasFixedAddress(index int) bool {
	const depth = 6
	in := &p.Graph.Code[index]
	address := in.Address(in.Find(sass.Memory))
	return p.isFixed(use{index, sass.Register, int(address.Base)}, depth) && p.isFixed(use{index, sass.UniformRegister, int(address.Uniform)}, depth)
}

// isFixed reports whether a register is a sum of the stack pointer, immediates and the driver's
// constants. What a called function is handed counts as fixed: the index, if any, is the caller's.
func (p *Pass) isFixed(u use, depth int) bool {
	if u.register == sass.RZ || u.file == sass.Register && u.register == stackPointer {
		return true
	}
	at := p.writer(u)
	if depth == 0 || p.isCarried(u, at) {
		return false
	} else if at < 0 {
		return p.Graph.BlockOf(u.at).Routine.Start > 0 || !p.Function.Kernel
	}
	in := &p.Graph.Code[at]
	if !isAddition(in) && copied(in) == nil {
		return false
	}
	return !slices.ContainsFunc(sources(in, nil), func(o *sass.Operand) bool {
		if o.Kind == sass.Constant {
			return in.Address(o).Bank != 0 || in.Value(o) >= int64(p.Function.ParameterBase) && p.Function.Kernel
		}
		return o.IsData() && !p.isFixed(p.useOf(at, o), depth-1)
	})
}

// findParameterCopies looks for stores that lay most of a parameter out in the frame as it lies in the constant bank.
func (p *Pass) findParameterCopies(accesses []int) []parameterCopy {
	const smallest = 12
	f, code := p.Function, p.Graph.Code
	if !f.Kernel || !slices.ContainsFunc(f.Parameters, func(parameter model.Parameter) bool { return parameter.Bytes >= smallest }) {
		return nil
	}
	type place struct{ number, shift int }
	var places []place
	copies := map[place]parameterCopy{}
	for _, index := range accesses {
		source, isIndexed, found := p.storedConstant(index)
		offset := source - f.ParameterBase
		number := slices.IndexFunc(f.Parameters, func(parameter model.Parameter) bool {
			// A loop that copies may have the parameter's place in its index.
			within := parameter.Offset <= offset && offset < parameter.Offset+parameter.Bytes || isIndexed && offset < 0
			return within && parameter.Bytes >= smallest && (parameter.Bytes <= f.StackBytes || p.Module.Unlinked)
		})
		if !found || number < 0 || isIndexed && !p.onlyCopies(p.Graph.BlockOf(index).Loop) {
			continue
		}
		at, bytes := place{number, 0}, f.Parameters[number].Bytes
		if !isIndexed {
			at.shift, bytes = offset-int(code[index].Value(code[index].Find(sass.Memory))), code[index].AccessBytes()
		}
		if copies[at].stores == nil {
			places = append(places, at)
		}
		copies[at] = parameterCopy{number, append(copies[at].stores, index), min(copies[at].bytes+bytes, f.Parameters[number].Bytes)}
	}
	var whole []parameterCopy
	for _, at := range places {
		if c := copies[at]; c.bytes >= smallest && 2*c.bytes >= f.Parameters[c.number].Bytes {
			whole = append(whole, c)
		}
	}
	return whole
}

// storedConstant is the place in constant bank 0 from which a store's first word comes.
func (p *Pass) storedConstant(store int) (offset int, isIndexed, found bool) {
	data, ok := p.storedBy(store)
	if !ok || !p.Graph.Code[store].Is(sass.Store) {
		return 0, false, false
	}
	at, word := p.producer(data)
	if at < 0 {
		return 0, false, false
	}
	in := &p.Graph.Code[at]
	from := copied(in)
	if from == nil || from.Kind != sass.Constant {
		return 0, false, false
	}
	address := in.Address(from)
	return int(address.Offset) + 4*word, address.Base != sass.RZ || address.Uniform != sass.RZ, address.Bank == 0
}

// onlyCopies reports whether there is a loop, with no access but local stores.
func (p *Pass) onlyCopies(loop *flow.Loop) bool {
	return loop != nil && len(p.inLoop(loop, func(in *sass.Instruction) bool { return in.Is(sass.Load|sass.Store|sass.Atomic) && in.Op != "STL" })) == 0
}
