package lanes

import (
	"strings"

	"github.com/warpvet/warpvet/internal/sass"
)

// evaluate models the integer instructions that addresses are made with. Only the low
// word of an address is followed: that decides its sector and its bank.
func (s *step) evaluate() outcome {
	in := s.in
	op := strings.TrimPrefix(string(in.Op), "U")
	switch op {
	case "S2R", "S2UR", "CS2R":
		return s.special(in.Operands[1].Text)
	case "HFMA2":
		return outcome{low: s.packedConstant()}
	case "XMAD":
		return outcome{low: s.multiplyHalves()}
	case "LDC", "LDCU":
		if source := &in.Operands[1]; source.Kind == sass.Constant && in.AccessBytes() >= 4 && s.whole(source).known() {
			return outcome{low: s.whole(source), high: s.constantWord(in.Address(source), 1)}
		}
		return outcome{}
	case "PLOP3":
		return s.logicOfPredicates()
	}
	v, count := s.sources()
	switch op {
	case "ISETP":
		return s.setPredicateFrom(v[0], v[1])
	case "LOP3":
		return s.testedForZero(s.bitwise(uint8(v[3].constant), v[0], v[1], v[2]))
	case "IMAD":
		return s.multiplyAdd(v[0], v[1], v[2])
	}
	if in.Has("X") || in.Has("SAT") {
		return outcome{}
	}
	return outcome{low: s.arithmetic(op, v, count)}
}

func (s *step) arithmetic(op string, v [4]value, count int) value {
	const and, or, xor = 0xc0, 0xfc, 0x3c
	in, plain := s.in, s.in.Modifiers == "" || s.in.Modifiers == ".64"
	signed := !in.Has("U32")
	switch op {
	case "MOV", "MOV32I", "R2UR":
		return v[0]
	case "IADD", "IADD3", "IADD32I", "VIADD":
		if plain {
			return s.add(s.add(v[0], v[1]), v[2])
		}
	case "LEA", "ISCADD", "ISCADD32I":
		if plain {
			return s.add(s.shiftLeft(v[0], v[2]), v[1])
		}
		if in.Modifiers == ".HI" && count == 4 && v[2] == constant(0) && v[3].isConstant() {
			return s.add(s.shiftRight(v[0], 32-v[3].constant, false), v[1])
		}
	case "SHL":
		return s.shiftLeft(v[0], v[1])
	case "SHR":
		if v[1].isConstant() {
			return s.shiftRight(v[0], v[1].constant, signed)
		}
	case "SHF":
		switch {
		case in.Modifiers == ".L.U32" && !s.hasCarryFlag:
			return s.shiftLeft(v[0], v[1])
		case (in.Modifiers == ".R.U32.HI" || in.Modifiers == ".R.S32.HI") && v[1].isConstant():
			return s.shiftRight(v[2], v[1].constant, signed)
		}
	case "LOP", "LOP32I":
		switch in.Modifiers {
		case ".AND":
			return s.bitwise(and, v[0], v[1], v[2])
		case ".OR":
			return s.bitwise(or, v[0], v[1], v[2])
		case ".XOR":
			return s.bitwise(xor, v[0], v[1], v[2])
		case ".PASS_B":
			return v[1]
		}
	case "BFE":
		if !signed && v[1].isConstant() && !in.Has("BREV") {
			return s.bitwise(and, s.shiftRight(v[0], v[1].constant&0xff, false), constant(1<<(v[1].constant>>8&0xff)-1), v[2])
		}
	case "BFI":
		return s.exact(v[0], v[1], v[2], func(field, place, into uint32) uint32 {
			mask := (uint32(1)<<(place>>8&0xff) - 1) << (place & 0xff)
			return into&^mask | field<<(place&0xff)&mask
		})
	case "SGXT":
		if in.Modifiers == ".U32" && v[1].isConstant() {
			return s.bitwise(and, v[0], constant(1<<v[1].constant-1), v[2])
		}
	case "PRMT":
		if plain {
			return s.exact(v[0], v[1], v[2], permute)
		}
	case "SEL":
		return s.choose(s.condition(&in.Operands[len(in.Operands)-1]), v[0], v[1])
	}
	return value{}
}

func (s *step) shiftLeft(a, count value) value {
	if count.isConstant() {
		return s.scale(a, 1<<count.constant)
	}
	return s.exact(a, count, count, func(a, count, _ uint32) uint32 { return a << count })
}

func permute(low, selector, high uint32) (result uint32) {
	for i := range 4 {
		choice := selector >> (4 * i)
		picked := uint8((uint64(high)<<32 | uint64(low)) >> (choice & 7 * 8))
		if choice&8 != 0 {
			picked = uint8(int8(picked) >> 7)
		}
		result |= uint32(picked) << (8 * i)
	}
	return result
}

