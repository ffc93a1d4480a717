package rules

import (
	"math"
	"slices"

	"github.com/warpvet/warpvet/internal/abi"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
)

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
	// uses are the other accesses to it.
	uses []int
}

func (p *Pass) localMemory() *localMemory {
	if p.local != nil {
		return p.local
	}
	p.local = &localMemory{}
	accesses := p.hot(isa.Local)
	if len(accesses) == 0 {
		return p.local
	}
	g := p.Graph
	local := p.local
	spills := Spills(p.Graph)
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
	for _, index := range p.withoutCopies(others, local.copies) {
		switch {
		case p.hasFixedAddress(index):
			local.fixed = append(local.fixed, index)
		default:
			local.indexed = append(local.indexed, index)
		}
	}
	return local
}

// withoutCopies leaves out the accesses to copied parameters, and gives each copy its uses.
func (p *Pass) withoutCopies(accesses []int, copies []parameterCopy) []int {
	for i := range copies {
		c := &copies[i]
		start := int64(math.MaxInt32)
		for _, store := range c.stores {
			if offset, known := p.frameOffset(store); known {
				start = min(start, offset)
			}
		}
		accesses = slices.DeleteFunc(accesses, func(at int) bool {
			if slices.Contains(c.stores, at) {
				return true
			}
			offset, known := p.frameOffset(at)
			isUse := known && start <= offset && offset < start+int64(p.Function.Parameters[c.number].Bytes)
			if isUse {
				c.uses = append(c.uses, at)
			}
			return isUse
		})
	}
	return accesses
}

// frameOffset is where in the kernel's frame an access goes if its index is 0.
func (p *Pass) frameOffset(at int) (int64, bool) {
	const depth = 4
	in := &p.Graph.Code[at]
	offset, known := p.aboveStackPointer(p.Graph.BaseOf(at), depth)
	return offset + in.AddressOf(in.Address).Offset, known && p.Graph.BlockOf(at).Routine.Start == 0
}

func (p *Pass) aboveStackPointer(u flow.Use, depth int) (offset int64, known bool) {
	if u.File == isa.Register && u.Register == abi.StackPointer {
		return 0, true
	}
	at := p.Graph.Writer(u)
	if at < 0 || depth == 0 {
		return 0, false
	}
	in := &p.Graph.Code[at]
	terms := in.Sources
	switch _, _, addend, _ := in.Shift(); {
	case addend != nil:
		terms = []*isa.Operand{addend}
	case in.Op == isa.IMAD && len(terms) == 3 && in.Alias() != isa.AddAlias:
		terms = terms[2:]
	case in.Op == isa.IMAD && len(terms) == 3:
		terms = []*isa.Operand{terms[0], terms[2]}
	case !in.Is(isa.Addition) && in.Copied() == nil:
		return 0, false
	}
	for _, o := range terms {
		if o.Kind == isa.Integer {
			offset += int64(int32(in.Value(o)))
		} else if o.IsData() && !known {
			if base, isBase := p.aboveStackPointer(p.Graph.UseOf(at, o), depth-1); isBase {
				offset, known = offset+base, true
			}
		}
	}
	return offset, known
}

// feedsPrintf reports whether a store is in the block that calls printf.
func (p *Pass) feedsPrintf(index int) bool {
	call := p.Graph.BlockOf(index).Call
	return p.Graph.Code[index].Is(isa.Store) && call != nil && call.Symbol == printf && p.hasFixedAddress(index)
}

func (p *Pass) hasFixedAddress(index int) bool {
	const depth = 6
	in := &p.Graph.Code[index]
	address := in.AddressOf(in.Address)
	uniform := flow.Use{At: index, File: isa.UniformRegister, Register: int(address.Uniform)}
	return p.isFixed(p.Graph.BaseOf(index), depth) && p.isFixed(uniform, depth)
}

// isFixed reports whether a register is a sum of the stack pointer, immediates and the driver's
// constants. What a called function is handed counts as fixed: the index, if any, is the caller's.
func (p *Pass) isFixed(u flow.Use, depth int) bool {
	if u.Register == isa.RZ || u.File == isa.Register && u.Register == abi.StackPointer {
		return true
	}
	at := p.Graph.Writer(u)
	if depth == 0 || p.Graph.IsCarried(u, at) {
		return false
	} else if at < 0 {
		return p.Graph.BlockOf(u.At).Routine.Start > 0 || !p.Function.Kernel
	}
	in := &p.Graph.Code[at]
	if !in.Is(isa.Addition) && in.Copied() == nil {
		return false
	}
	return !slices.ContainsFunc(in.Sources, func(o *isa.Operand) bool {
		if o.Kind == isa.Constant {
			return in.AddressOf(o).Bank != abi.ParameterBank || in.Value(o) >= int64(p.Function.ParameterBase) && p.Function.Kernel
		}
		return o.IsData() && !p.isFixed(p.Graph.UseOf(at, o), depth-1)
	})
}

// findParameterCopies looks for stores that lay most of a parameter out in the frame as it lies in the constant bank.
func (p *Pass) findParameterCopies(accesses []int) []parameterCopy {
	const smallest = 12
	f := p.Function
	code := p.Graph.Code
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
		at := place{number, 0}
		bytes := f.Parameters[number].Bytes
		if !isIndexed {
			at.shift = offset - int(code[index].Value(code[index].Address))
			bytes = code[index].AccessBytes
		}
		if copies[at].stores == nil {
			places = append(places, at)
		}
		copies[at] = parameterCopy{
			number: number, stores: append(copies[at].stores, index), bytes: min(copies[at].bytes+bytes, f.Parameters[number].Bytes),
		}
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
	data := p.Graph.Code[store].Find(isa.Register)
	if data == nil || !p.Graph.Code[store].Is(isa.Store) {
		return 0, false, false
	}
	at, word := p.Graph.Producer(p.Graph.UseOf(store, data))
	if at < 0 {
		return 0, false, false
	}
	in := &p.Graph.Code[at]
	from := in.Copied()
	if from == nil || from.Kind != isa.Constant {
		return 0, false, false
	}
	address := in.AddressOf(from)
	return int(address.Offset) + 4*word, address.Base != isa.RZ || address.Uniform != isa.RZ, address.Bank == abi.ParameterBank
}

// onlyCopies reports whether there is a loop, with no access but local stores.
func (p *Pass) onlyCopies(loop *flow.Loop) bool {
	return loop != nil && len(p.inLoop(loop, func(in *isa.Instruction) bool {
		return in.Is(isa.Load|isa.Store|isa.Atomic) && in.Op != isa.STL
	})) == 0
}
