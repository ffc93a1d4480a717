package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/ptx"
	"github.com/warpvet/warpvet/internal/text"
)

var slowDivision = &Rule{
	Name:         "slow-division",
	Summary:      "A full-precision or 64-bit division in a loop",
	Unit:         "divisions per iteration",
	OfThroughput: true,
	Code:         checkDivisions,
	PTX:          checkDivisionsPTX,
}

// A division is known by the helper that the compiler calls for its hard cases.
type division struct {
	helpers []string
	// ptx matches the instruction before it is compiled.
	ptx  ptxDivision
	noun string
	// cost is about the instructions of its usual path.
	cost int
	// fixedFix is for a divisor that the loop does not change, and fix for any other. Without one, a finding is a note.
	fixedFix, fix string
}

const (
	reciprocalFix = "Multiply by the divisor's reciprocal, taken before the loop. The last bit can change."
	floatFix      = "Use float where that is precise enough."
)

// wideInteger is a place in divisions.
const wideInteger = 0

var divisions = []division{
	{
		[]string{"_div_s64", "_div_u64", "_rem_s64", "_rem_u64"}, ptxDivision{of: ptx.Integer64}, "64-bit integer division", 25,
		"Use 32-bit indexes where they fit, or carry the quotient and the remainder from one iteration to the next.",
		"Use 32-bit indexes where they fit.",
	},
	{
		[]string{"_div_rn_noftz_f32", "_div_rn_ftz_f32", "_div_rn_f32", "_div_rz_f32", "_div_ru_f32", "_div_rd_f32"},
		ptxDivision{of: ptx.F32}, "full-precision float division", 10,
		reciprocalFix, "Use __fdividef or -prec-div=false. The last bits can change.",
	},
	{
		[]string{"_div_rn_f64", "_div_f64", "_div_rz_f64", "_div_ru_f64", "_div_rd_f64"},
		ptxDivision{of: ptx.F64}, "double-precision division", 16, reciprocalFix, "",
	},
	{
		[]string{"_rcp_rn_f32", "_rcp_rn_ftz_f32"}, ptxDivision{of: ptx.F32, reciprocal: true}, "full-precision float reciprocal", 8,
		"Take it before the loop.", "Use __fdividef(1, x) or -prec-div=false. The last bits can change.",
	},
	{[]string{"_dblrcp_rn"}, ptxDivision{of: ptx.F64, reciprocal: true}, "double-precision reciprocal", 12, "Take it before the loop.", ""},
}

// divisionOf is the place in divisions of the one that a function helps with, or -1.
func divisionOf(symbol string) int {
	if !flow.IsCompilerHelper(symbol) {
		return -1
	}
	return slices.IndexFunc(divisions, func(d division) bool {
		return slices.ContainsFunc(d.helpers, func(helper string) bool { return strings.Contains(symbol, helper) })
	})
}

func checkDivisions(p *Pass) {
	g := p.Graph
	if len(p.Function.Calls) == 0 || flow.IsCompilerHelper(p.Function.Symbol) {
		return
	}
	s := g.Structure()
	sites := make([][]int, len(divisions))
	kinds := map[string]int{}
	for c := range s.Calls {
		call := &s.Calls[c]
		d, seen := kinds[call.Symbol]
		if !seen {
			d = divisionOf(call.Symbol)
			kinds[call.Symbol] = d
		}
		if d >= 0 && !g.BlockOf(call.At).Routine.Helper {
			sites[d] = append(sites[d], usualPathBefore(g, call.At))
		}
	}
	takesRoots := p.takesRoots()
	for d := range divisions {
		// A division by a root has a rule of its own, whose fix removes it.
		sites[d] = slices.DeleteFunc(sites[d], func(site int) bool {
			if d == wideInteger || !takesRoots || g.EnclosingLoop(site) == nil {
				return false
			}
			at, divisor := p.divisorOf(site)
			return divisor != nil && p.rootIn(at, divisor, rootFactors) != nil
		})
		for group := range p.byLoop(sites[d]) {
			reportDivisions(p, d, group, sites[d])
		}
	}
}

func reportDivisions(p *Pass, d int, sites, all []int) {
	kind := &divisions[d]
	loop, inside := p.WorstLoop(sites)
	if loop == nil {
		return
	}
	cost := kind.cost
	if d == wideInteger && p.Module.Target.SM < firstMultiplier {
		// Its products are built from XMAD.
		cost += cost / 2
	}
	share := p.Share(inside, cost)
	divisor := ""
	fix := cmp.Or(kind.fix, floatFix)
	isFixed := !slices.ContainsFunc(inside, func(site int) bool { return !p.hasFixedDivisor(site, loop) })
	if isFixed {
		divisor = " by a divisor that it never changes"
		fix = kind.fixedFix
	}
	fillsLoop := 4*len(inside)*cost >= loop.Instructions
	// Integers that fit in 32 bits already take a short cut, so a narrower type pays where it lets the compiler hoist the reciprocal.
	// With that short cut the cost is modest, and counts only in a kernel that has no other work.
	isCurable := isFixed || kind.fix != ""
	if d == wideInteger {
		isCurable = isFixed && !p.isLibraryKernel() && !p.hasOtherLoops(all) && !hasNarrowInstance(p.Module, p.Function)
	}
	p.Report(model.Finding{
		Severity:  severityIf(share >= seriousShare && fillsLoop && isCurable && p.isMainWork(all, 0)),
		Magnitude: float64(len(inside)), Impact: share, Fix: fix,
		Message: fmt.Sprintf("A loop of %s has %s%s. A GPU has no divider, so each takes some %d instructions or more.",
			text.Count(loop.Instructions, "instruction"), text.Count(len(inside), kind.noun), divisor, cost),
	}, inside...)
}

