package rules

import (
	"fmt"

	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/sass"
	"github.com/warpvet/warpvet/internal/text"
)

var spill = &Rule{
	Name:    "spill",
	Summary: "Registers spilled to local memory",
	Unit:    "spill loads and stores, in the worst loop if any is in one",
	Code:    checkSpills,
}

func checkSpills(p *Pass) {
	// A spill costs about as much as this many arithmetic instructions, which issue four times as fast.
	const (
		cost         = 4
		seriousShare = 0.08
	)
	g := p.Graph
	if !g.Traits.Has(sass.Local) {
		return
	}
	var hot []int
	for _, index := range findSpills(g) {
		if g.BlockOf(index).Hot() {
			hot = append(hot, index)
		}
	}
	if len(hot) == 0 {
		return
	}
	share, where := p.Share(hot, cost), "Outside loops, the code has"
	if loop, inside := p.WorstLoop(hot); loop != nil {
		hot, where = inside, fmt.Sprintf("A loop of %s has", text.Count(loop.Instructions, "instruction"))
	}
	loads := 0
	for _, index := range hot {
		if g.Code[index].Is(sass.Load) {
			loads++
		}
	}
	cause, fix := explainRegisterLimit(p)
	p.Report(model.Finding{
		Severity: severityIf(share >= seriousShare), Magnitude: float64(len(hot)), Impact: share,
		Message: fmt.Sprintf("%s %s and %s: %s.", where, text.Count(loads, "spill load"), text.Count(len(hot)-loads, "spill store"), cause),
		Fix:     fix,
	}, hot...)
}

// explainRegisterLimit says what kept the compiler from using more registers, and how to lift that.
func explainRegisterLimit(p *Pass) (cause, fix string) {
	const keepFewer = "Keep fewer values live: unroll less, use smaller tiles, or split the kernel."
	f := p.Function
	switch {
	case f.Registers >= p.Limits.RegistersPerThread-2:
		return fmt.Sprintf("the code needs more than the %d registers that %s gives a thread", p.Limits.RegistersPerThread, p.Limits.SM), keepFewer
	case f.RegisterCap == 0:
		return fmt.Sprintf("the compiler chose to stay at %d registers, with no cap set", f.Registers),
			"Give __launch_bounds__ the block size and a minimum of 1 block, which lets the compiler use more registers."
	case f.MaxThreads > 0:
		return fmt.Sprintf("registers are capped at %d under a launch bound of %d threads", f.RegisterCap, f.MaxThreads),
			"Ask for fewer resident blocks or fewer threads in __launch_bounds__. " + keepFewer
	}
	return fmt.Sprintf("registers are capped at %d by -maxrregcount or __maxnreg__", f.RegisterCap), "Raise or drop the cap. " + keepFewer
}
