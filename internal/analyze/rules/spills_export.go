package rules

import "github.com/warpvet/warpvet/internal/flow"

// Spills lists the indexes of a function's spill loads and stores.
func Spills(g *flow.Graph) []int { return findSpills(g) }
