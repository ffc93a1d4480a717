package sass

import (
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/sass/encoding"
)

// Access is a run of registers that an instruction reads or writes.
type Access struct {
	// File is Register, UniformRegister, Predicate or UniformPredicate.
	File    Kind
	Width   uint8
	Written bool
	shortcut
	field *encoding.Field
}

// A shortcut reads a register's number at once, since nearly every one is a run of bits
// within one half of the word. Its mask is 0 for any other field.
type shortcut struct {
	inHigh      bool
	shift, mask uint8
}

func shortcutTo(field *encoding.Field) shortcut {
	run := field.Runs[0]
	if !field.Class.IsRegister() || field.Runs[1].Count > 0 || field.Add != 0 || field.Flip != 0 || field.Signed || run.To > 0 || run.From%64+run.Count > 64 {
		return shortcut{}
	}
	return shortcut{run.From >= 64, run.From % 64, 1<<run.Count - 1}
}

func (s *shortcut) read(word *encoding.Word) uint8 {
	half := word.Lo
	if s.inHigh {
		half = word.Hi
	}
	return uint8(half>>(s.shift&63)) & s.mask
}

func newAccess(field *encoding.Field, width uint8, written bool) Access {
	return Access{kindOfClass[field.Class], width, written, shortcutTo(field), field}
}

// First is the lowest register of an access, or false if that is RZ or PT.
func (in *Instruction) First(a *Access) (int, bool) {
	if a.mask == 0 {
		return in.firstOfAnyField(a)
	}
	number := a.read(&in.Word)
	return int(number), number != a.mask
}

func (in *Instruction) firstOfAnyField(a *Access) (int, bool) {
	number := a.field.Value(in.Word)
	return int(number), number != a.field.Class.Default()
}

// ResultAccesses is the registers that the operands write.
func (f *Form) ResultAccesses() []Access { return f.Accesses[:f.results] }

// SourceAccesses is the registers that the operands read.
func (f *Form) SourceAccesses() []Access { return f.Accesses[f.results:] }

// Writes reports whether the instruction writes a register of a file.
func (in *Instruction) Writes(file Kind, register int) bool {
	return in.touches(in.ResultAccesses(), file, register)
}

// Reads reports whether an operand reads a register of a file. The guard does not count.
func (in *Instruction) Reads(file Kind, register int) bool {
	return in.touches(in.SourceAccesses(), file, register)
}

func (in *Instruction) touches(accesses []Access, file Kind, register int) bool {
	for i := range accesses {
		if a := &accesses[i]; a.File == file {
			if first, ok := in.First(a); ok && first <= register && register < first+int(a.Width) {
				return true
			}
		}
	}
	return false
}

// IsPredicate reports whether the operand is a general or a uniform predicate.
func (o *Operand) IsPredicate() bool { return o.Kind == Predicate || o.Kind == UniformPredicate }

// IsData reports whether the operand is a general or a uniform register.
func (o *Operand) IsData() bool { return o.Kind == Register || o.Kind == UniformRegister }

// assignRoles decides what each operand reads or writes. A listing does not say:
// these rules follow the marks of `nvdisasm -plr`, and a test compares them.
func (f *Form) assignRoles(word encoding.Word) {
	for i := range f.resultCount() {
		f.Operands[i].Written = true
	}
	f.assignWidths(word)
	for i := range f.Operands {
		o := &f.Operands[i]
		add := func(field *encoding.Field, width uint8, written bool) {
			if field != nil && field.Class.IsRegister() && field.Class != encoding.ConvergenceBarrier && width > 0 {
				f.Accesses = append(f.Accesses, newAccess(field, width, written))
			}
		}
		add(o.value, o.Width, o.Written)
		add(o.base, o.Width, false)
		add(o.uniform, f.uniformAddressWidth(i), false)
		add(o.descriptor, 2, false)
	}
	for f.results < len(f.Accesses) && f.Accesses[f.results].Written {
		f.results++
	}
	if field := f.hiddenDescriptor(word); field != nil {
		f.Accesses = append(f.Accesses, newAccess(field, 2, false))
	}
}

// hiddenDescriptor finds the uniform registers that a global access on sm_8x reads but does not print.
func (f *Form) hiddenDescriptor(word encoding.Word) *encoding.Field {
	const hasUniform = 91
	at := slices.IndexFunc(f.Operands, func(o Operand) bool { return o.Kind == Memory && strings.Contains(o.Suffix, ".64") })
	if at < 0 || !f.Has("E") || !word.Has(hasUniform) || f.Operands[at].descriptor != nil || f.Operands[at].uniform != nil {
		return nil
	}
	run := encoding.Run{From: 64, Count: 6}
	if f.Op == "LDG" || f.Op == "LD" {
		run.From = 32
	}
	return &encoding.Field{Class: encoding.UniformRegister, Runs: [2]encoding.Run{run}}
}

// resultCount is the number of leading operands that are written.
func (f *Form) resultCount() int {
	operands, count := f.Operands, 0
	take := func(limit int, accept func(*Operand) bool) {
		for end := min(count+limit, len(operands)); count < end && accept(&operands[count]); {
			count++
		}
	}
	switch {
	case f.Is(Transfer), f.Is(Synchronise) && f.Op != "SYNCS", f.Op == "NANOSLEEP":
		return 0
	case f.Op == "VOTE", f.Op == "VOTEU":
		return len(operands) - 1
	case f.Op == "PSET":
		return 1
	}
	take(2, (*Operand).IsPredicate)
	if count > 0 && (strings.Contains(string(f.Op), "SETP") || strings.HasSuffix(string(f.Op), "PLOP3") || f.Op == "FCHK") {
		return count
	}
	take(1+f.secondResult(), (*Operand).IsData)
	// Carries and comparison results follow the value.
	if count == 1 && len(operands) > 2 || f.Op == "B2R" {
		take(2, (*Operand).IsPredicate)
	}
	return count
}

// secondResult is 1 for an instruction that splits its result over two runs of registers.
func (f *Form) secondResult() int {
	isTexture := f.Is(Texture) && f.Op[0] == 'T'
	if isTexture && (f.layout == encoding.Wide || strings.HasSuffix(string(f.Op), "S")) || f.Is(Load) && f.Has("256") {
		return 1
	}
	return 0
}

// PredicateMask gives the predicates that P2R, R2P and their uniform forms move as one word.
func (in *Instruction) PredicateMask() (file Kind, mask uint8, written bool) {
	if len(in.Operands) < 2 || in.Operands[0].Kind != Name && in.Operands[1].Kind != Name {
		return Predicate, 0, false
	}
	written = in.Operands[0].Kind == Name
	name := in.Operands[1].Text
	if written {
		name = in.Operands[0].Text
	}
	if name != "PR" && name != "UPR" {
		return Predicate, 0, false
	}
	if file, mask = Predicate, 0xff; name == "UPR" {
		file = UniformPredicate
	}
	if o := in.Find(Integer); o != nil {
		mask = uint8(in.Value(o))
	}
	return file, mask, written
}
