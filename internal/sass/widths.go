package sass

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/sass/encoding"
)

var (
	vectorType   = regexp.MustCompile(`\.B?F(16|32)x(\d)`)
	tensorMemory = regexp.MustCompile(`\.16dp(128|256)bit|\.x(\d+)`)
	floatTypes   = regexp.MustCompile(`\.B?F\d+`)
)

// AccessBytes is how much a load, store or atomic moves for each lane.
func (f *Form) AccessBytes() int {
	if match := vectorType.FindStringSubmatch(f.Modifiers); match != nil {
		return atoi(match[1]) / 8 * atoi(match[2])
	}
	switch {
	case f.Op == "LDSM" || f.Op == "STSM":
		return 4 * max(1, atoi(strings.TrimPrefix(f.Modifiers[strings.LastIndex(f.Modifiers, "."):], ".")))
	case f.Has("U8") || f.Has("S8"):
		return 1
	case f.Has("U16") || f.Has("S16"):
		return 2
	case f.is64() || f.Has("F64"):
		return 8
	case f.Has("128"):
		return 16
	case f.Has("256"):
		return 32
	}
	return 4
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (f *Form) is64() bool { return f.Has("64") || f.Has("U64") || f.Has("S64") }

// dataOperands are those that are not predicates or names: the result, then the sources.
func (f *Form) dataOperands() []*Operand {
	var list []*Operand
	for i := range f.Operands {
		if o := &f.Operands[i]; !o.IsPredicate() && o.Kind != Name {
			list = append(list, o)
		}
	}
	return list
}

func setWidths(operands []*Operand, widths ...int) {
	for i, o := range operands[:min(len(operands), len(widths))] {
		o.Width = uint8(widths[i])
	}
}

func pairIf(condition bool) int {
	if condition {
		return 2
	}
	return 1
}

func (f *Form) assignWidths(word encoding.Word) {
	for i := range f.Operands {
		f.Operands[i].Width = 1
	}
	data, wide := f.dataOperands(), f.layout == encoding.Wide
	all := func(width int) { setWidths(data, width, width, width, width) }
	switch op := strings.TrimPrefix(string(f.Op), "U"); {
	case f.Is(Matrix):
		setWidths(data, f.matrixWidths()...)
	case f.Is(Texture):
		f.assignTextureWidths(data, word)
	case op == "LDTM" || op == "STTM":
		width := 1
		for _, match := range tensorMemory.FindAllStringSubmatch(f.Modifiers, -1) {
			width *= max(atoi(match[1])/64, atoi(match[2]))
		}
		all(width)
	case f.Is(Load | Store | Atomic | ConstantLoad):
		all(min(4, max(1, f.AccessBytes()/4)))
	case f.Is(FP64):
		setWidths(data, pairIf(op != "DSET"), 2, 2, 2)
	case op == "IMAD" && wide:
		setWidths(data, pairIf(f.Has("WIDE")), 1, 1, pairIf(f.Has("WIDE") || f.Has("HI")))
	case op == "F2I":
		setWidths(data, pairIf(f.is64()), pairIf(f.Has("F64")))
	case op == "I2F":
		setWidths(data, pairIf(f.Has("F64")), pairIf(f.is64()))
	case op == "F2F" || op == "FRND":
		if types := floatTypes.FindAllString(f.Modifiers, -1); types != nil {
			setWidths(data, pairIf(types[0] == ".F64"), pairIf(types[len(types)-1] == ".F64"))
		}
	case op == "CS2R" || op == "CS2UR":
		all(pairIf(wide && !f.Has("32")))
	case op == "LEPC" || f.Is(Transfer) && op != "BRA":
		all(pairIf(wide))
	case op == "MATCH":
		setWidths(data, 1, pairIf(f.is64()))
	case op == "FADD2" || op == "FMUL2" || op == "FFMA2":
		for _, o := range data {
			o.Width = uint8(pairIf(o.Written || strings.Contains(o.Suffix, "F32x2")))
		}
	case op == "SYNCS":
		all(pairIf(f.is64()))
		if len(data) > 0 && f.Has("ARRIVE") {
			data[0].Width = 2
		}
	case op != "SHF":
		all(pairIf(f.is64()))
	}
	for i := range f.Operands {
		if o := &f.Operands[i]; o.Kind == Constant || o.Kind == Memory && !f.Is(Texture) {
			o.Width = uint8(pairIf(strings.Contains(o.Suffix, ".64") || f.hasWideAddress(i) && !strings.Contains(o.Suffix, ".U32")))
		}
	}
}

// hasWideAddress reports whether an operand is a 64-bit address. The first of an LDGSTS is in shared memory.
func (f *Form) hasWideAddress(operand int) bool {
	return f.Operands[operand].Kind == Memory && f.Has("E") && (f.Op != "LDGSTS" || operand > 0)
}

var tensorRank = regexp.MustCompile(`\.(\d)D`)

// uniformAddressWidth is the registers that the uniform part of an address spans.
func (f *Form) uniformAddressWidth(operand int) uint8 {
	o := &f.Operands[operand]
	switch {
	case o.Text == "gdesc[" && strings.HasSuffix(string(f.Op), "GMMA"):
		// It holds the descriptors of both matrices; with A in registers, only the second pair is used.
		return 4
	case strings.HasPrefix(string(f.Op), "UTMA") && operand == 0 && tensorRank.MatchString(f.Modifiers):
		// Shared addresses, then the coordinates.
		return uint8(pairIf(f.Op == "UTMALDG") + atoi(tensorRank.FindStringSubmatch(f.Modifiers)[1]))
	}
	isPair := o.Text == "gdesc[" || o.Text == "desc[" && o.descriptor == nil ||
		strings.HasPrefix(string(f.Op), "UTMA") || strings.HasPrefix(string(f.Op), "UBLK") ||
		f.hasWideAddress(operand) || o.Text == "tmem[" && strings.HasSuffix(string(f.Op), "MMA") && operand == 5
	return uint8(pairIf(isPair))
}

var matrixShape = regexp.MustCompile(`\.(?:64x(\d+)x\d+|(16|8)x?8x?(\d+))`)

// matrixWidths gives the registers of D, A, B and C: each matrix's bits, shared among 32 lanes.
func (f *Form) matrixWidths() []int {
	match := matrixShape.FindStringSubmatch(f.Modifiers)
	if match == nil {
		return nil
	}
	sumBits := 32
	if strings.HasPrefix(f.Modifiers[strings.Index(f.Modifiers, match[0])+len(match[0]):], ".F16") {
		sumBits = 16
	}
	if match[1] != "" {
		sum := atoi(match[1]) * sumBits / 64
		if f.Operands[1].Kind == Register {
			return []int{sum, 4, 1, sum}
		}
		return []int{sum, 1, sum}
	}
	m, k, bits := atoi(match[2]), atoi(match[3]), 16
	switch {
	case f.Op == "HMMA" && m == 8:
		// Volta does a product in steps, each on a pair of registers.
		return []int{2, 2, 2, 2}
	case f.Op == "DMMA":
		bits, sumBits = 64, 64
	case f.Has("TF32"):
		bits = 32
	case f.Op == "BMMA":
		bits = 1
	case f.Op == "OMMA" || f.Has("S4") || f.Has("U4"):
		bits = 4
	case f.Op != "HMMA":
		bits = 8
	}
	const laneBits = 32 * arch.WarpSize
	sum, a := m*8*sumBits/laneBits, m*k*bits/laneBits
	if f.Has("SP") {
		a /= 2
	}
	return []int{sum, a, 8 * k * bits / laneBits, sum}
}
