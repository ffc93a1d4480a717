package ceiling

import (
	"slices"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/sass"
)

// Link is one instruction of a dependence chain.
type Link struct {
	Offset uint32 `json:"offset"`
	Op     string `json:"op"`
	Text   string `json:"text"`
	// Cycles is about when its result can be used.
	Cycles int `json:"cycles"`
}

// resultLatency is the usual time from a step to one that depends on it.
func (b *Body) resultLatency(s *step) int {
	switch {
	case s.latency > 0 && s.class != arch.IssueOnly:
		return int(s.latency)
	case s.class == arch.DoubleArithmetic, s.class == arch.HalfOnTensor, s.class == arch.WideMultiply:
		return 8
	case b.Timing.SM < 70:
		return 6
	}
	return 4
}

// chain finds the longest run of instructions in an iteration of which each needs the
// result of the one before. The body must have been made from the path.
func chain(g *flow.Graph, path *Path, body *Body) []Link {
	type register struct {
		file   sass.Kind
		number int
	}
	// Steps are numbered from 1 here, so that 0 is none.
	writer := map[register]int{}
	ready, previous := make([]int, len(path.Instructions)+1), make([]int, len(path.Instructions)+1)
	last := 0
	for i, index := range path.Instructions {
		in, here := &g.Code[index], i+1
		needs := func(r register) {
			if from := writer[r]; ready[from] > ready[previous[here]] {
				previous[here] = from
			}
		}
		each := func(written bool, visit func(register)) {
			for a := range in.Accesses {
				access := &in.Accesses[a]
				if first, ok := in.First(access); ok && access.Written == written {
					for n := range int(access.Width) {
						visit(register{access.File, first + n})
					}
				}
			}
		}
		if guard := in.Guard(); !guard.Uniform {
			needs(register{sass.Predicate, int(guard.Number)})
		}
		each(false, needs)
		ready[here] = ready[previous[here]] + body.resultLatency(&body.steps[i])
		each(true, func(r register) {
			if writer[r] = here; ready[here] > ready[last] {
				last = here
			}
		})
	}
	var links []Link
	for ; last > 0; last = previous[last] {
		in := &g.Code[path.Instructions[last-1]]
		links = append(links, Link{in.Offset, string(in.Op), in.String(), ready[last] - ready[previous[last]]})
	}
	slices.Reverse(links)
	return links
}
