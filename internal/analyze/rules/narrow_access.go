package rules

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/sass"
	"github.com/warpvet/warpvet/internal/text"
)

var narrowAccess = &Rule{
	Name:    "narrow-access",
	Summary: "Adjacent words of one element, moved one at a time",
	Unit:    "loads and stores, in the worst loop if any is in one",
	Code:    checkNarrowAccesses,
}

const widestAccess = 16

// A run is a block's accesses through one value of a base register.
type run struct {
	offset int64
	// spacing is that of the base. It is measured only once two accesses may lie in one element.
	spacing  int
	measured bool
}

// A piece is a narrow access. Only pieces of one kind can be merged.
type piece struct {
	kind   pieceKind
	offset int64
	index  int
}

type pieceKind struct {
	run int
	// uniformAt is the last write of the uniform part of the address.
	uniformAt int
	op        sass.Op
	modifiers string
	guard     sass.Guard
}

// A pieceFinder keeps its memory from one block to the next.
type pieceFinder struct {
	runs   []run
	pieces []piece
}

var pieceFinders = sync.Pool{New: func() any { return &pieceFinder{} }}

func isPlainAccess(in *sass.Instruction) bool {
	return in.Is(sass.Global|sass.Shared) && (in.Op == "LDG" || in.Op == "STG" || in.Op == "LDS" || in.Op == "STS")
}

// stretchOf bounds a block's accesses, if there are two or more.
func stretchOf(g *flow.Graph, block *flow.Block) (first, last int, found bool) {
	for first = block.Start; first < block.End && !isPlainAccess(&g.Code[first]); {
		first++
	}
	for last = block.End - 1; last > first && !isPlainAccess(&g.Code[last]); {
		last--
	}
	return first, last, first < last
}

// find lists the narrow accesses of a block whose threads' addresses may be whole elements apart.
func (f *pieceFinder) find(p *Pass, first, last int) []piece {
	// runOf is 1 more than the run of each register's present value.
	var runOf, uniformAt [sass.RZ + 1]int32
	f.runs, f.pieces = f.runs[:0], f.pieces[:0]
	for i := first; i <= last; i++ {
		in := &p.Graph.Code[i]
		if isPlainAccess(in) {
			address := in.Address(in.Find(sass.Memory))
			if runOf[address.Base] == 0 {
				f.runs = append(f.runs, run{offset: address.Offset})
				runOf[address.Base] = int32(len(f.runs))
			}
			number := int(runOf[address.Base] - 1)
			r := &f.runs[number]
			if !r.measured && (address.Offset-r.offset)%widestAccess != 0 {
				r.spacing, r.measured = p.addressSpacing(i), true
			}
			if !r.measured || 0 < r.spacing && r.spacing < sameForAll {
				uniform := int(uniformAt[address.Uniform])<<8 | int(address.Uniform)
				f.pieces = append(f.pieces, piece{pieceKind{number, uniform, in.Op, in.Modifiers, in.Guard()}, address.Offset, i})
			}
		}
		switch results := &in.Results; {
		case results.Irregular || in.Is(sass.Unknown):
			clear(runOf[:])
		case results.File == sass.UniformRegister:
			for n := range results.Count {
				uniformAt[results.First+n] = int32(i)
			}
		case results.Count == 1:
			runOf[results.First] = 0
		default:
			for n := range results.Count {
				runOf[results.First+n] = 0
			}
		}
	}
	return slices.DeleteFunc(f.pieces, func(piece piece) bool {
		spacing := f.runs[piece.kind.run].spacing
		return spacing == 0 || spacing >= sameForAll || 1<<spacing <= p.Graph.Code[piece.index].AccessBytes() || strings.Contains(piece.kind.modifiers, "STRONG")
	})
}

// eachElement visits the groups of pieces that fill an aligned element.
func (f *pieceFinder) eachElement(p *Pass, pieces []piece, visit func(group []piece, width int)) {
	slices.SortStableFunc(pieces, func(a, b piece) int {
		return cmp.Or(a.kind.run-b.kind.run, a.kind.uniformAt-b.kind.uniformAt, cmp.Compare(a.kind.op, b.kind.op), cmp.Compare(a.offset, b.offset))
	})
	for ; len(pieces) > 1; pieces = pieces[1:] {
		first, size := pieces[0], p.Graph.Code[pieces[0].index].AccessBytes()
		adjacent := 1
		for adjacent < len(pieces) && pieces[adjacent].kind == first.kind && pieces[adjacent].offset == first.offset+int64(adjacent*size) && adjacent < widestAccess {
			adjacent++
		}
		for width := min(widestAccess, 1<<f.runs[first.kind.run].spacing); width > size; width /= 2 {
			if count := width / size; count <= adjacent && first.offset%int64(width) == 0 {
				visit(pieces[:count], width)
				pieces = pieces[count-1:]
				break
			}
		}
	}
}

