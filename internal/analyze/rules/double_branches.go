package rules

import (
	"slices"

	"github.com/warpvet/warpvet/internal/sass"
)

// branches lets a tracer start each block from what its predecessors left, not from what the last block did.
type branches struct {
	// after is by block, and holds the general registers in use, then the uniform ones.
	after   [][]holding
	general int
}

// followBranches reports false if the states would take too much memory.
func (t *tracer) followBranches() bool {
	const mostHoldings = 1 << 22
	blocks, general := len(t.g.Structure().Blocks), min(t.g.Function.Registers, sass.RZ)
	t.branches = &branches{make([][]holding, blocks), general}
	return blocks*(general+sass.UniformRegisters) <= mostHoldings
}

func (t *tracer) inUse() [2][]holding {
	return [2][]holding{t.held[:t.branches.general], t.held[sass.RZ+1:][:sass.UniformRegisters]}
}

func (t *tracer) leave(block int32) {
	files := t.inUse()
	t.branches.after[block] = slices.Concat(files[0], files[1])
}

func (t *tracer) enter(block int32) {
	first := true
	for _, from := range t.g.Structure().Blocks[block].Predecessors {
		left := t.branches.after[from]
		if left == nil {
			continue
		}
		for _, file := range t.inUse() {
			for i := range file {
				if first {
					file[i] = left[i]
				} else if file[i] != left[i] {
					file[i] = holding{max(file[i].origin, left[i].origin), t.either(file[i].chain, left[i].chain)}
				}
			}
			left = left[len(file):]
		}
		first = false
	}
}

// either stands for two chains that meet in a register. Most such registers are dead, so the two are joined only if it is read.
func (t *tracer) either(a, b int) int {
	if a == 0 || b == 0 || a == b {
		return max(a, b)
	}
	t.chains = append(t.chains, chain{ways: [2]int{a, b}})
	return len(t.chains) - 1
}

// resolve joins all the chains that one stands for.
func (t *tracer) resolve(c int) int {
	if ways := t.chains[c].ways; ways[0] != 0 {
		t.chains[c].ways = [2]int{}
		t.join(c, t.join(t.resolve(ways[0]), t.resolve(ways[1])))
	}
	return c
}
