package ceiling

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/ptx"
)

// A lowering is how many machine instructions of each class a PTX instruction usually becomes.
type lowering map[arch.Class]int

func (l lowering) times(n int) lowering {
	for class := range l {
		l[class] *= n
	}
	return l
}

func (l lowering) plus(class arch.Class, n int) lowering {
	l[class] += n
	return l
}

func hasAny(in *ptx.Instruction, modifiers ...string) bool {
	return slices.ContainsFunc(modifiers, in.Has)
}

func isFloat(in *ptx.Instruction) bool { return hasAny(in, "f32", "f64") || isHalf(in) }

func isHalf(in *ptx.Instruction) bool { return hasAny(in, "f16", "f16x2", "bf16", "bf16x2") }

// words is the registers that an instruction's type takes.
func words(in *ptx.Instruction) int {
	if hasAny(in, "b64", "u64", "s64", "f64") {
		return 2
	}
	return 1
}

var classOfPTX = byName[string](map[arch.Class]string{
	arch.IssueOnly:       "bra brx call ret exit trap membar fence nanosleep activemask prefetch mbarrier cp wgmma tcgen05",
	arch.IntegerAdd:      "add addc sub subc and or xor not cnot lop3 neg abs sad copysign vote",
	arch.Shift:           "shl shr shf prmt bfe bfi",
	arch.Compare:         "set setp selp slct min max testp",
	arch.IntegerMultiply: "mul24 mad24 dp4a dp2a",
	arch.SpecialFunction: "popc clz bfind brev ex2 lg2 tanh",
	arch.Shuffle:         "shfl match",
	arch.WarpReduce:      "redux",
	arch.BlockBarrier:    "bar barrier",
	arch.SharedAccess:    "ldmatrix stmatrix",
	arch.GlobalAccess:    "tex tld4 suld sust",
	arch.MatrixProduct:   "mma",
})

// lower gives nil for an instruction that it does not know, and an empty lowering for one that folds into another.
func lower(in *ptx.Instruction, sm arch.SM) lowering {
	switch op := in.Op(); op {
	case "mov", "cvta":
		return lowering{}
	case "ld", "ldu", "st", "atom", "red":
		return lowerAccess(in, sm)
	case "shl", "shr":
		if count, _ := immediate(in); count == 32 {
			return lowering{}
		}
	case "cvt":
		return lowerConversion(in, sm)
	case "sin", "cos":
		return lowering{arch.FloatArithmetic: 1, arch.SpecialFunction: 1}
	case "div", "rem", "rcp", "sqrt", "rsqrt":
		if isFloat(in) {
			return lowerRoot(in, sm)
		}
		return lowerDivision(in, sm)
	case "add", "sub", "mul", "mad", "madc", "fma", "neg", "abs":
		switch {
		case isFloat(in) && (op == "neg" || op == "abs"):
			return lowering{}
		case in.Has("f64"):
			return lowering{arch.DoubleArithmetic: 1}
		case isHalf(in):
			return lowering{arch.HalfArithmetic: 1}
		case in.Has("f32"):
			return lowering{arch.FloatArithmetic: 1}
		case op[0] == 'm':
			return lowerMultiply(in, sm)
		}
	}
	switch class, known := classOfPTX[in.Op()]; {
	case !known:
		return nil
	case in.Has("f64") && class == arch.MatrixProduct:
		return lowering{arch.DoubleMatrixProduct: 1}
	case in.Has("f64") && class == arch.Compare && in.Op() != "selp":
		return lowering{arch.DoubleArithmetic: 1}
	case class == arch.IssueOnly || class == arch.BlockBarrier && in.Has("warp"):
		return lowering{arch.IssueOnly: 1}
	default:
		return lowering{class: words(in)}
	}
}

func lowerAccess(in *ptx.Instruction, sm arch.SM) lowering {
	switch {
	case hasAny(in, "param", "const"), isShared(in) && in.Op() == "ld" && sm < 20:
		// These become operands of the instructions that use them.
		return lowering{}
	case isShared(in):
		return lowering{arch.SharedAccess: 1}
	}
	return lowering{arch.GlobalAccess: 1}
}

func isShared(in *ptx.Instruction) bool { return strings.Contains(in.Name, ".shared") }

