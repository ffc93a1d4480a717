package ncu

import (
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMalformed = errors.New("a message is malformed")

// A message steps through the fields of a protocol-buffer message.
type message struct {
	rest []byte
	// broken is shared with the enclosing message.
	broken *bool

	number protowire.Number
	// bits is the value of a varint or fixed field, and bytes that of a delimited one.
	bits  uint64
	bytes []byte
}

func (m *message) next() bool {
	if len(m.rest) == 0 {
		return false
	}
	number, kind, size := protowire.ConsumeTag(m.rest)
	if size < 0 {
		*m.broken = true
		return false
	}
	m.number, m.bits, m.bytes, m.rest = number, 0, nil, m.rest[size:]
	switch kind {
	case protowire.VarintType:
		m.bits, size = protowire.ConsumeVarint(m.rest)
	case protowire.BytesType:
		m.bytes, size = protowire.ConsumeBytes(m.rest)
	case protowire.Fixed64Type:
		m.bits, size = protowire.ConsumeFixed64(m.rest)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(m.rest)
		m.bits = uint64(bits)
	default:
		size = -1
	}
	if size < 0 {
		*m.broken = true
		return false
	}
	m.rest = m.rest[size:]
	return true
}

// inner is the current field as a message.
func (m *message) inner() message { return message{rest: m.bytes, broken: m.broken} }

// find moves to the next field with a number. Without one, the current field is left empty.
func (m *message) find(number protowire.Number) bool {
	for m.next() {
		if m.number == number {
			return true
		}
	}
	m.bits, m.bytes = 0, nil
	return false
}

// A value is one of a metric's. Its number is NaN unless it is one.
type value struct {
	text   []byte
	number float64
	// whole keeps every bit of an integer.
	whole uint64
}

// value reads the current field as a metric's value.
func (m *message) value() value {
	const text, float, double, uint32Field, uint64Field = 1, 2, 3, 4, 5
	v := value{number: math.NaN()}
	for f := m.inner(); f.next(); {
		switch f.number {
		case text:
			v.text = f.bytes
		case float:
			v.number = float64(math.Float32frombits(uint32(f.bits)))
		case double:
			v.number = math.Float64frombits(f.bits)
		case uint32Field, uint64Field:
			v.number, v.whole = float64(f.bits), f.bits
		}
	}
	if v.whole == 0 && v.number > 0 && v.number < math.MaxInt64 {
		v.whole = uint64(v.number)
	}
	return v
}
