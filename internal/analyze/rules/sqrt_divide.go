package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/ptx"
	"github.com/warpvet/warpvet/internal/sass"
	"github.com/warpvet/warpvet/internal/text"
)

var sqrtDivide = &Rule{
	Name:    "sqrt-divide",
	Summary: "A division by a square root, where one reciprocal square root would do",
	Unit:    "divisions, in the worst loop if any is in one",
	Code:    checkRootDivisions,
	PTX:     checkRootDivisionsPTX,
}

const (
	rootFix = "Multiply by rsqrtf(x), or rsqrt(x) in double; for 1/(x*sqrt(x)), by its cube. The last bits of the result change: rsqrtf is accurate to 2 ulp."
	// rootFactors is how many multiplications may lie between a root and the division.
	rootFactors = 2
)

func checkRootDivisions(p *Pass) {
	// These are about the instructions that the cure removes, with and without the corrections of full precision.
	const exactCost, approximateCost = 18, 8
	g := p.Graph
	special := p.hot(sass.Transcendental)
	if !slices.ContainsFunc(special, func(i int) bool { return g.Code[i].Has("RSQ") || g.Code[i].Has("RSQ64H") || g.Code[i].Has("SQRT") }) {
		return
	}
	var sites []int
	cost := approximateCost
	for _, index := range special {
		in := &g.Code[index]
		if !in.Has("RCP") && !in.Has("RCP64H") {
			continue
		}
		if root := p.rootIn(index, &in.Operands[len(in.Operands)-1], rootFactors); root != nil {
			if sites = append(sites, index); !root.Is(sass.Transcendental) {
				cost = exactCost
			}
		}
	}
	if len(sites) == 0 {
		return
	}
	loop, chosen, where := p.hottest(sites)
	share := p.Share(chosen, cost)
	p.Report(model.Finding{
		Severity: severityIf(loop != nil && share >= seriousShare), Magnitude: float64(len(chosen)), Impact: share,
		Message: fmt.Sprintf("%s %s by a square root. The root and the reciprocal are worked out one after the other, though one instruction approximates both.%s",
			where, text.Count(len(chosen), "division"), p.memoryCaveat(loop)),
		Fix: rootFix,
	}, chosen...)
}

func isProduct(in *sass.Instruction) bool {
	return in != nil && (in.Op == "FMUL" || in.Op == "FMUL32I" || in.Op == "DMUL")
}

func isFused(in *sass.Instruction) bool {
	return in != nil && (in.Op == "FFMA" || in.Op == "DFMA") && len(in.Operands) == 4
}

// rootIn is the instruction that ends a square root, if an operand is one or a multiple of one.
func (p *Pass) rootIn(at int, o *sass.Operand, factors int) *sass.Instruction {
	from, in := p.producerOf(at, o)
	switch {
	case in == nil:
	case in.Op == "MUFU" && in.Has("SQRT"), isFused(in) && p.correctsRoot(from):
		return in
	case isProduct(in) && factors > 0:
		for _, factor := range sources(in, nil) {
			if root := p.rootIn(from, factor, factors-1); root != nil {
				return root
			}
		}
	}
	return nil
}

// correctsRoot recognises the last step of an exact root: g + h*(x - g*g), where g is x times an estimate.
func (p *Pass) correctsRoot(at int) bool {
	o := p.Graph.Code[at].Operands
	guess, product := p.producerOf(at, &o[3])
	return isProduct(product) && slices.ContainsFunc([]*sass.Operand{&o[1], &o[2]}, func(factor *sass.Operand) bool {
		from, residue := p.producerOf(at, factor)
		if !isFused(residue) || residue.Operands[1].Negated == residue.Operands[2].Negated {
			return false
		}
		left, _ := p.producerOf(from, &residue.Operands[1])
		right, _ := p.producerOf(from, &residue.Operands[2])
		return left == guess && right == guess
	})
}

func checkRootDivisionsPTX(p *Pass) {
	body := p.Function.Body
	var isRoot func(before int, register string, factors int) bool
	isRoot = func(before int, register string, factors int) bool {
		at := writerPTX(body, before, register)
		if at < 0 {
			return false
		}
		in := &body.Instructions[at]
		return in.Op() == "sqrt" || in.Op() == "mul" && factors > 0 &&
			slices.ContainsFunc(in.Operands[1:], func(factor string) bool { return isRoot(at, factor, factors-1) })
	}
	divisions := findPTX(body, func(in *ptx.Instruction) bool { return (in.Op() == "div" || in.Op() == "rcp") && len(in.Operands) > 1 })
	divisions = slices.DeleteFunc(divisions, func(at int) bool {
		operands := body.Instructions[at].Operands
		return !isRoot(at, operands[len(operands)-1], rootFactors)
	})
	if len(divisions) > 0 {
		p.Report(model.Finding{
			Severity: model.Note, Magnitude: float64(len(divisions)), Fix: rootFix,
			Message: fmt.Sprintf("The PTX has %s by a square root, though one instruction approximates both steps.", text.Count(len(divisions), "division")),
		}, divisions...)
	}
}
