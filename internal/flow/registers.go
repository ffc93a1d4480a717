package flow

import (
	"iter"
	"math/bits"

	"github.com/warpvet/warpvet/internal/sass"
)

// Registers is a set of registers of all four files.
type Registers [6]uint64

// Where each file starts in a set, and how many registers it has.
var files = [...]struct{ first, count int }{
	sass.Register: {0, 255}, sass.UniformRegister: {256, 112}, sass.Predicate: {368, 7}, sass.UniformPredicate: {376, 7},
}

// AllRegisters is the full set. It must not be changed.
var AllRegisters = Registers{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}

// Add puts a run of registers into the set.
func (r *Registers) Add(file sass.Kind, first, count int) {
	for number := first; number < min(first+count, files[file].count); number++ {
		bit := uint(files[file].first + number)
		r[bit/64] |= 1 << (bit % 64)
	}
}

// Has reports whether a register is in the set.
func (r *Registers) Has(file sass.Kind, number int) bool {
	bit := uint(files[file].first + number)
	return number < files[file].count && r[bit/64]>>(bit%64)&1 != 0
}

// Each visits the set's registers of one file.
func (r *Registers) Each(file sass.Kind) iter.Seq[int] {
	return func(yield func(int) bool) {
		for number := range files[file].count {
			if r.Has(file, number) && !yield(number) {
				return
			}
		}
	}
}

// Join adds another set.
func (r *Registers) Join(other *Registers) {
	r[0], r[1], r[2], r[3], r[4], r[5] = r[0]|other[0], r[1]|other[1], r[2]|other[2], r[3]|other[3], r[4]|other[4], r[5]|other[5]
}

// predicatesShift is where the last word has the predicates, laid out as in sass.Results.
const predicatesShift = 48

// Split gives the set by file, as bits. Those past the last uniform register mean nothing.
func (r *Registers) Split() (general, uniform []uint64, predicates uint16) {
	return r[:4], r[4:], uint16(r[5] >> predicatesShift)
}

// AddWrites adds all that some instructions may write. An unknown one may write anything.
func (r *Registers) AddWrites(code []sass.Instruction) {
	var predicates uint16
	for i := range code {
		in := &code[i]
		results := &in.Results
		first := uint(results.First)
		if results.File == sass.UniformRegister {
			first += uint(files[sass.UniformRegister].first)
		}
		switch {
		case in.Is(sass.Unknown):
			*r = AllRegisters
		case results.Irregular || first%64+uint(results.Count) >= 64 || first >= 5*64:
			_, writes := Touched(in)
			r.Join(&writes)
		default:
			r[first/64] |= (1<<(results.Count&63) - 1) << (first % 64)
			predicates |= results.Predicates
		}
	}
	r[5] |= uint64(predicates) << predicatesShift
}

func (r *Registers) drop(other *Registers) {
	for i := range r {
		r[i] &^= other[i]
	}
}

// LiveCount is the size of a set, by file.
type LiveCount struct{ General, Uniform, Predicates, UniformPredicates uint8 }

// Count sizes the set.
func (r *Registers) Count() LiveCount {
	ones := func(word uint64) uint8 { return uint8(bits.OnesCount64(word)) }
	return LiveCount{
		ones(r[0]) + ones(r[1]) + ones(r[2]) + ones(r[3]), ones(r[4]) + ones(r[5]<<16),
		ones(r[5] >> 48 & 0xff), ones(r[5] >> 56),
	}
}

func guardFile(guard sass.Guard) sass.Kind {
	if guard.Uniform {
		return sass.UniformPredicate
	}
	return sass.Predicate
}

// Touched gives the registers that an instruction reads, its guard included, and writes.
func Touched(in *sass.Instruction) (reads, writes Registers) {
	for i := range in.Accesses {
		a := &in.Accesses[i]
		if first, ok := in.First(a); ok && a.Written {
			writes.Add(a.File, first, int(a.Width))
		} else if ok {
			reads.Add(a.File, first, int(a.Width))
		}
	}
	reads.Add(guardFile(in.Guard()), int(in.Guard().Number), 1)
	if file, mask, written := in.PredicateMask(); mask != 0 {
		for number := range files[file].count {
			if mask>>number&1 != 0 && written {
				writes.Add(file, number, 1)
			} else if mask>>number&1 != 0 {
				reads.Add(file, number, 1)
			}
		}
	}
	return reads, writes
}
