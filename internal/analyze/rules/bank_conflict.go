package rules

import (
	"fmt"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
)

var bankConflict = &Rule{
	Name:     "bank-conflict",
	Summary:  "A shared access whose lanes need different words of one bank",
	Unit:     "ways: wavefronts per request, over those of an access with no conflict",
	Revision: 3,
	Code:     checkBanks,
}

func checkBanks(p *Pass) {
	found := p.wastefulAccesses(true)
	for line, share := range p.accessesByLine(found, memoryCost) {
		reportBankConflict(p, line, found, share)
	}
}

func reportBankConflict(p *Pass, found, all []*wastefulAccess, share float64) {
	const seriousWays = 4
	worst := found[0]
	indexes, _ := totalWaste(found)
	ways := worst.cost.Least / worst.cost.Ideal
	fix := "Lay the data out so that neighbouring lanes use neighbouring words, or XOR the column index with the row."
	row, padding, helps := worst.Padding()
	switch {
	case worst.traced.Grows:
		fix = growingStrideFix
	case helps:
		fix = fmt.Sprintf("Pad every %d bytes with %d more, or XOR the column index with the row.", row, padding)
	}
	isSerious := share >= 2*seriousShare && (ways >= seriousWays || p.Graph.EnclosingLoop(worst.index) != nil) && !worst.traced.Wraps
	// Lanes that would fall outside the block's shared memory must be turned off.
	if size := p.Launch.Needs.SharedBytes; size > 0 && worst.stride*(arch.WarpSize-1) >= size {
		isSerious = false
	}
	// In a narrower block, a warp spans several rows, and a small conflict may be gone.
	if p.assumedOrder() != "" && (ways < seriousWays || p.Graph.Traits.Has(isa.SecondIndex) && ways < seriousWays*seriousWays) {
		isSerious = false
	}
	p.Report(model.Finding{
		Severity:  severityIf(isSerious && !p.isForOneWarp(worst.index) && p.isMainWaste(all)),
		Magnitude: float64(ways), Impact: share, Fix: fix, Stride: worst.strideOf(),
		Message: fmt.Sprintf("%s, which is a bank conflict of %s%d ways.%s", p.describe(worst), worst.bound(), ways, p.assumedOrder()),
	}, indexes...)
}
