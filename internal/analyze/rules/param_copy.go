package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var paramCopy = &Rule{
	Name:         "param-copy",
	Summary:      "A kernel parameter that every thread copies to its stack",
	Unit:         "bytes copied by each thread",
	OneSite:      true,
	Revision:     2,
	OfThroughput: true,
	Code: func(p *Pass) {
		const firstGridConstant, large = 70, 128
		fix := "If it is only read, declare it `const __grid_constant__`, or inline the function that takes its address. " +
			"If it is written, copy out just the fields that change."
		if p.Module.Target.SM < firstGridConstant {
			fix = "Inline the function that takes its address, or pass a pointer to global or constant memory. " +
				"If it is written, copy out just the fields that change."
		}
		for _, c := range p.localMemory().copies {
			// Local memory moves a word of each lane at a time.
			copying := p.Share(c.stores[:1], memoryCost*c.bytes/4)
			share := min(copying+p.Share(c.uses, memoryCost), 1)
			isSerious := (copying >= seriousShare || share >= 4*seriousShare) && !p.isLibraryKernel() && (c.bytes >= large || !p.readsNoInput())
			isSerious = isSerious && !p.isBesideOtherWork(c)
			p.Report(model.Finding{
				Severity: severityIf(isSerious && !p.isOneThread()), Magnitude: float64(c.bytes), Impact: share,
				Message: fmt.Sprintf("Every thread copies %s of parameter %d to local memory, "+
					"as the compiler must when a parameter's address is taken or it is written.",
					text.Bytes(c.bytes), c.number+1),
				Fix: fix,
			}, c.stores...)
		}
	},
}

// isBesideOtherWork reports whether a copy is made once for an unknown amount of work: a loop that does not use it, or a call
// to code in another section.
func (p *Pass) isBesideOtherWork(c parameterCopy) bool {
	s := p.Graph.Structure()
	if slices.ContainsFunc(s.Calls, func(call flow.Call) bool { return isOwnCall(&call) && call.Routine == nil }) {
		return true
	}
	return len(s.Loops) > 0 && !makesOwnCalls(p.Graph) && !p.isAnyInLoop(c.stores) && !p.isAnyInLoop(c.uses)
}
