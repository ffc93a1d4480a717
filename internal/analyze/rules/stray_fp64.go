package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var strayFP64 = &Rule{
	Name:     "stray-fp64",
	Summary:  "Double arithmetic between float inputs and outputs",
	Unit:     "FP64 instructions and conversions, in the worst loop if any is in one",
	Revision: 3,
	ByTarget: true,
	Code:     checkStrayDoubles,
}

var knownStrays memo[int]

func checkStrayDoubles(p *Pass) {
	if !p.Graph.Traits.Has(isa.FP64) || !p.Graph.Traits.Has(isa.Conversion) || p.Limits.FP64Lanes == 0 ||
		flow.IsCompilerHelper(p.Function.Symbol) {
		return
	}
	if !p.leavesDoubles() {
		return
	}
	stray := knownStrays.of(p, model.Block{}, func() []int {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(findStrayDoubles(p.Graph), p.findRoundTrips()))))
	})
	for group := range p.byLoop(stray) {
		reportStrayDoubles(p, group, stray)
	}
}

// leavesDoubles reports whether hot code rounds a double to a float, or widens a float and comes to a decision on doubles.
func (p *Pass) leavesDoubles() bool {
	var widens, decides bool
	for at := range p.eachHot(isa.Conversion | isa.FP64) {
		switch in := &p.Graph.Code[at]; {
		case in.Op == isa.F2F && in.Has(mod.F64) && in.Destination.Width == 1:
			return true
		case in.Op == isa.F2F && in.Has(mod.F64):
			widens = true
		case in.Op == isa.DSETP || in.Op == isa.DSET || in.Op == isa.F2I && in.Has(mod.F64):
			decides = true
		}
	}
	return widens && decides
}

// findRoundTrips lists the sums and products of floats that are made in double and rounded to float at once, with their
// conversions. One such operation gives the very result that float arithmetic does.
func (p *Pass) findRoundTrips() (found []int) {
	g := p.Graph
	converts := func(in *isa.Instruction, words uint8) bool {
		return in.Op == isa.F2F && in.Has(mod.F64) && in.Has(mod.F32) && in.Destination.Width == words
	}
	for at := range p.eachHot(isa.Conversion) {
		if !converts(&g.Code[at], 1) {
			continue
		}
		from, operation := p.trace().Producer(at, g.Code[at].Sources[0])
		if operation == nil || operation.Op != isa.DADD && operation.Op != isa.DMUL {
			continue
		}
		trip := []int{at, from}
		isFloat := func(o *isa.Operand) bool {
			if !o.IsData() || operation.IsZero(o) {
				return operation.IsZero(o)
			}
			return !slices.ContainsFunc(p.trace().Writers(g.UseOf(from, o)), func(writer int) bool {
				if writer != trace.Outside && converts(&g.Code[writer], 2) {
					trip = append(trip, writer)
					return false
				}
				return writer == trace.Outside || !g.Code[writer].SetsZero()
			})
		}
		if isFloat(operation.Sources[0]) && isFloat(operation.Sources[1]) {
			found = append(found, trip...)
		}
	}
	return found
}

func reportStrayDoubles(p *Pass, stray, all []int) {
	const slowRatio = 16
	ratio := p.Limits.FP32Lanes / p.Limits.FP64Lanes
	loop, chosen, where := p.hottest(stray)
	share := p.Share(chosen, ratio)
	isSerious := ratio >= slowRatio && share >= 2*seriousShare && loop != nil && !p.sumsInDouble(chosen, loop) && p.isMainWork(all, ratio)
	p.Report(model.Finding{
		Severity:  severityIf(isSerious),
		Magnitude: float64(len(chosen)), Impact: share,
		Message: fmt.Sprintf(
			"%s %s on values that start and end as floats. %s runs FP64 at 1/%d of its FP32 rate.",
			where, text.Count(len(chosen), "FP64 instruction"), p.Limits.SM, ratio),
		Fix: "Write literals with an f (0.5f), declare the variables float, and call the float functions (expf, sqrtf).",
	}, chosen...)
}

// sumsInDouble reports whether a loop adds to a double from one iteration to the next. No literal does that: the sum was declared so.
func (p *Pass) sumsInDouble(stray []int, loop *flow.Loop) bool {
	g := p.Graph
	return slices.ContainsFunc(stray, func(at int) bool {
		in := &g.Code[at]
		if in.Op != isa.DADD && in.Op != isa.DFMA || g.BlockOf(at).Loop != loop {
			return false
		}
		return slices.ContainsFunc(in.Sources, func(o *isa.Operand) bool {
			if o.Kind != isa.Register || in.IsZero(o) {
				return false
			}
			writers := p.trace().Writers(g.UseOf(at, o))
			return len(writers) > 1 && slices.ContainsFunc(writers, func(writer int) bool {
				return writer >= at && loop.Contains(g.BlockOf(writer)) && !g.Code[writer].Is(isa.Conversion)
			})
		})
	})
}