func (s *step) special(name string) outcome {
	switch name {
	case "SR_TID.X", "SR_TID.Y", "SR_TID.Z":
		return outcome{low: s.threadIndex[name[len(name)-1]-'X']}
	case "SR_LANEID":
		return outcome{low: s.each(exactly, func(lane int) uint32 { return uint32(lane) })}
	case "SRZ":
		return outcome{low: constant(0), high: constant(0)}
	case "SR_CTAID.X", "SR_CTAID.Y", "SR_CTAID.Z", "SR_CgaCtaId", "SR_SWINHI":
		return outcome{low: uniform}
	}
	return outcome{}
}

// packedConstant reads HFMA2 R, -RZ, RZ, high, low, with which the compiler moves an immediate.
func (s *step) packedConstant() value {
	in, o := s.in, s.in.Operands
	if len(o) != 5 || !in.IsZero(&o[1]) || !in.IsZero(&o[2]) || o[3].Kind != sass.Float {
		return value{}
	}
	return constant(uint32(uint16(in.Value(&o[3])))<<16 | uint32(uint16(in.Value(&o[4]))))
}

// multiplyHalves models the runs of XMAD that make a product on sm_5x and sm_6x. The halves
// of an index are not affine, so the first of a run gets the whole product and the last passes it on.
func (s *step) multiplyHalves() value {
	o := s.in.Operands
	if len(o) != 4 {
		return value{}
	}
	switch modifiers := s.in.Modifiers; {
	case (modifiers == ".PSL" || modifiers == ".PSL.CBCC") && o[1].Suffix == ".H1":
		return s.operand(&o[3])
	case modifiers == ".PSL":
		return s.add(s.scale(s.multiply(s.operand(&o[1]), s.operand(&o[2])), 1<<16), s.operand(&o[3]))
	case modifiers == "":
		return s.add(s.multiply(s.operand(&o[1]), s.operand(&o[2])), s.operand(&o[3]))
	}
	return value{}
}

func (s *step) multiplyAdd(a, b, c value) outcome {
	in := s.in
	if in.Has("X") || s.hasCarryFlag && in.Modifiers != "" {
		return outcome{}
	}
	result := outcome{low: s.add(s.multiply(a, b), c)}
	if in.Has("HI") || in.Has("WIDE") {
		// The upper word serves divisions by a constant.
		if signed := !in.Has("U32"); in.IsZero(&in.Operands[len(in.Operands)-1]) {
			result.high = s.exact(a, b, c, func(a, b, _ uint32) uint32 {
				if signed {
					return uint32(int64(int32(a)) * int64(int32(b)) >> 32)
				}
				return uint32(uint64(a) * uint64(b) >> 32)
			})
		}
		if in.Has("HI") {
			return outcome{low: result.high}
		}
	}
	return result
}

// testedForZero adds the predicate that a LOP3 can set.
func (s *step) testedForZero(v value) outcome {
	last := &s.in.Operands[len(s.in.Operands)-1]
	if !isPredicate(&s.in.Operands[0]) || s.condition(last).yes.lanes != 0 || !v.isExact() {
		return outcome{low: v}
	}
	return outcome{low: v, test: s.compare(".NE", v, constant(0)), tested: true}
}

func (s *step) setPredicateFrom(a, b value) outcome {
	const combined = 4
	in := s.in
	if len(in.Operands) <= combined || in.Has("XOR") {
		return outcome{}
	}
	test := s.compare(in.Modifiers, a, b)
	if in.Has("EX") || in.Has("X") {
		// The comparison of the low words says what kind of test one of 64 bits is.
		low := s.predicates[carry]
		if in.Has("EX") {
			low = s.condition(&in.Operands[len(in.Operands)-1])
		}
		if test = boundsCheck; low != boundsCheck || in.Has("EQ") || in.Has("NE") {
			return outcome{}
		}
	} else if (in.Has("U64") || in.Has("S64")) && test != boundsCheck {
		return outcome{}
	}
	if in.Has("OR") {
		return outcome{test: test.or(s.condition(&in.Operands[combined])), tested: true}
	}
	return outcome{test: test.and(s.condition(&in.Operands[combined])), tested: true}
}

// logicOfPredicates models the PLOP3 whose table has one row set, or one row clear.
func (s *step) logicOfPredicates() outcome {
	o := s.in.Operands
	if len(o) != 7 {
		return outcome{}
	}
	for row := range 8 {
		if table := uint8(s.in.Value(&o[5])); table == 1<<row || ^table == 1<<row {
			test := s.condition(&o[2]).notIf(row&4 == 0).and(s.condition(&o[3]).notIf(row&2 == 0)).and(s.condition(&o[4]).notIf(row&1 == 0))
			return outcome{test: test.notIf(table != 1<<row), tested: true}
		}
	}
	return outcome{}
}
