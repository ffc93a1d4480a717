package rules

import (
	"fmt"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var sharedLimit = &Rule{
	Name:    "shared-limit",
	Summary: "Shared memory that leaves room for few of the warps that would otherwise fit",
	Unit:    "warps lost on each SM",
	Resources: func(p *Pass) {
		// Half of the warps is a usual price for a tile, so it is news only for a large one.
		const large = 32 * arch.KiB
		needs, without := p.Launch.Needs, p.Launch.Needs
		without.SharedBytes = 0
		if !p.Function.Kernel || needs.Threads == 0 || needs.SharedBytes == 0 {
			return
		}
		now, otherwise := p.Limits.Occupancy(needs), p.Limits.Occupancy(without)
		if now.Blocks == 0 || 2*now.Warps > otherwise.Warps || 2*now.Warps == otherwise.Warps && needs.SharedBytes <= large {
			return
		}
		fix := "Use smaller tiles or narrower types, or larger blocks that share one tile."
		if step, helps := p.Limits.SharedStep(needs); helps {
			fix = fmt.Sprintf("At %s bytes or fewer, one more block fits. %s", text.Number(step.SharedBytes), fix)
		}
		p.Report(model.Finding{
			Severity: model.Note, Magnitude: float64(otherwise.Warps - now.Warps),
			Impact: (1 - float64(now.Warps)/float64(otherwise.Warps)) / 4,
			Message: fmt.Sprintf("With %s of shared memory each, an SM holds %s of %d threads (%d of %d warps); "+
				"nothing else would stop it holding %d. That matters only if the kernel is bound by latency.",
				text.Bytes(needs.SharedBytes), text.Count(now.Blocks, "block"), needs.Threads, now.Warps,
				p.Limits.WarpsPerSM, otherwise.Blocks),
			Fix: fix,
		})
	},
}

// hasUnsizedShared reports whether a kernel is likely to have dynamic shared memory, and nobody has said how much.
// It has barriers, and no shared memory that is known.
func (p *Pass) hasUnsizedShared() bool {
	return p.Function.Barriers > 0 && p.Launch.Needs.SharedBytes == 0
}
