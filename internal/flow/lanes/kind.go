package lanes

import (
	"strings"

	"github.com/warpvet/warpvet/internal/sass"
)

// An operation is what the analysis takes an instruction to do.
type operation uint8

const (
	unmodelled operation = iota
	readSpecial
	movePacked
	multiplyHalves
	loadConstant
	combinePredicates
	comparison
	lookUpTable
	multiplyAdd
	move
	add
	addShifted
	addHighBits
	shiftLeft
	shiftRight
	funnelShiftRight
	logic
	passSecond
	extractBits
	insertBits
	zeroExtend
	permuteBytes
	selection
)

// A kind is all that the analysis needs of a form's mnemonic and modifiers.
type kind struct {
	operation operation
	// table is the truth table of a logic operation.
	table uint8
	relation
	signed, hasResult, isAccess bool
	// isUniform results are the same in all lanes; those of isOpaque ones are never known, and
	// those of isPerLane ones differ between lanes whatever they read.
	isUniform, isOpaque, isPerLane bool
	// readsCarry and setsCarry matter on sm_5x and sm_6x.
	readsCarry, setsCarry bool
	setsAllPredicates     bool
}

const and, or, xor = 0xc0, 0xfc, 0x3c

func kindOf(f *sass.Form) kind {
	k := kind{
		table:      map[string]uint8{".AND": and, ".OR": or, ".XOR": xor}[f.Modifiers],
		relation:   relationOf(f.Modifiers),
		signed:     !f.Has("U32"),
		hasResult:  len(f.Operands) > 0 && f.Operands[0].Written,
		isAccess:   f.Op == "LDG" || f.Op == "STG" || f.Op == "LDS" || f.Op == "STS" || f.Op == "LDSM" || f.Op == "STSM",
		isUniform:  f.Is(sass.Uniform) || f.Op == "S2UR" || f.Op == "R2UR" || f.Op == "VOTE",
		isOpaque:   f.Is(sass.Atomic | sass.Local | sass.Generic | sass.Texture | sass.Matrix | sass.Collective | sass.Synchronise),
		isPerLane:  f.Op == "LDSM" || f.Op == "LDTM" || f.Op == "FSWZADD" || f.Find(sass.Name) != nil,
		readsCarry: strings.Contains(f.Modifiers, ".X"),
		setsCarry:  len(f.Operands) > 0 && strings.Contains(f.Operands[0].Suffix, ".CC"),

		setsAllPredicates: f.Op == "R2P" || f.Op == "UR2UP",
	}
	if len(f.Operands) > 1 {
		k.operation = operationOf(f)
	}
	return k
}

// operationOf knows the integer instructions that addresses are made with.
func operationOf(f *sass.Form) operation {
	op, modifiers := strings.TrimPrefix(string(f.Op), "U"), f.Modifiers
	if known, ok := anyModifiers[op]; ok {
		return known
	}
	plain := modifiers == "" || modifiers == ".64"
	only := func(applies bool, known operation) operation {
		if !applies || f.Has("X") || f.Has("SAT") {
			return unmodelled
		}
		return known
	}
	switch op {
	case "MOV", "MOV32I", "R2UR":
		return only(true, move)
	case "IADD", "IADD3", "IADD32I", "VIADD":
		return only(plain, add)
	case "LEA", "ISCADD", "ISCADD32I":
		return max(only(plain, addShifted), only(modifiers == ".HI", addHighBits))
	case "SHL":
		return only(true, shiftLeft)
	case "SHR":
		return only(true, shiftRight)
	case "SHF":
		return max(only(modifiers == ".L.U32" && !f.IsBundled(), shiftLeft), only(modifiers == ".R.U32.HI" || modifiers == ".R.S32.HI", funnelShiftRight))
	case "LOP", "LOP32I":
		return max(only(modifiers == ".AND" || modifiers == ".OR" || modifiers == ".XOR", logic), only(modifiers == ".PASS_B", passSecond))
	case "BFE":
		return only(f.Has("U32") && !f.Has("BREV"), extractBits)
	case "BFI":
		return only(true, insertBits)
	case "SGXT":
		return only(modifiers == ".U32", zeroExtend)
	case "PRMT":
		return only(plain, permuteBytes)
	case "SEL":
		return only(true, selection)
	case "IMAD":
		if !f.Has("X") && (!f.IsBundled() || modifiers == "") {
			return multiplyAdd
		}
	}
	return unmodelled
}

var anyModifiers = map[string]operation{
	"S2R": readSpecial, "S2UR": readSpecial, "CS2R": readSpecial, "HFMA2": movePacked, "XMAD": multiplyHalves,
	"LDC": loadConstant, "LDCU": loadConstant, "PLOP3": combinePredicates, "ISETP": comparison, "LOP3": lookUpTable,
}
