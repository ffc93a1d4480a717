package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/ptx"
	"github.com/warpvet/warpvet/internal/text"
)

var sqrtDivide = &Rule{
	Name:     "sqrt-divide",
	Summary:  "A division by a square root, where one reciprocal square root would do",
	Unit:     "divisions, in the worst loop if any is in one",
	Revision: 2,
	Code:     checkRootDivisions,
	PTX:      checkRootDivisionsPTX,
}

const (
	rootFix = "Multiply by rsqrtf(x), or rsqrt(x) in double; for 1/(x*sqrt(x)), by its cube. The last bits can change."
	// rootFactors is how many multiplications may lie between a root and the division.
	rootFactors = 2
)

func (p *Pass) takesRoots() bool {
	return slices.ContainsFunc(p.hot(isa.Transcendental), func(i int) bool { return p.Graph.Code[i].HasAny(mod.RSQ, mod.RSQ64H, mod.SQRT) })
}

func checkRootDivisions(p *Pass) {
	// These are about the instructions that the fix removes, with and without the corrections of full precision.
	const exactCost, approximateCost = 18, 8
	g := p.Graph
	if !p.takesRoots() {
		return
	}
	var sites []int
	cost := approximateCost
	for _, index := range p.hot(isa.Transcendental) {
		in := &g.Code[index]
		if !in.Has(mod.RCP) && !in.Has(mod.RCP64H) {
			continue
		}
		if root := p.rootIn(index, in.Sources[0], rootFactors); root != nil {
			sites = append(sites, index)
			if !root.Is(isa.Transcendental) {
				cost = exactCost
			}
		}
	}
	for group := range p.byLoop(sites) {
		reportRootDivisions(p, group, sites, cost)
	}
}

func reportRootDivisions(p *Pass, sites, all []int, cost int) {
	loop, chosen, where := p.hottest(sites)
	share := p.Share(chosen, cost)
	p.Report(model.Finding{
		Severity:  severityIf(loop != nil && share >= seriousShare && p.isMainWork(all, 0)),
		Magnitude: float64(len(chosen)), Impact: share,
		Message: fmt.Sprintf("%s %s by a square root. One instruction approximates both steps.",
			where, text.Count(len(chosen), "division")),
		Fix: rootFix,
	}, chosen...)
}

func isProduct(in *isa.Instruction) bool {
	return in != nil && (in.Op == isa.FMUL || in.Op == isa.FMUL32I || in.Op == isa.DMUL)
}

func isFused(in *isa.Instruction) bool {
	return in != nil && (in.Op == isa.FFMA || in.Op == isa.DFMA)
}

// rootIn is the instruction that ends a square root, if an operand is one or a multiple of one.
func (p *Pass) rootIn(at int, o *isa.Operand, factors int) *isa.Instruction {
	from, in := p.Graph.ProducerOf(at, o)
	switch {
	case in == nil:
	case in.Op == isa.MUFU && in.Has(mod.SQRT), isFused(in) && p.correctsRoot(from):
		return in
	case isProduct(in) && factors > 0:
		for _, factor := range in.Sources {
			if root := p.rootIn(from, factor, factors-1); root != nil {
				return root
			}
		}
	}
	return nil
}

// correctsRoot recognises the last step of an exact root: g + h*(x - g*g), where g is x times an estimate.
func (p *Pass) correctsRoot(at int) bool {
	sources := p.Graph.Code[at].Sources
	guess, product := p.Graph.ProducerOf(at, sources[2])
	return isProduct(product) && slices.ContainsFunc(sources[:2], func(factor *isa.Operand) bool {
		from, residue := p.Graph.ProducerOf(at, factor)
		if !isFused(residue) || residue.Sources[0].Negated == residue.Sources[1].Negated {
			return false
		}
		left, _ := p.Graph.ProducerOf(from, residue.Sources[0])
		right, _ := p.Graph.ProducerOf(from, residue.Sources[1])
		return left == guess && right == guess
	})
}

// dividesByRootPTX reports whether the last operand of an instruction is a square root, or a multiple of one.
func dividesByRootPTX(body *ptx.Function, at int) bool {
	var isRoot func(before int, register string, factors int) bool
	isRoot = func(before int, register string, factors int) bool {
		at := writerPTX(body, before, register)
		if at < 0 {
			return false
		}
		in := &body.Instructions[at]
		return in.Op == ptx.Sqrt || in.Op == ptx.Mul && factors > 0 &&
			slices.ContainsFunc(in.Operands[1:], func(factor string) bool { return isRoot(at, factor, factors-1) })
	}
	operands := body.Instructions[at].Operands
	return isRoot(at, operands[len(operands)-1], rootFactors)
}

func checkRootDivisionsPTX(p *Pass) {
	body := p.Function.Body
	divisions := findPTX(body, func(in *ptx.Instruction) bool { return (in.Op == ptx.Div || in.Op == ptx.Rcp) && len(in.Operands) > 1 })
	divisions = slices.DeleteFunc(divisions, func(at int) bool { return !dividesByRootPTX(body, at) })
	if len(divisions) > 0 {
		p.Report(model.Finding{
			Severity: model.Note, Magnitude: float64(len(divisions)), Fix: rootFix,
			Message: fmt.Sprintf("The PTX has %s by a square root, though one instruction approximates both steps.",
				text.Count(len(divisions), "division")),
		}, divisions...)
	}
}