func lowerConversion(in *ptx.Instruction, sm arch.SM) lowering {
	switch {
	case !isFloat(in) && words(in) == 2:
		// It only renames one of a pair of registers.
		return lowering{}
	case !isFloat(in):
		return lowering{arch.IntegerAdd: 1}
	case words(in) == 2:
		return lowering{arch.ConvertDouble: 1}
	case strings.HasSuffix(in.Name, ".f32.f16"):
		return lowering{arch.HalfWidening: 1}
	case sm >= 80 && isHalf(in), sm >= 86 && (strings.HasSuffix(in.Name, ".f32.s32") || strings.HasSuffix(in.Name, ".f32.u32")):
		return lowering{arch.Shift: 1}
	}
	return lowering{arch.Convert: 1}
}

// lowerRoot covers division, reciprocals and roots: an approximation, then steps that refine it.
func lowerRoot(in *ptx.Instruction, sm arch.SM) lowering {
	l, exact := lowering{arch.SpecialFunction: 1}, hasAny(in, "rn", "rz", "rm", "rp")
	switch op := in.Op(); {
	case in.Has("f64") && op == "rcp" && !exact:
	case in.Has("f64"):
		l.plus(arch.DoubleArithmetic, 8).plus(arch.Compare, 2).plus(arch.IssueOnly, 3)
	case exact && op == "div":
		l.plus(arch.SpecialFunction, 1).plus(arch.FloatArithmetic, 5).plus(arch.IssueOnly, 3)
	case exact:
		l.plus(arch.FloatArithmetic, 4).plus(arch.Compare, 2).plus(arch.IssueOnly, 3)
	case op == "div" && in.Has("full"):
		l.plus(arch.FloatArithmetic, 3).plus(arch.Compare, 1)
	case op == "div":
		l.plus(arch.FloatArithmetic, 1)
	case op == "rsqrt" && sm >= 20 && !in.Has("ftz"):
		// Subnormal operands are scaled.
		l.plus(arch.FloatArithmetic, 2).plus(arch.Compare, 1)
	case op == "sqrt" && sm < 52:
		// The reciprocal of a reciprocal square root.
		l.plus(arch.SpecialFunction, 1)
	}
	return l
}

// immediate is the value of the second source, if that is a number.
func immediate(in *ptx.Instruction) (uint64, bool) {
	if len(in.Operands) < 3 {
		return 0, false
	}
	value, err := strconv.ParseInt(in.Operands[2], 0, 64)
	return uint64(value), err == nil
}

// multiplies gives so many 32-bit products of which only the low half is needed, and so many full ones.
func multiplies(sm arch.SM, low, full int) lowering {
	switch {
	case sm < 20:
		return lowering{arch.IntegerMultiply: 4*low + 8*full}
	case sm >= 50 && sm < 70:
		// XMAD multiplies 16 bits by 16.
		return lowering{arch.IntegerMultiply: 3*low + 5*full}
	}
	return lowering{arch.IntegerMultiply: low, arch.WideMultiply: full}
}

func lowerMultiply(in *ptx.Instruction, sm arch.SM) lowering {
	switch factor, constant := immediate(in); {
	case constant && bits.OnesCount64(factor) == 1 && !in.Has("hi"):
		return lowering{arch.Shift: words(in)}
	case hasAny(in, "u16", "s16"):
		return lowering{arch.IntegerMultiply: 1}
	case words(in) == 2 && in.Has("hi"):
		return multiplies(sm, 0, 4).plus(arch.IntegerAdd, 3)
	case words(in) == 2:
		return multiplies(sm, 2, 1).plus(arch.IntegerAdd, 1)
	case hasAny(in, "hi", "wide"):
		return multiplies(sm, 0, 1)
	}
	return multiplies(sm, 1, 0)
}

func lowerDivision(in *ptx.Instruction, sm arch.SM) lowering {
	// A 64-bit product is four of 32 bits.
	pieces := words(in) * words(in)
	switch divisor, constant := immediate(in); {
	case constant && bits.OnesCount64(divisor) == 1:
		return lowering{arch.Shift: words(in)}
	case constant:
		return multiplies(sm, 0, 1).plus(arch.Shift, 2).times(pieces)
	}
	return lowerVariableDivision(sm, pieces)
}

func lowerVariableDivision(sm arch.SM, pieces int) lowering {
	return multiplies(sm, 3, 2).plus(arch.IntegerAdd, 5).plus(arch.Compare, 3).times(pieces).plus(arch.Convert, 2).plus(arch.SpecialFunction, 1)
}
