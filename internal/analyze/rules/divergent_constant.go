package rules

import (
	"fmt"

	"github.com/warpvet/warpvet/internal/abi"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var divergentConstant = &Rule{
	Name:    "divergent-constant",
	Summary: "A load from constant memory at an index that differs between lanes",
	Unit:    "different addresses in a request",
	Code:    checkConstantIndexes,
}

func checkConstantIndexes(p *Pass) {
	// An address takes the constant cache as long as an SM takes to issue so many instructions.
	const cost, fewestWays, seriousWays, leastLookUps = 8, 4, 8, 0.03
	g := p.Graph
	var sites []int
	most := 0
	isCertain := false
	weight := 0.0
	for block := range p.hotBlocks(isa.ConstantLoad) {
		for at := block.Start; at < block.End; at++ {
			in := &g.Code[at]
			if in.Op != isa.LDC || !p.readsUsersConstant(in) {
				continue
			}
			ways, areSpread := p.trace().Ways(at)
			ways = min(ways, p.lanesInRow())
			if ways < fewestWays {
				continue
			}
			if crowd := p.trace().CrowdAt(at); crowd != trace.FewLanes {
				sites = append(sites, at)
				most = max(most, ways)
				weight += block.Weight() * float64(cost*ways)
				isCertain = isCertain || crowd == trace.AllLanes && areSpread && ways >= seriousWays
			}
		}
	}
	if len(sites) == 0 {
		return
	}
	_, chosen, where := p.hottest(sites)
	share := p.shareOfWeight(weight)
	space := "a __constant__ table"
	if in := &g.Code[chosen[0]]; in.AddressOf(in.Find(isa.Constant)).Bank == abi.ParameterBank {
		space = "a parameter's array"
	}
	// What the lanes load may be a type or the like, with few values. It counts only where look-ups make up the work.
	byData := new(p.trace().AddressDependence(chosen[0], g.Code[chosen[0]].Find(isa.Constant))).Lanes(trace.Loaded)
	isCertain = isCertain && (!byData || p.Share(sites, 1) >= leastLookUps)
	p.Report(model.Finding{
		Severity: severityIf(isCertain && share >= 2*seriousShare), Magnitude: float64(most), Impact: share,
		Message: fmt.Sprintf("%s %s from %s at an index that differs between lanes. "+
			"The constant cache serves one address at a time, so each takes up to %d turns.",
			where, text.Count(len(chosen), "load"), space, most),
		Fix: "Keep the table in global memory and read it with __ldg, or copy it from there to shared memory.",
	}, chosen...)
}

// readsUsersConstant reports whether a load has a register for an index, and is not from one of the compiler's own tables.
func (p *Pass) readsUsersConstant(in *isa.Instruction) bool {
	address := in.AddressOf(in.Sources[0])
	return address.Base != isa.RZ && (address.Bank == abi.VariableBank || address.Bank == abi.ParameterBank)
}
