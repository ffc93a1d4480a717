package sass

import (
	"strings"

	"github.com/warpvet/warpvet/internal/sass/encoding"
)

// Access is a run of registers that an instruction reads or writes.
type Access struct {
	// File is Register, UniformRegister, Predicate or UniformPredicate.
	File    Kind
	Width   uint8
	Written bool
	field   *encoding.Field
}

// First is the lowest register of an access, or false if that is RZ or PT.
func (in *Instruction) First(a *Access) (int, bool) {
	number := a.field.Value(in.Word)
	return int(number), number != a.field.Class.Default()
}

// Writes reports whether the instruction writes a register of a file.
func (in *Instruction) Writes(file Kind, register int) bool { return in.touches(file, register, true) }

// Reads reports whether an operand reads a register of a file. The guard does not count.
func (in *Instruction) Reads(file Kind, register int) bool { return in.touches(file, register, false) }

func (in *Instruction) touches(file Kind, register int, written bool) bool {
	for i := range in.Accesses {
		if a := &in.Accesses[i]; a.File == file && a.Written == written {
			if first, ok := in.First(a); ok && first <= register && register < first+int(a.Width) {
				return true
			}
		}
	}
	return false
}

func (o *Operand) isPredicate() bool { return o.Kind == Predicate || o.Kind == UniformPredicate }

func (o *Operand) isData() bool { return o.Kind == Register || o.Kind == UniformRegister }

// assignRoles decides what each operand reads or writes. A listing does not say:
// these rules follow the marks of `nvdisasm -plr`, and a test compares them.
func (f *Form) assignRoles() {
	for i := range f.resultCount() {
		f.Operands[i].Written = true
	}
	f.assignWidths()
	for i := range f.Operands {
		o := &f.Operands[i]
		add := func(field *encoding.Field, width uint8, written bool) {
			if field != nil && field.Class.IsRegister() && field.Class != encoding.ConvergenceBarrier && width > 0 {
				f.Accesses = append(f.Accesses, Access{kindOfClass[field.Class], width, written, field})
			}
		}
		add(o.value, o.Width, o.Written)
		add(o.base, o.Width, false)
		add(o.uniform, f.uniformAddressWidth(i), false)
		add(o.descriptor, 2, false)
	}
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
	take(2, (*Operand).isPredicate)
	if count > 0 && (strings.Contains(string(f.Op), "SETP") || strings.HasSuffix(string(f.Op), "PLOP3") || f.Op == "FCHK") {
		return count
	}
	take(1+f.secondResult(), (*Operand).isData)
	// Carries and comparison results follow the value.
	if count == 1 && len(operands) > 2 || f.Op == "B2R" {
		take(2, (*Operand).isPredicate)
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