func checkNarrowAccesses(p *Pass) {
	g := p.Graph
	var narrow []int
	finder := pieceFinders.Get().(*pieceFinder)
	defer pieceFinders.Put(finder)
	merged := map[int]int{}
	for block := range p.hotBlocks(sass.Global | sass.Shared) {
		if first, last, found := stretchOf(g, block); found {
			finder.eachElement(p, finder.find(p, first, last), func(group []piece, width int) {
				for _, member := range group {
					narrow, merged[member.index] = append(narrow, member.index), width
				}
			})
		}
	}
	if len(narrow) == 0 {
		return
	}
	slices.Sort(narrow)
	_, chosen, where := p.hottest(narrow)
	width := merged[chosen[0]]
	p.Report(model.Finding{
		Severity: model.Note, Magnitude: float64(len(chosen)), Impact: p.Share(chosen, 1),
		Message: fmt.Sprintf("%s %s at adjacent addresses. The first moves %s of an element of %d that one aligned access could move whole.",
			where, p.loadsAndStores(chosen, "narrow"), text.Count(g.Code[chosen[0]].AccessBytes(), "byte"), width),
		Fix: fmt.Sprintf("If the data is aligned to %d bytes, say so with alignas(%d) or a vector type, and copy each element as a whole.", width, width),
	}, chosen...)
}

// sameForAll is the spacing of a value that does not depend on the thread.
const sameForAll = 32

// addressScales is the bits by which a suffix shifts a base register.
var addressScales = map[string]int{".X4": 2, ".X8": 3, ".X16": 4}

// addressSpacing is the number of low bits in which all threads' addresses agree.
func (p *Pass) addressSpacing(index int) int {
	const depth = 5
	in := &p.Graph.Code[index]
	o := in.Find(sass.Memory)
	scale := addressScales[o.Suffix]
	return p.spacing(use{index, sass.Register, int(in.Address(o).Base)}, depth) + scale
}

func (p *Pass) spacing(u use, depth int) int {
	if u.file != sass.Register || u.register == sass.RZ {
		return sameForAll
	}
	// This runs for most base registers of a library, so it does not look far.
	const reach = 160
	at := p.writerWithin(u, reach)
	if at < 0 || depth == 0 {
		return 0
	}
	in := &p.Graph.Code[at]
	var buffer [6]*sass.Operand
	o := sources(in, buffer[:0])
	of := func(i int) int { return p.spacing(p.useOf(at, o[i]), depth-1) }
	switch {
	case in.Op == "S2R" && strings.HasPrefix(o[0].Text, "SR_C") && !strings.HasPrefix(o[0].Text, "SR_CLOCK"):
		return sameForAll
	case copied(in) != nil:
		return of(len(o) - 1)
	case in.Has("HI") || in.Has("X") || len(o) < 2:
	case isAddition(in):
		least := sameForAll
		for i := range o {
			least = min(least, of(i))
		}
		return least
	case (in.Op == "LEA" || in.Op == "ISCADD") && len(o) == 3:
		return min(of(0)+int(in.Value(o[2])), of(1))
	case in.Op == "LEA" && len(o) == 2:
		return min(of(0), of(1))
	case (in.Op == "SHL" || in.Op == "SHF" && in.Has("L")) && o[1].Kind == sass.Integer:
		return min(of(0)+int(in.Value(o[1])&63), sameForAll)
	case in.Op == "XMAD" && in.Has("PSL") && len(o) == 3:
		return of(2)
	case (in.Op == "IMAD" || in.Op == "XMAD") && len(o) == 3:
		if zeros, isConstant := p.constantZeros(at, o[1]); isConstant {
			return min(of(0)+zeros, of(2))
		}
		return min(of(0), of(1), of(2))
	}
	return 0
}

// constantZeros is the number of low zero bits of an operand that is an immediate, or was set to one.
func (p *Pass) constantZeros(at int, o *sass.Operand) (int, bool) {
	in := &p.Graph.Code[at]
	if _, from := p.producerOf(at, o); from != nil && (copied(from) != nil || from.Op == "HFMA2" && from.IsZero(&from.Operands[1])) {
		// HFMA2 moves an immediate in two halves, the low one last.
		in, o = from, &from.Operands[len(from.Operands)-1]
	}
	return bits.TrailingZeros16(uint16(in.Value(o))), o.Kind == sass.Integer || o.Kind == sass.Float
}
