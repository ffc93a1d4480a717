package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
)

var genericAccess = &Rule{
	Name:    "generic-access",
	Summary: "Loads and stores whose address space the compiler has lost",
	Unit:    "generic loads and stores, in the worst loop if any is in one",
	Code: func(p *Pass) {
		// Atomic loads are generic in NVIDIA's own code, as in the wait of a grid's barrier.
		accesses := slices.DeleteFunc(p.hot(isa.Generic), func(at int) bool {
			return p.Graph.Code[at].Has(mod.STRONG) && p.Graph.Code[at].Has(mod.GPU)
		})
		for sites := range p.byLoop(accesses) {
			_, chosen, where := p.hottest(sites)
			finding := model.Finding{
				Severity: model.Note, Magnitude: float64(len(chosen)), Impact: p.Share(chosen, 1),
				Message: fmt.Sprintf("%s %s: the compiler could not tell shared from global or local memory.",
					where, p.loadsAndStores(chosen, "generic")),
				Fix: "Add offsets to the pointer itself, not to an integer made from it; inline functions that take it; " +
					"or say where it points with __builtin_assume(__isShared(p)) or __isGlobal.",
			}
			if p.loadsFragment(chosen[0]) {
				finding.Fix = "The compiler ignores what it knows of a pointer in wmma::load_matrix_sync for this type. " +
					"Name the space in inline PTX, with wmma.load and .global or .shared."
			}
			p.Report(finding, chosen...)
		}
	},
}

// loadsFragment recognises ptxas's own code for a WMMA fragment of BF16, TF32 or FP64. It alone goes by the lane's number.
func (p *Pass) loadsFragment(at int) bool {
	const steps = 32
	g := p.Graph
	return g.Code[at].Is(isa.Load) && slices.ContainsFunc(p.hot(isa.Matrix), func(product int) bool {
		return g.Code[product].HasAny(mod.BF16, mod.TF32) || g.Code[product].Op == isa.DMMA
	}) && p.trace().Feeds(g.BaseOf(at), steps,
		func(from int) bool { return !g.Code[from].Is(isa.Load) },
		func(from int) bool { return g.Code[from].Op == isa.S2R && g.Code[from].Sources[0].Name == isa.Lane })
}
