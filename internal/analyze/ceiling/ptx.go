package ceiling

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/ptx"
)

// A ptxLoop is the instructions from a branch's target to the branch, by index.
type ptxLoop struct{ first, last, depth int }

// backwardBranches finds a function's loops, and orders them as HottestFirst does.
func backwardBranches(f *ptx.Function) []ptxLoop {
	ends := make([]int, len(f.Instructions))
	for i := range f.Instructions {
		if target := f.Instructions[i].Target; target >= 0 && target <= i {
			ends[target] = i + 1
		}
	}
	var loops []ptxLoop
	var open []int
	weights := map[int]float64{}
	for i, end := range ends {
		for len(open) > 0 && loops[open[len(open)-1]].last < i {
			open = open[:len(open)-1]
		}
		if end > 0 {
			open = append(open, len(loops))
			loops = append(loops, ptxLoop{i, end - 1, len(open)})
		}
		if len(open) > 0 {
			weights[loops[open[len(open)-1]].first] += float64(flow.RunsAtDepth(len(open)))
		}
	}
	slices.SortStableFunc(loops, func(a, b ptxLoop) int { return cmp.Compare(weights[b.first], weights[a.first]) })
	return loops
}

// ptxPath is the longest way forwards through a loop; it runs inner loops once.
func ptxPath(f *ptx.Function, loop ptxLoop) *Path {
	size := loop.last - loop.first + 1
	// length is of the longest way from each instruction to the end, or 0 if there is none.
	length, next, ways := make([]int, size), make([]int, size), make([]int, size)
	for i := size - 1; i >= 0; i-- {
		in := &f.Instructions[loop.first+i]
		lead := func(to int) {
			if to > i && to < size && length[to] > 0 {
				if ways[i]++; length[to]+1 > length[i] {
					length[i], next[i] = length[to]+1, to
				}
			}
		}
		leaves := in.Op() == "ret" || in.Op() == "exit"
		if lead(in.Target - loop.first); in.Guard != "" || !leaves && in.Target <= loop.first+i {
			lead(i + 1)
		}
		if length[i] == 0 && (i == size-1 || leaves && loop.depth == 0) {
			length[i] = 1
		}
	}
	path := &Path{}
	for i, more := 0, size > 0; more; i, more = next[i], next[i] > 0 {
		path.Instructions = append(path.Instructions, loop.first+i)
		if target := f.Instructions[loop.first+i].Target; target > loop.first && target <= loop.first+i {
			path.InnerLoops++
		}
		if ways[i] > 1 {
			path.Choices++
		}
	}
	return path
}

// fromPTX costs a path by the usual lowering of each instruction.
func fromPTX(f *ptx.Function, path *Path, timing *arch.Timing) *Body {
	body, gone := &Body{Timing: timing}, fused(f, path, timing.SM)
	for _, index := range path.Instructions {
		in := &f.Instructions[index]
		lowered := lower(in, timing.SM)
		if gone[index] {
			lowered = lowering{}
		} else if lowered == nil {
			body.Doubts.Undecoded++
			lowered = lowering{arch.IntegerAdd: 1}
		}
		for class := range arch.ClassCount {
			for range lowered[class] {
				s := body.newStep(class)
				body.refine(&s, in)
				body.steps = append(body.steps, s)
			}
		}
		body.count(in)
	}
	// An instruction is 16 bytes from sm_70; before, 8 and a share of a control word.
	if body.CodeBytes = 16 * len(body.steps); timing.SM < 70 {
		body.CodeBytes = 32 * len(body.steps) / 3
	}
	return body
}

// IsKnownPTX reports whether any of the instructions has a type and a lowering, as no word of prose has.
func IsKnownPTX(f *ptx.Function) bool {
	return slices.ContainsFunc(f.Instructions, func(in ptx.Instruction) bool { return strings.Contains(in.Name, ".") && lower(&in, 90) != nil })
}

