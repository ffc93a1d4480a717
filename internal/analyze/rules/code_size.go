package rules

import (
	"fmt"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var codeSize = &Rule{
	Name:    "code-size",
	Summary: "A loop or straight run that outgrows the instruction caches",
	Unit:    "bytes",
	Code:    checkCodeSize,
}

// innerCache is about the most that the levels before the outer one hold on any architecture.
const innerCache = 32 * arch.KiB

func checkCodeSize(p *Pass) {
	g, cache := p.Graph, p.Limits.InstructionCache
	if g.Bytes(len(g.Code)) <= innerCache {
		return
	}
	s := g.Structure()
	// An outer loop that is large only through the loops inside it runs from cache most of the time.
	var longest []int32
	var largest *flow.Loop
	size := 0
	for _, loop := range append([]*flow.Loop{nil}, s.Loops...) {
		if path, length := longestOwnPath(s, loop); length > size {
			longest, largest, size = path, loop, length
		}
	}
	bytes := g.Bytes(size)
	serious := 4*bytes >= 3*cache
	if !serious && (largest == nil || bytes <= innerCache) {
		return
	}
	subject, fix := "The code has a straight run of", "Roll repeated code into a loop (#pragma unroll 1), or move it into a __noinline__ function."
	if largest != nil {
		subject, fix = "One iteration of a loop can run through", "Unroll less (#pragma unroll N), or move repeated code into a __noinline__ function."
	}
	effect := "That fits the outer instruction cache, but not the faster levels before it."
	if serious {
		relation := "nearly fills"
		if bytes > cache {
			relation = "outgrows"
		}
		effect = fmt.Sprintf("That %s the instruction cache of %s (about %s), so warps wait for instructions, most of all when few are resident.",
			relation, p.Limits.SM, text.Bytes(cache))
	}
	first, last := s.Blocks[longest[len(longest)-1]].Start, s.Blocks[longest[0]].End-1
	p.Report(model.Finding{
		Severity: severityIf(serious), Magnitude: float64(bytes), Impact: min(0.3*float64(bytes)/float64(cache), 0.6),
		Message: fmt.Sprintf("%s %s (%s). %s", subject, text.Bytes(bytes), text.Count(size, "instruction"), effect),
		Fix:     fix,
	}, last, first)
}

// longestOwnPath finds the longest way once through a loop, or through a routine if
// the loop is nil, not counting inner loops or cold code. The path is given backwards.
func longestOwnPath(s *flow.Structure, loop *flow.Loop) (path []int32, length int) {
	blocks := s.Order
	if loop != nil {
		blocks = loop.Blocks
	}
	type step struct {
		length   int
		previous int32
	}
	steps := make(map[int32]step, len(blocks))
	end := int32(-1)
	for _, b := range blocks {
		block, best := &s.Blocks[b], step{previous: -1}
		if !block.Hot() {
			continue
		}
		for _, p := range block.Predecessors {
			if from, ok := steps[p]; ok && p != b && from.length > best.length {
				best = step{from.length, p}
			}
		}
		if block.Loop == loop {
			best.length += block.Len()
		}
		if steps[b] = best; best.length > length {
			end, length = b, best.length
		}
	}
	for ; end >= 0; end = steps[end].previous {
		path = append(path, end)
	}
	return path, length
}
