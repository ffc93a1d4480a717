package sass

import (
	"strings"

	"github.com/warpvet/warpvet/internal/sass/encoding"
)

// Op is a mnemonic without its modifiers.
type Op string

// Form is an instruction's operation, modifiers and kinds of operands.
type Form struct {
	// Op is empty for an unknown instruction.
	Op Op
	// Modifiers is the text after the mnemonic, such as ".E.64".
	Modifiers string
	Traits    Traits
	Operands  []Operand
	// Accesses lists the registers that the operands write, then those that they read.
	Accesses []Access
	// results counts the written ones.
	results int

	id int
	// modifierHints has a bit for each modifier, by which Has rules most others out.
	modifierHints uint64
	layout        encoding.Layout
	guard         encoding.Class
	pieces        []piece
}

type piece struct {
	field *encoding.Field
	text  string
}

// Kind is the sort of thing that an operand is.
type Kind uint8

// The kinds of operand.
const (
	// Name is an operand such as SR_TID.X or 2D, given by its Text.
	Name Kind = iota
	Register
	UniformRegister
	Predicate
	UniformPredicate
	ConvergenceBarrier
	Integer
	Float
	Target
	Constant
	Memory
)

// Operand describes one operand of a form; Instruction.Value and Instruction.Address read it.
type Operand struct {
	Kind Kind
	// Written is false for a source.
	Written bool
	// Width is the number of 32-bit registers that it spans; in an address, that its base does.
	Width uint8
	// Negated stands for - or !, Inverted for ~.
	Negated, Inverted, Absolute bool
	// Text is what precedes the first value, less those signs: all of a Name, "desc[" of an address.
	Text string
	// Suffix is what follows the register or constant, such as ".H1" or ".X4".
	Suffix string

	// register is a shortcut to value where that is a general register.
	register                               shortcut
	value, base, uniform, bank, descriptor *encoding.Field
}

// Is reports whether the form has any of the traits.
func (f *Form) Is(traits Traits) bool { return f.Traits.Has(traits) }

// Has reports whether the form has a modifier, given without its dot.
func (f *Form) Has(modifier string) bool {
	return f.modifierHints&hintOf(modifier) != 0 && f.hasModifier(modifier)
}

func hintOf(modifier string) uint64 { return 1 << ((modifier[0] + 11*byte(len(modifier))) & 63) }

func (f *Form) hasModifier(modifier string) bool {
	for rest := f.Modifiers; len(rest) > len(modifier); rest = rest[1:] {
		end := 1 + len(modifier)
		if rest[0] == '.' && rest[1:end] == modifier && (len(rest) == end || rest[end] == '.') {
			return true
		}
	}
	return false
}

// IsBundled reports whether the form is one of sm_5x or sm_6x.
func (f *Form) IsBundled() bool { return f.layout == encoding.Bundled }

// Find gives the first operand of a kind, or nil.
func (f *Form) Find(kind Kind) *Operand {
	for i := range f.Operands {
		if f.Operands[i].Kind == kind {
			return &f.Operands[i]
		}
	}
	return nil
}

// newForm spells a row for one combination of its bits, or returns nil if the row does not know it.
func (d *Decoder) newForm(row *encoding.Row, bits encoding.Word) *Form {
	modifiers, known := d.table.Resolve(row.Modifiers, bits)
	if _, checked := d.table.Resolve(row.Checks, bits); !known || !checked {
		return nil
	}
	form := &Form{Op: Op(row.Mnemonic), Modifiers: modifiers, layout: d.layout, guard: row.Guard, id: newFormID()}
	for modifier := range strings.SplitSeq(modifiers, ".") {
		if modifier != "" {
			form.modifierHints |= hintOf(modifier)
		}
	}
	for i := range row.Pieces {
		text, known := d.table.Resolve(row.Pieces[i].Texts, bits)
		if !known {
			return nil
		}
		p := piece{&row.Pieces[i].Field, text}
		if p.field.Class == encoding.NoValue {
			form.Operands = append(form.Operands, newOperand(text))
		} else if last := len(form.Operands) - 1; last >= 0 {
			form.Operands[last].add(p, form.pieces[len(form.pieces)-1].text)
		}
		form.pieces = append(form.pieces, p)
	}
	form.Traits = form.traits()
	form.assignRoles(bits.Or(row.Value))
	return form
}

func newOperand(opening string) Operand {
	text := strings.TrimLeft(opening, ", -!~|")
	signs := opening[:len(opening)-len(text)]
	o := Operand{
		Text:    text,
		Negated: strings.ContainsAny(signs, "-!"), Inverted: strings.Contains(signs, "~"), Absolute: strings.Contains(signs, "|"),
	}
	switch {
	case strings.HasPrefix(text, "c[") || strings.HasPrefix(text, "cx["):
		o.Kind = Constant
	case strings.HasSuffix(text, "["):
		o.Kind = Memory
	}
	return o
}

var kindOfClass = [...]Kind{
	encoding.Register: Register, encoding.UniformRegister: UniformRegister,
	encoding.Predicate: Predicate, encoding.UniformPredicate: UniformPredicate,
	encoding.ConvergenceBarrier: ConvergenceBarrier, encoding.Integer: Integer, encoding.Integer64: Integer,
	encoding.Relative: Target,
	encoding.Float32:  Float, encoding.Float64: Float, encoding.Float16: Float, encoding.BFloat16: Float,
}

// add gives the operand its next value; preceding is the text before that value.
func (o *Operand) add(p piece, preceding string) {
	suffix := strings.Trim(strings.Replace(p.text, ".reuse", "", 1), "|+[] ")
	o.Suffix += strings.TrimPrefix(suffix, "|")
	opensFirstBracket := strings.HasSuffix(preceding, o.Text) && strings.HasSuffix(p.text, "[")
	switch class := p.field.Class; {
	case o.Kind != Constant && o.Kind != Memory:
		if o.Kind, o.value, o.register = kindOfClass[class], p.field, (shortcut{}); class == encoding.Register && shortcutTo(p.field).mask == RZ {
			o.register = shortcutTo(p.field)
		}
	case opensFirstBracket && class == encoding.Integer:
		o.bank = p.field
	case opensFirstBracket:
		o.descriptor = p.field
	case class == encoding.Register:
		o.base = p.field
	case class == encoding.UniformRegister:
		o.uniform = p.field
	default:
		o.value = p.field
	}
}