var (
	ptxShape  = regexp.MustCompile(`\.m(\d+)n(\d+)k(\d+)`)
	ptxVector = regexp.MustCompile(`\.[vx]([248])\b`)
	ptxBits   = regexp.MustCompile(`\.[busf](8|16|32|64|128)$`)
)

// refine adds what depends on an instruction's shape or width.
func (b *Body) refine(s *step, in *ptx.Instruction) {
	switch shape := ptxShape.FindStringSubmatch(in.Name); {
	case shape != nil && (in.Op() == "mma" || in.Op() == "wgmma"):
		products, grouped := number(shape[1])*number(shape[2])*number(shape[3]), in.Op() == "wgmma"
		if grouped {
			const warpsInGroup = 4
			products /= warpsInGroup
			s.assign(arch.MatrixProduct, b.Timing)
		}
		if in.Has("s32") {
			b.IntegerOps += 2 * products / arch.WarpSize
		} else {
			b.addFLOP(precisionOf(s.class), 2*products/arch.WarpSize)
		}
		switch {
		case in.Has("tf32"):
			products *= 2
		case in.Has("b1"):
			products /= 16
		case hasAny(in, "s4", "u4"):
			products /= 4
		case hasAny(in, "s8", "u8", "e4m3", "e5m2"):
			products /= 2
		}
		s.uses[0].Cycles = matrixCycles(b.Timing, s.class, products, grouped)
	case s.class == arch.SharedAccess:
		if s.passes = uint8(max(1, ptxAccessBytes(in)/4)); in.Op() == "ld" {
			// At best it is a broadcast, which takes half the wavefronts.
			s.passes = max(1, s.passes/2)
		}
		b.Doubts.SharedAddresses++
	case s.class == arch.GlobalAccess:
		s.passes = uint8(max(1, ptxAccessBytes(in)/4))
	}
}

func ptxAccessBytes(in *ptx.Instruction) int {
	bytes := 4.0
	if match := ptxBits.FindStringSubmatch(in.Name); match != nil && !strings.HasSuffix(in.Op(), "matrix") {
		bytes = number(match[1]) / 8
	}
	if match := ptxVector.FindStringSubmatch(in.Name); match != nil {
		bytes *= number(match[1])
	}
	return int(bytes)
}

var ptxOperations = byName[string](map[float64]string{
	1: "add addc sub subc mul mul24 div rem rcp sqrt rsqrt sin cos ex2 lg2 tanh",
	2: "mad madc mad24 fma", 4: "dp2a", 8: "dp4a",
})

// count adds an instruction's work as it is written, not as it is lowered.
func (b *Body) count(in *ptx.Instruction) {
	op := in.Op()
	switch class := classOfPTX[op]; {
	case op == "call":
		b.Doubts.Calls++
	case op == "wgmma" || op == "tcgen05" || op == "mbarrier" || op == "cp":
		b.Doubts.Asynchronous++
	case class == arch.GlobalAccess:
		b.Doubts.Textures++
	case op == "ld" || op == "ldu" || op == "st" || op == "atom" || op == "red" || class == arch.SharedAccess:
		switch bytes := float64(ptxAccessBytes(in)); {
		case isShared(in):
			b.SharedBytes += bytes
		case in.Has("global"):
			b.GlobalBytes += bytes
			b.Doubts.GlobalAddresses++
		case !hasAny(in, "param", "const", "local"):
			b.Doubts.Generic++
		}
	case hasAny(in, "f16x2", "bf16x2"):
		b.addFLOP(FP16, 2*ptxOperations[op])
	case isHalf(in):
		b.addFLOP(FP16, ptxOperations[op])
	case in.Has("f64"):
		b.addFLOP(FP64, ptxOperations[op])
	case in.Has("f32"):
		b.addFLOP(FP32, ptxOperations[op])
	case op == "dp2a" || op == "dp4a":
		b.IntegerOps += ptxOperations[op]
	case ptxOperations[op] > 0 || class == arch.IntegerAdd || class == arch.Shift || class == arch.Compare || class == arch.SpecialFunction:
		b.IntegerOps++
	}
}
