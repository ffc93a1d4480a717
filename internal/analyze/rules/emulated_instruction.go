package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var emulatedInstruction = &Rule{
	Name:     "emulated-instruction",
	Summary:  "A matrix product or a conversion that this target does in software",
	Unit:     "operations, in the worst loop if any is in one",
	ByTarget: true,
	Code: func(p *Pass) {
		checkProductRoutines(p)
		checkFP8Products(p)
		checkSoftwareConversions(p)
	},
}

// productRoutines are the matrix products that ptxas turns into calls, by a part of the callee's name.
var productRoutines = []struct{ helper, noun, native, fix string }{
	{"_mma_sub_byte", "4-bit integer matrix product", "sm_75 to sm_89", "Widen the operands once, and use 8-bit products."},
	{"_mma_bit_internal_xor", "1-bit XOR matrix product", "sm_75 to sm_89", "Widen the operands once, and use 8-bit products."},
	{"_mma_bit_internal_and", "1-bit AND matrix product", "sm_80 to sm_90", "Widen the operands once, and use 8-bit products."},
	{"_8x_mma_", "m8n8k4 matrix product", "sm_70 and sm_75", "Use the FP16 shapes m16n8k8 or m16n8k16."},
}

func checkProductRoutines(p *Pass) {
	const cost = 100
	for _, routine := range productRoutines {
		isIt := func(symbol string) bool {
			return flow.IsCompilerHelper(symbol) && strings.Contains(symbol, routine.helper)
		}
		if !slices.ContainsFunc(p.Function.Calls, isIt) {
			continue
		}
		var sites []int
		for _, call := range p.Graph.Structure().Calls {
			if !call.Cold && isIt(call.Symbol) && !p.Graph.BlockOf(call.At).Routine.Helper {
				sites = append(sites, call.At)
			}
		}
		if len(sites) == 0 {
			continue
		}
		_, chosen, where := p.hottest(sites)
		share := p.Share(chosen, cost)
		p.Report(model.Finding{
			Severity:  severityIf(share >= seriousShare && !p.isCutlassForVolta()),
			Magnitude: float64(len(chosen)), Impact: share, Fix: routine.fix,
			Message: fmt.Sprintf("%s %s, which %s does in a subroutine. It is one instruction on %s.",
				where, text.Count(len(chosen), routine.noun), p.Limits.SM, routine.native),
		}, chosen...)
	}
}

// checkFP8Products finds FP16 products whose operands are both widened from FP8, which is what ptxas makes of an FP8 product.
func checkFP8Products(p *Pass) {
	const hopper, blackwellGraphics, cost = 90, 120, 4
	g := p.Graph
	sm := p.Module.Target.SM
	if sm < hopper || sm >= blackwellGraphics || !g.Traits.Has(isa.Matrix) {
		return
	}
	widens := func(at int) bool {
		return at >= 0 && g.Code[at].Op == isa.F2FP && g.Code[at].Has(mod.UNPACK_B) && g.Code[at].HasAny(mod.E4M3, mod.E5M2)
	}
	widenings := slices.DeleteFunc(p.hot(isa.Conversion), func(at int) bool { return !widens(at) })
	if len(widenings) == 0 {
		return
	}
	products := slices.DeleteFunc(p.hot(isa.Matrix), func(at int) bool {
		in := &g.Code[at]
		if in.Op != isa.HMMA {
			return true
		}
		left, _ := p.trace().Producer(at, in.Sources[0])
		right, _ := p.trace().Producer(at, in.Sources[1])
		loop := g.BlockOf(at).Loop
		return !widens(left) || !widens(right) || g.BlockOf(left).Loop != loop && g.BlockOf(right).Loop != loop
	})
	if len(products) == 0 {
		return
	}
	loop, chosen, where := p.hottest(products)
	widenings = slices.DeleteFunc(widenings, func(at int) bool { return g.EnclosingLoop(at) != loop })
	native := "wgmma, built for sm_90a"
	if sm > hopper {
		native = fmt.Sprintf("tcgen05.mma, built for %sa", sm)
	}
	share := p.Share(widenings, cost)
	p.Report(model.Finding{
		Severity: severityIf(share >= seriousShare), Magnitude: float64(len(chosen)), Impact: share,
		Message: fmt.Sprintf("%s %s to feed %s. %s has no FP8 mma.sync, as sm_89 and sm_120 have.",
			where, text.Count(len(widenings), "FP8 conversion"), text.Count(len(chosen), "FP16 matrix product"), sm),
		Fix: fmt.Sprintf("Keep the operands as FP16, converted once, or use %s.", native),
	}, widenings...)
}