// hasNarrowInstance reports whether a function that divides 64-bit integers is a template's instance beside one for 32-bit integers.
// It is then the fallback for huge arrays. Their symbols differ only in the letters for those types.
func hasNarrowInstance(module *model.Module, f *model.Function) bool {
	if !strings.HasPrefix(f.Symbol, "_Z") || !slices.ContainsFunc(f.Calls, flow.IsWideDivision) {
		return false
	}
	return slices.ContainsFunc(module.Functions, func(other *model.Function) bool {
		if other == f || len(other.Symbol) != len(f.Symbol) {
			return false
		}
		for i := range len(f.Symbol) {
			wide, narrow := f.Symbol[i], other.Symbol[i]
			if wide != narrow && (!strings.ContainsRune("lmxy", rune(wide)) || narrow != 'i' && narrow != 'j') {
				return false
			}
		}
		return !slices.ContainsFunc(other.Calls, flow.IsWideDivision)
	})
}

// divisorOf finds an instruction that reads a division's divisor, and that operand, or nil. For floats that is the test for the
// slow path or what leads to it. For integers it lies in the short cut for small ones, on the other side of that test.
func (p *Pass) divisorOf(site int) (reader int, divisor *isa.Operand) {
	const steps, shortCut = 64, 24
	g := p.Graph
	readsDivisor := func(at int) bool {
		switch in := &g.Code[at]; {
		case in.Op == isa.FCHK:
			reader, divisor = at, in.Sources[1]
		case in.Op == isa.MUFU && in.HasAny(mod.RCP, mod.RCP64H) || in.Op.Base() == isa.I2F && in.Has(mod.RP):
			reader, divisor = at, in.Sources[0]
		}
		return divisor != nil
	}
	block := g.BlockOf(site)
	if block.Call != nil && block.Dominator >= 0 {
		block = &g.Structure().Blocks[block.Dominator]
	}
	for _, test := range p.trace().TestsOf(block.End - 1) {
		p.trace().Feeds(test.Use, steps, func(at int) bool {
			return g.Code[at].Is(isa.FP32|isa.FP64) || g.Code[at].Op == isa.LOP
		}, readsDivisor)
	}
	for _, next := range block.Successors {
		side := &g.Structure().Blocks[next]
		for at := side.Start; at < min(side.End, side.Start+shortCut) && divisor == nil && len(side.Predecessors) == 1; at++ {
			readsDivisor(at)
		}
	}
	return reader, divisor
}

func (p *Pass) hasFixedDivisor(site int, loop *flow.Loop) bool {
	g := p.Graph
	at, divisor := p.divisorOf(site)
	if divisor == nil || !loop.Contains(g.BlockOf(site)) {
		return false
	}
	return !loop.Contains(g.BlockOf(at)) || !divisor.IsData() || p.trace().IsInvariant(g.UseOf(at, divisor), loop)
}

// usualPathBefore moves from a call on a slow path to the branch that decides to take it.
func usualPathBefore(g *flow.Graph, call int) int {
	if block := g.BlockOf(call); block.Cold && block.Dominator >= 0 {
		return g.Structure().Blocks[block.Dominator].End - 1
	}
	return call
}

// A ptxDivision is the full-precision divisions, or reciprocals, of one type.
type ptxDivision struct {
	of         ptx.Modifiers
	reciprocal bool
}

func (d ptxDivision) matches(in *ptx.Instruction) bool {
	isExact := in.Has(ptx.Rounded|ptx.Integer64) || in.Op == ptx.Div && in.Has(ptx.F64)
	return in.Is(ptx.Quotient) && in.Has(d.of) && isExact && d.reciprocal == (in.Op == ptx.Rcp)
}

func checkDivisionsPTX(p *Pass) {
	body := p.Function.Body
	for d := range divisions {
		kind := &divisions[d]
		found := repeatedPTX(body, findPTX(body, func(in *ptx.Instruction) bool {
			// The compiler turns an integer division by a constant into a multiplication.
			return kind.ptx.matches(in) && len(in.Operands) > 1 &&
				(in.Has(ptx.Float) || strings.HasPrefix(in.Operands[len(in.Operands)-1], "%"))
		}))
		found = slices.DeleteFunc(found, func(at int) bool { return dividesByRootPTX(body, at) })
		if len(found) > 0 {
			p.Report(model.Finding{
				Severity: model.Note, Magnitude: float64(len(found)), Fix: cmp.Or(kind.fix, floatFix),
				Message: fmt.Sprintf("The PTX has %s in loops. A GPU has no divider, so each takes some %d instructions or more.",
					text.Count(len(found), kind.noun), kind.cost),
			}, found...)
		}
	}
}
