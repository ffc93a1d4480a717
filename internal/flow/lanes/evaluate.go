package lanes

import "github.com/warpvet/warpvet/internal/sass"

// evaluate sets the step's outcome. Only the low word of an address is followed: that decides its sector and its bank.
func (s *step) evaluate() {
	in := s.in
	switch s.operation {
	case readSpecial:
		s.low, s.high = s.special(in.Operands[1].Text)
	case movePacked:
		s.low = s.packedConstant()
	case multiplyHalves:
		s.low = s.multiplyHalves()
	case loadConstant:
		if source := &in.Operands[1]; source.Kind == sass.Constant && in.AccessBytes() >= 4 {
			if s.low = s.whole(source); s.low.known() {
				s.high = s.constantWord(in.Address(source), 1)
			}
		}
	case combinePredicates:
		s.test, s.tested = s.logicOfPredicates()
	case comparison:
		s.readSources()
		s.test, s.tested = s.setPredicateFrom(s.sources[0], s.sources[1])
	case multiplyAdd:
		s.readSources()
		s.low, s.high = s.multiplyAdd(s.sources[0], s.sources[1], s.sources[2])
	default:
		s.low = s.arithmetic(s.readSources())
		if s.operation == lookUpTable {
			s.test, s.tested = s.testForZero(s.low)
		}
	}
}

func (s *step) arithmetic(sourceCount int) value {
	v := &s.sources
	switch s.operation {
	case move:
		return v[0]
	case passSecond:
		return v[1]
	case add:
		return s.add(s.add(v[0], v[1]), v[2])
	case addShifted:
		return s.add(s.shiftLeft(v[0], v[2]), v[1])
	case addHighBits:
		if sourceCount == 4 && v[2] == constant(0) && v[3].isConstant() {
			return s.add(s.shiftRight(v[0], 32-v[3].constant, false), v[1])
		}
	case shiftLeft:
		return s.shiftLeft(v[0], v[1])
	case shiftRight:
		if v[1].isConstant() {
			return s.shiftRight(v[0], v[1].constant, s.signed)
		}
	case funnelShiftRight:
		if v[1].isConstant() {
			return s.shiftRight(v[2], v[1].constant, s.signed)
		}
	case lookUpTable:
		return s.bitwise(uint8(v[3].constant), v[0], v[1], v[2])
	case logic:
		return s.bitwise(s.table, v[0], v[1], v[2])
	case extractBits:
		if v[1].isConstant() {
			return s.bitwise(and, s.shiftRight(v[0], v[1].constant&0xff, false), constant(1<<(v[1].constant>>8&0xff)-1), v[2])
		}
	case insertBits:
		return s.exact(v[0], v[1], v[2], func(field, place, into uint32) uint32 {
			mask := (uint32(1)<<(place>>8&0xff) - 1) << (place & 0xff)
			return into&^mask | field<<(place&0xff)&mask
		})
	case zeroExtend:
		if v[1].isConstant() {
			return s.bitwise(and, v[0], constant(1<<v[1].constant-1), v[2])
		}
	case permuteBytes:
		return s.exact(v[0], v[1], v[2], permute)
	case selection:
		return s.choose(s.condition(&s.in.Operands[len(s.in.Operands)-1]), v[0], v[1])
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

func (s *step) special(name string) (low, high value) {
	switch name {
	case "SR_TID.X", "SR_TID.Y", "SR_TID.Z":
		low = s.threadIndex[name[len(name)-1]-'X']
	case "SR_LANEID":
		low = s.each(exactly, func(lane int) uint32 { return uint32(lane) })
	case "SRZ":
		low, high = constant(0), constant(0)
	case "SR_CTAID.X", "SR_CTAID.Y", "SR_CTAID.Z", "SR_CgaCtaId", "SR_SWINHI":
		low = uniform
	}
	return low, high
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

func (s *step) multiplyAdd(a, b, c value) (low, high value) {
	in, signed := s.in, s.signed
	// The upper word serves divisions by a constant.
	if a.isExact() && b.isExact() && (in.Has("HI") || in.Has("WIDE")) && in.IsZero(&in.Operands[len(in.Operands)-1]) {
		high = s.exact(a, b, c, func(a, b, _ uint32) uint32 {
			if signed {
				return uint32(int64(int32(a)) * int64(int32(b)) >> 32)
			}
			return uint32(uint64(a) * uint64(b) >> 32)
		})
	}
	if in.Has("HI") {
		return high, value{}
	}
	return s.add(s.multiply(a, b), c), high
}

// testForZero gives the predicate that a LOP3 can set.
func (s *step) testForZero(v value) (test condition, known bool) {
	last := &s.in.Operands[len(s.in.Operands)-1]
	if !s.in.Operands[0].IsPredicate() || s.condition(last).yes.lanes != 0 || !v.isExact() {
		return test, false
	}
	return s.compare(relation{less: true, greater: true}, v, constant(0)), true
}

func (s *step) setPredicateFrom(a, b value) (test condition, known bool) {
	const combined = 4
	in := s.in
	if len(in.Operands) <= combined || in.Has("XOR") {
		return test, false
	}
	test = s.compare(s.relation, a, b)
	if in.Has("EX") || in.Has("X") {
		// The comparison of the low words says what kind of test one of 64 bits is.
		low := s.predicates[carry]
		if in.Has("EX") {
			low = s.condition(&in.Operands[len(in.Operands)-1])
		}
		if test = boundsCheck; low != boundsCheck || in.Has("EQ") || in.Has("NE") {
			return test, false
		}
	} else if (in.Has("U64") || in.Has("S64")) && test != boundsCheck {
		return test, false
	}
	if in.Has("OR") {
		return test.or(s.condition(&in.Operands[combined])), true
	}
	return test.and(s.condition(&in.Operands[combined])), true
}

// logicOfPredicates models the PLOP3 whose table has one row set, or one row clear.
func (s *step) logicOfPredicates() (test condition, known bool) {
	o := s.in.Operands
	if len(o) != 7 {
		return test, false
	}
	table := uint8(s.in.Value(&o[5]))
	for row := range 8 {
		if table == 1<<row || ^table == 1<<row {
			test = s.condition(&o[2]).notIf(row&4 == 0).and(s.condition(&o[3]).notIf(row&2 == 0)).and(s.condition(&o[4]).notIf(row&1 == 0))
			return test.notIf(table != 1<<row), true
		}
	}
	return test, false
}
