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

var allRegisters = Registers{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}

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

func (r *Registers) join(other *Registers) {
	for i := range r {
		r[i] |= other[i]
	}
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
