package rules

import (
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/sass"
)

// A use is a register as an instruction reads it.
type use struct {
	at       int
	file     sass.Kind
	register int
}

func (p *Pass) useOf(at int, o *sass.Operand) use {
	return use{at, o.Kind, int(p.Graph.Code[at].Value(o))}
}

func isAddition(in *sass.Instruction) bool {
	return in.Op == "IADD" || in.Op == "IADD3" || in.Op == "UIADD3" || in.Op == "IADD32I" || in.Op == "VIADD"
}

// sources is the operands that an instruction reads, less predicates.
func sources(in *sass.Instruction, buffer []*sass.Operand) []*sass.Operand {
	for i := range in.Operands {
		if o := &in.Operands[i]; !o.Written && !o.IsPredicate() {
			buffer = append(buffer, o)
		}
	}
	return buffer
}

// copied is the operand that an instruction only copies, or nil.
func copied(in *sass.Instruction) *sass.Operand {
	o := in.Operands
	switch in.Op {
	case "MOV", "MOV32I", "UMOV", "R2UR", "LDC", "LDCU", "ULDC":
		if len(o) == 2 {
			return &o[1]
		}
	case "IMAD":
		if len(o) == 4 && in.IsZero(&o[1]) && !o[3].Negated && !in.Has("X") {
			return &o[3]
		}
	}
	return nil
}

// writer finds the instruction that last wrote a register on the usual way to a use, or -1.
// Unlike Graph.Definition, it sees the fast path of an operation that has a slow one.
func (p *Pass) writer(u use) int {
	const reach = 4096
	return p.writerWithin(u, reach)
}

func (p *Pass) writerWithin(u use, reach int) int {
	g := p.Graph
	if u.register == sass.RZ {
		return -1
	}
	s, block, left := g.Structure(), g.BlockOf(u.at), reach
	for before := u.at; ; before = block.End {
		from := max(block.Start, before-left)
		if at := sass.LastWriter(g.Code[from:before], u.file, u.register); at >= 0 {
			return from + at
		}
		if left -= before - block.Start; left < 0 || block.Dominator < 0 {
			return -1
		}
		next, ways := block.Dominator, 0
		for _, from := range block.Predecessors {
			if s.Blocks[from].Hot() {
				next, ways = from, ways+1
			}
		}
		if ways != 1 {
			next = block.Dominator
		}
		block = &s.Blocks[next]
	}
}

// producer is writer, looking through copies from register to register. Word is
// the place of the value among the registers that the producer writes.
func (p *Pass) producer(u use) (at, word int) {
	const mostCopies = 6
	for range mostCopies {
		if at = p.writer(u); at < 0 {
			break
		}
		in := &p.Graph.Code[at]
		word = u.register - int(in.Value(&in.Operands[0]))
		from := copied(in)
		if from == nil || !from.IsData() || in.IsZero(from) {
			return at, word
		}
		u = p.useOf(at, from)
		u.register += word
	}
	return -1, 0
}

// producerOf is the producer of an operand, or nil if it is no register or none is found.
func (p *Pass) producerOf(at int, o *sass.Operand) (int, *sass.Instruction) {
	if o.IsData() {
		if from, _ := p.producer(p.useOf(at, o)); from >= 0 {
			return from, &p.Graph.Code[from]
		}
	}
	return -1, nil
}

// storedBy is the register that a store writes to memory, or the first of them.
func (p *Pass) storedBy(at int) (use, bool) {
	if o := p.Graph.Code[at].Find(sass.Register); o != nil {
		return p.useOf(at, o), true
	}
	return use{}, false
}

// isCarried reports whether a loop around a use rewrites the register after its writer outside that loop.
func (p *Pass) isCarried(u use, writer int) bool {
	var outermost *flow.Loop
	for loop := p.Graph.BlockOf(u.at).Loop; loop != nil && (writer < 0 || !loop.Contains(p.Graph.BlockOf(writer))); loop = loop.Parent {
		outermost = loop
	}
	return outermost != nil && slices.ContainsFunc(outermost.Blocks, func(b int32) bool {
		block := &p.Graph.Structure().Blocks[b]
		return sass.LastWriter(p.Graph.Code[block.Start:block.End], u.file, u.register) >= 0
	})
}
