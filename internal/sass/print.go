package sass

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/warpvet/warpvet/internal/sass/encoding"
)

const allChannels = 0xf

// String spells the instruction as cuobjdump does, without the semicolon.
func (in *Instruction) String() string { return string(in.Append(nil)) }

// Append adds the instruction's text to a buffer.
func (in *Instruction) Append(text []byte) []byte { return in.AppendLabelled(text, nil) }

// AppendLabelled is Append with code offsets written by label, which may decline by returning "".
func (in *Instruction) AppendLabelled(text []byte, label func(offset uint32) string) []byte {
	if in.Is(Unknown) {
		if in.layout == encoding.Bundled {
			return fmt.Appendf(text, "UNKNOWN 0x%016x", in.Word.Lo)
		}
		return fmt.Appendf(text, "UNKNOWN 0x%016x%016x", in.Word.Hi, in.Word.Lo)
	}
	if guard := in.Guard(); !guard.Always() {
		text = append(text, '@')
		if guard.Negated {
			text = append(text, '!')
		}
		text = append(in.guard.Append(text, int64(guard.Number)), ' ')
	}
	text = append(text, in.Op...)
	if in.Op == "IMAD" {
		text = append(text, in.multiplyAlias()...)
	}
	text = append(text, in.Modifiers...)
	for i := range in.pieces {
		p := &in.pieces[i]
		if class := p.field.Class; class != encoding.NoValue {
			value, name := in.value(p.field), ""
			if class == encoding.Relative && label != nil {
				name = label(uint32(value))
			}
			switch {
			case name != "":
				text = append(text, name...)
			case value == allChannels && i == len(in.pieces)-1 && in.layout == encoding.Wide && in.Op != "TXQ" && in.channelMask() != nil:
				text = text[:len(text)-len(", ")]
			case value == RZ && p.text == "+" && in.isAbsoluteAddress(i):
				continue
			case value < 0 && class == encoding.Integer && text[len(text)-1] == '[' && in.Find(Constant) == nil:
				// An absolute address has no sign.
				text = class.Append(text, value&(1<<(p.field.Runs[0].To+p.field.Runs[0].Count)-1))
			case value == 0 && class == encoding.Integer && text[len(text)-1] == '+':
				text = text[:len(text)-1]
			default:
				text = class.Append(text, value)
			}
		}
		text = append(text, p.text...)
	}
	return text
}

// isAbsoluteAddress reports whether a zero register that opens an address is left
// out, as it is before an offset or a uniform register. URZ is only in a constant.
func (in *Instruction) isAbsoluteAddress(at int) bool {
	register, offset := in.pieces[at].field, in.pieces[at+1].field
	opening := in.pieces[at-1].text
	if offset.Class == encoding.UniformRegister {
		return strings.HasSuffix(opening, "[")
	}
	return strings.HasSuffix(opening, "[") && (register.Class == encoding.Register || opening == "][") &&
		offset.Class == encoding.Integer && (offset.Value(in.Word) != 0 || in.layout == encoding.Bundled && opening == "][")
}

// multiplyAlias is the name that a listing gives an IMAD that only moves, adds or shifts.
func (in *Instruction) multiplyAlias() string {
	if len(in.Operands) != 4 || in.Modifiers != "" && in.Modifiers != ".U32" {
		return ""
	}
	a, b, c := &in.Operands[1], &in.Operands[2], &in.Operands[3]
	if b.Kind == UniformRegister || c.Kind == UniformRegister {
		return ""
	}
	factor := uint32(0)
	if b.Kind == Integer {
		factor = uint32(in.Value(b))
	}
	switch {
	case in.IsZero(a) || in.IsZero(b) || factor == 1 && in.IsZero(c):
		return ".MOV"
	case factor == 1:
		return ".IADD"
	case bits.OnesCount32(factor) == 1 && in.IsZero(c) && factor != 1<<16 && factor != 1<<31:
		return ".SHL"
	}
	return ""
}
