package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var casLoop = &Rule{
	Name:    "cas-loop",
	Summary: "An atomic operation done as a compare-and-swap retry loop",
	Unit:    "retry loops",
	Code:    checkRetryLoops,
}

func checkRetryLoops(p *Pass) {
	g := p.Graph
	var shared, others []int
	for _, index := range p.hot(isa.Atomic) {
		in := &g.Code[index]
		loop := g.BlockOf(index).Loop
		switch {
		case loop == nil || !in.Has(mod.CAST) && (!in.Has(mod.CAS) || !p.retries(index, loop)):
		case in.Is(isa.Shared):
			shared = append(shared, index)
		case !in.Has(mod.CAST):
			// With CAST, it is the compiler's way out for a generic address that turns out to be shared.
			others = append(others, index)
		}
	}
	report := func(sites []int, space, fix string) {
		if len(sites) == 0 {
			return
		}
		// The retry loop itself is one level of depth.
		nested := slices.DeleteFunc(slices.Clone(sites), func(index int) bool { return g.BlockOf(index).Depth() <= 1 })
		share := p.shareOfRetries(sites)
		where := ""
		if len(nested) > 0 {
			at := slices.Index(sites, nested[0])
			sites[0], sites[at] = sites[at], sites[0]
			where = ", inside another loop"
			if len(nested) < len(sites) {
				where = fmt.Sprintf(", %d of them inside another loop", len(nested))
			}
		}
		// Lanes meet often in a table that fits shared memory. Where they do in global memory, contended-atomic says so.
		// For floats, every cure changes the algorithm or its results, and gains less.
		isSerious := len(nested) > 0 && share >= 2*seriousShare && g.Code[sites[0]].Is(isa.Shared) &&
			p.countInLoop(g.BlockOf(sites[0]).Loop, isa.FP16|isa.FP32|isa.FP64) == 0 && p.isMainWork(sites, memoryCost*memoryCost)
		p.Report(model.Finding{
			Severity: severityIf(isSerious), Magnitude: float64(len(sites)), Impact: share, Fix: fix,
			Message: fmt.Sprintf("The code has %s of a %d-bit compare-and-swap%s%s. Of the lanes that meet at one address, "+
				"one succeeds in each round and the others go round again.",
				text.Count(len(sites), "retry loop"), 8*g.Code[sites[0]].AccessBytes, space, where),
		}, sites...)
	}
	report(shared, " on shared memory", "Shared memory has native atomics for 32-bit integers only: use those, "+
		"or combine the lanes' values with shuffles first.")
	report(others, "", "Use a native atomic where one exists (atomicMax on the bits orders floats that are not negative), "+
		"or combine the values of a warp or block first.")
}

// shareOfRetries is the part of the function that some retry loops take. They go round less often than other loops.
func (p *Pass) shareOfRetries(sites []int) float64 {
	const rounds, swapCost = 2, memoryCost * memoryCost
	var guessed, likely float64
	for _, at := range sites {
		block := p.Graph.BlockOf(at)
		guessed += block.Weight() * float64(block.Loop.Instructions)
		likely += block.Weight() / float64(flow.RunsAtDepth(1)) * rounds * float64(block.Loop.Instructions+swapCost)
	}
	return likely / (likely + max(p.weight()-guessed, 0))
}

// retries tells a retry, which expects what it last saw at one address, from a lock or a search of a table.
func (p *Pass) retries(index int, loop *flow.Loop) bool {
	const longest = 256
	code := p.Graph.Code
	swap := &code[index]
	operands := swap.Sources
	if loop.Instructions > longest || len(operands) < 2 || operands[0].Kind != isa.Memory || swap.Destination == nil {
		return false
	}
	base, expected := int(swap.AddressOf(operands[0]).Base), int(swap.Value(operands[1]))
	writers := func(register int) []int {
		return p.inLoop(loop, func(in *isa.Instruction) bool { return in.Writes(isa.Register, register) })
	}
	// follows reports whether the loop makes a register from what an instruction of some kind gives.
	var follows func(register, depth int, isSource func(int) bool) bool
	follows = func(register, depth int, isSource func(int) bool) bool {
		return slices.ContainsFunc(writers(register), func(at int) bool {
			return isSource(at) || depth > 0 && !code[at].Is(isa.Load) && slices.ContainsFunc(code[at].Sources, func(o *isa.Operand) bool {
				return o.Kind == isa.Register && follows(int(code[at].Value(o)), depth-1, isSource)
			})
		})
	}
	const depth = 2
	moves := follows(base, depth, func(at int) bool {
		first := &code[at].Operands[0]
		use := p.Graph.UseOf(at, first)
		return code[at].Is(isa.Load|isa.Atomic) || code[at].Reads(use.File, use.Register) && p.Graph.IsCarried(use, p.Graph.Writer(use))
	})
	return !moves && follows(expected, depth, func(at int) bool {
		return at == index || code[at].Is(isa.Load) && code[at].Reads(isa.Register, base)
	})
}
