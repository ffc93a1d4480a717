package profile

import (
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/model"
)

// Loop is the loop whose own blocks executed the most instructions.
type Loop struct {
	// Offset is that of its first instruction.
	Offset uint32
	Source *model.Location
	// CodeBytes is the size of the code in it that ran.
	CodeBytes int
	// Iterations is summed over the warps.
	Iterations uint64
	// Share is its part of the launch's warp instructions.
	Share float64
	// Warps is those resident on an SM at work, and Cycles the SM cycles in which each of them
	// completed an iteration. Both are 0 if they were not measured.
	Warps, Cycles float64
}

func (e *examination) hottestLoop() *Loop {
	// With fewer samples, the loop's share of the time is too noisy to quote.
	const fewestSamples = 400
	g, s := e.Graph, e.Graph.Structure()
	var hottest *flow.Loop
	own := map[*flow.Loop]float64{}
	for b := range s.Blocks {
		if block := &s.Blocks[b]; block.Loop != nil {
			if own[block.Loop] += block.Runs * float64(block.Len()); own[block.Loop] > own[hottest] {
				hottest = block.Loop
			}
		}
	}
	if hottest == nil {
		return nil
	}
	var inside, all model.Counts
	instructions, last := 0, 0
	for i := range e.in.Sites {
		site := &e.in.Sites[i]
		if all.Add(&site.Counts); !e.Holds(site.Offset) {
			continue
		}
		if index := g.IndexAt(uint32(site.Offset)); index < len(g.Code) && site.Warps > 0 && hottest.Contains(g.BlockOf(index)) {
			inside.Add(&site.Counts)
			instructions, last = instructions+1, index
		}
	}
	offset := g.Code[s.Blocks[hottest.Header].Start].Offset
	loop := &Loop{
		Offset: offset, Source: g.Location(last).Own(), CodeBytes: g.Bytes(instructions),
		Iterations: e.in.Sites.At(offset).Warps, Share: float64(inside.Warps) / float64(max(all.Warps, 1)),
	}
	warps, cycles := e.in.Metrics[model.ResidentWarps], e.in.Metrics[model.ActiveCycles]*e.smCount()
	if warps == 0 || cycles == 0 || inside.Samples < fewestSamples || loop.Iterations == 0 || callsOut(g, hottest) {
		return loop
	}
	// Samples are spread evenly over the warps' time, so the loop's share of them is its share of that.
	timeShare := float64(inside.Samples) / float64(all.Samples)
	loop.Warps, loop.Cycles = warps*timeShare, warps*cycles*timeShare/float64(loop.Iterations)
	return loop
}

// callsOut reports whether a loop made calls, whose time is sampled outside it.
func callsOut(g *flow.Graph, loop *flow.Loop) bool {
	for _, call := range g.Structure().Calls {
		if block := g.BlockOf(call.At); block.Runs > 0 && loop.Contains(block) {
			return true
		}
	}
	return false
}
