package ceiling

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/sass"
)

// byName spreads a table of space-separated names into a map.
func byName[Name ~string, Value comparable](table map[Value]string) map[Name]Value {
	all := map[Name]Value{}
	for value, names := range table {
		for name := range strings.FieldsSeq(names) {
			all[Name(name)] = value
		}
	}
	return all
}

var classOfOp = byName[sass.Op](map[arch.Class]string{
	arch.IssueOnly:       "NOP S2R S2UR R2UR ULDC LDCU",
	arch.FloatArithmetic: "FADD FADD32I FADD2 FMUL FMUL32I FMUL2 FFMA FFMA32I FFMA2 FSWZADD FHADD FHFMA RRO",
	arch.IntegerMultiply: "IMAD IMUL IMAD32I IMUL32I XMAD IDP VIADD",
	arch.Shift:           "SHF SHL SHR BFE BFI PRMT F2FP F2IP I2FP I2IP",
	arch.Compare:         "ISETP ISET ICMP IMNMX VIMNMX FSETP FSET FSEL FCMP FMNMX FMNMX3 HSET2 HSETP2 HMNMX2 VHMNMX",
	arch.SpecialFunction: "MUFU POPC FLO BREV FCHK",
	arch.Shuffle:         "SHFL MATCH",
	arch.WarpReduce:      "REDUX",
	arch.ConstantAccess:  "LDC",
	arch.BlockBarrier:    "BAR",
})

// A kind is what the instructions of one form have in common.
type kind struct {
	class            arch.Class
	flop, integerOps float64
	// products is the multiply-adds of a warp's matrix instruction, scaled to FP16's rate.
	products     float64
	asynchronous bool
	accessBytes  int
	// mayMove forms do no work if their first source is zero: that is how the compiler moves a value on an idle pipe.
	mayMove bool
}

func kindOf(form *sass.Form) *kind {
	k := &kind{class: classOf(form)}
	op := string(form.Op)
	k.mayMove = (op == "HFMA2" || op == "IMAD") && len(form.Operands) > 2
	k.asynchronous = strings.HasSuffix(op, "GMMA") || op == "SYNCS" ||
		strings.HasPrefix(op, "UTMA") || strings.HasPrefix(op, "UBLK") || strings.HasPrefix(op, "UTC")
	switch {
	case form.Is(sass.Matrix):
		k.countProducts(form)
	case form.Is(sass.Load | sass.Store | sass.Atomic):
		k.accessBytes = form.AccessBytes()
	case form.Is(sass.FP16|sass.FP32|sass.FP64) && len(op) >= 4:
		k.flop = map[string]float64{"ADD": 1, "MUL": 1, "FMA": 2}[op[1:4]]
		if strings.Contains(op[:min(len(op), 5)], "2") && k.class != arch.HalfWidening {
			k.flop *= 2
		}
	case form.Is(sass.Transcendental):
		k.flop = 1
	case op == "IDP":
		k.integerOps = 8
		if form.Has("2A") {
			k.integerOps = 4
		}
	case form.Traits == 0 && k.class != arch.IssueOnly:
		k.integerOps = 1
	}
	return k
}

func classOf(form *sass.Form) arch.Class {
	class, named := classOfOp[form.Op]
	switch {
	case class == arch.IntegerMultiply && form.Op != "IDP" && (form.Has("WIDE") || form.Has("HI")):
		return arch.WideMultiply
	case named:
		return class
	case form.Op == "DMMA":
		return arch.DoubleMatrixProduct
	case form.Is(sass.UnknownTransfer | sass.Transfer | sass.Synchronise):
		return arch.IssueOnly
	case form.Is(sass.Uniform):
		return arch.UniformArithmetic
	case form.Is(sass.Matrix):
		return arch.MatrixProduct
	case form.Is(sass.Shared):
		return arch.SharedAccess
	case form.Is(sass.Load | sass.Store | sass.Atomic):
		return arch.GlobalAccess
	case form.Is(sass.FP64):
		return arch.DoubleArithmetic
	case form.Is(sass.FP16) && form.Has("MMA"):
		return arch.HalfOnTensor
	case form.Op == "HADD2" && form.Has("F32"):
		return arch.HalfWidening
	case form.Is(sass.FP16):
		return arch.HalfArithmetic
	case form.Is(sass.Conversion) && strings.Contains(form.Modifiers, "64"):
		return arch.ConvertDouble
	case form.Is(sass.Conversion):
		return arch.Convert
	}
	return arch.IntegerAdd
}

var matrixShape = regexp.MustCompile(`\.(?:64x(\d+)x(\d+)|(16|8)x?8x?(\d+))`)

func number(digits string) float64 {
	n, _ := strconv.ParseUint(digits, 10, 16)
	return float64(n)
}

func (k *kind) countProducts(form *sass.Form) {
	shape := matrixShape.FindStringSubmatch(form.Modifiers)
	if shape == nil {
		return
	}
	// Each warp of a group makes 16 of its 64 rows.
	products := 16*number(shape[1])*number(shape[2]) + number(shape[3])*8*number(shape[4])
	if form.Op == "HMMA" && shape[3] == "8" {
		// Volta's four quad pairs each make such a product, in two steps for FP16 sums and four for FP32.
		if !strings.Contains(form.Modifiers, "F32") {
			products *= 2
		}
	}
	bits := 16.0
	switch {
	case form.Has("TF32"):
		bits = 32
	case form.Op[0] == 'B':
		bits = 1
	case form.Op[0] == 'O' || form.Has("S4") || form.Has("U4"):
		bits = 4
	case form.Op[0] == 'I' || form.Op[0] == 'Q':
		bits = 8
	}
	if form.Has("SP") {
		bits /= 2
	}
	k.products = products * bits / 16
	if operations := 2 * products / arch.WarpSize; form.Op[0] == 'I' || form.Op[0] == 'B' {
		k.integerOps = operations
	} else {
		k.flop = operations
	}
}

// matrixCycles is how long so many multiply-adds keep the tensor core busy.
func matrixCycles(timing *arch.Timing, class arch.Class, products float64, asynchronous bool) float64 {
	if class == arch.DoubleMatrixProduct {
		// The class's cost is that of 8x8x4, which runs at half the rate of the larger shapes.
		const smallest = 8 * 8 * 4
		return timing.Costs[class].Cycles * max(1, products/smallest/2)
	}
	if asynchronous {
		return products / timing.MatrixRate
	}
	return products/timing.MatrixRate + timing.MatrixSetup
}
