package rules

import (
	"slices"

	"github.com/warpvet/warpvet/internal/flow"
)

// reachable marks some blocks, and the hot ones that they lead to by edges that pass a test.
func reachable(s *flow.Structure, from []int32, follows func(from, to int32) bool) []bool {
	marks := make([]bool, len(s.Blocks))
	for pending := slices.Clone(from); len(pending) > 0; pending = pending[1:] {
		b := pending[0]
		if marks[b] {
			continue
		}
		marks[b] = true
		for _, next := range s.Blocks[b].Successors {
			if !s.Blocks[next].Cold && follows(b, next) {
				pending = append(pending, next)
			}
		}
	}
	return marks
}

// leadingTo marks some blocks, and those from which they are reached without going round a loop.
func leadingTo(s *flow.Structure, ends []int32) []bool {
	marks := make([]bool, len(s.Blocks))
	for _, b := range ends {
		marks[b] = true
	}
	for _, b := range slices.Backward(s.Order) {
		block := &s.Blocks[b]
		marks[b] = marks[b] || slices.ContainsFunc(block.Successors, func(next int32) bool { return marks[next] && s.IsForward(b, next) })
	}
	// A loop may be left at its top, and then all of it has run before what follows.
	for _, loop := range s.Loops {
		if marks[loop.Header] && !slices.ContainsFunc(ends, func(b int32) bool { return loop.Contains(&s.Blocks[b]) }) {
			for _, b := range loop.Blocks {
				marks[b] = true
			}
		}
	}
	return marks
}
