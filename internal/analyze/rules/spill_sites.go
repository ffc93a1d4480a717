package rules

import (
	"math"
	"slices"

	"github.com/warpvet/warpvet/internal/abi"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
)

// spillListWraps is the count at which the compiler's list of spills loses entries.
const spillListWraps = 8192

// Spills lists the spill loads and stores, from the compiler's marks where it wrote them all.
func Spills(g *flow.Graph) []int {
	local := 0
	for i := 0; len(g.Code) >= spillListWraps && i < len(g.Code); i++ {
		if g.Code[i].Is(isa.Local) {
			local++
		}
	}
	if !g.Module.MarksSpills || local >= spillListWraps {
		return inferSpills(g)
	}
	var spills []int
	for _, offset := range g.Function.Spills {
		if index := g.IndexAt(offset); index < len(g.Code) && g.Code[index].Is(isa.Local) && !isCalleeSave(g, index) {
			spills = append(spills, index)
		}
	}
	slices.Sort(spills)
	return spills
}

// SharedSpills lists the spills that the pragma enable_smem_spilling has put in shared memory. Only the compiler's marks show them.
func SharedSpills(g *flow.Graph) []int {
	var spills []int
	for _, offset := range g.Function.Spills {
		if index := g.IndexAt(offset); index < len(g.Code) && g.Code[index].Is(isa.Shared) {
			spills = append(spills, index)
		}
	}
	slices.Sort(spills)
	return spills
}

// AllSpills lists the spills to local memory, then those to shared memory.
func AllSpills(g *flow.Graph) []int { return append(Spills(g), SharedSpills(g)...) }

// sharedSpills lists those that normal operation runs.
func (p *Pass) sharedSpills() []int {
	return slices.DeleteFunc(SharedSpills(p.Graph), func(index int) bool { return !p.Graph.BlockOf(index).Hot() })
}

// inferSpills takes for spills the fixed slots of the frame that are both stored and
// loaded. The compiler puts arrays and call arguments below its spills, so where the
// frame's address is taken, a slot counts only above every such address. The end of the last
// array cannot be seen, so the slot must also lie at or above one that is loaded with the
// mark of a last use, which only spills get. If the registers are used up, it is enough that some slot has that mark.
func inferSpills(g *flow.Graph) []int {
	var spills []int
	for _, routine := range g.Structure().Routines {
		if !routine.Traits.Has(isa.Local) {
			continue
		}
		// uses says whether each word of the frame is stored, and whether it is loaded.
		uses := map[int64]isa.Traits{}
		var direct []int
		addressTaken, lowestRefill := int64(-1), int64(math.MaxInt64)
		for i := routine.Start; i < routine.End; i++ {
			in := &g.Code[i]
			if slot, ok := frameSlot(in); ok {
				direct = append(direct, i)
				if in.Has(mod.LU) {
					lowestRefill = min(lowestRefill, slot)
				}
				for word := range int64(max(in.AccessBytes/4, 1)) {
					uses[slot+4*word] |= in.Traits & (isa.Load | isa.Store)
				}
			} else if takesFrameAddress(in) {
				addressTaken = max(addressTaken, addedOffset(in))
			}
		}
		lowest := addressTaken + 1
		if addressTaken >= 0 && (lowestRefill == math.MaxInt64 || !registersUsedUp(g)) {
			lowest = max(lowest, lowestRefill)
		}
		for _, i := range direct {
			slot, _ := frameSlot(&g.Code[i])
			if slot >= lowest && !isCalleeSave(g, i) && uses[slot] == isa.Load|isa.Store {
				spills = append(spills, i)
			}
		}
	}
	return spills
}

// takesFrameAddress reports whether an instruction makes a value from the stack pointer.
func takesFrameAddress(in *isa.Instruction) bool {
	if !in.Is(isa.IntegerMath|isa.Move) || !in.Reads(isa.Register, abi.StackPointer) {
		return false
	}
	switch in.Op.Base() {
	case isa.MOV, isa.R2UR, isa.IMAD, isa.XMAD, isa.LEA, isa.ISCADD, isa.LOP, isa.LOP3, isa.SEL:
	default:
		if !in.Is(isa.Addition) {
			return false
		}
	}
	return !in.Writes(isa.Register, abi.StackPointer)
}

// isCalleeSave reports whether an access to the frame may keep a caller's register: a called
// function saves and restores those outside its loops.
func isCalleeSave(g *flow.Graph, index int) bool {
	block := g.BlockOf(index)
	return block.Loop == nil && (block.Routine.Start > 0 || !g.Function.Kernel)
}

// frameSlot is the offset of a local access at a fixed place in the frame.
func frameSlot(in *isa.Instruction) (int64, bool) {
	if !in.Is(isa.Local) {
		return 0, false
	}
	address := in.AddressOf(in.Address)
	return address.Offset, address.Base == abi.StackPointer && address.Uniform == isa.RZ
}

// addedOffset is the constant that an addition puts on the stack pointer.
func addedOffset(in *isa.Instruction) int64 {
	if o := in.Find(isa.Integer); o != nil && in.Is(isa.Addition) {
		return max(in.Value(o), 0)
	}
	return 0
}

func registersUsedUp(g *flow.Graph) bool {
	const mostRegisters, slack = 255, 2
	limit := g.Function.RegisterCap
	if limit == 0 {
		limit = mostRegisters
	}
	return g.Function.Registers >= limit-slack
}
