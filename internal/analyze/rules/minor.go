package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/isa/mod"
)

// isMinor reports whether the running rule's finding is in a kernel that hardly counts in a program's time. One that never reads
// blockIdx runs as a single block. If it has no floating-point work either, or is a library's, it only keeps the books for others.
func (p *Pass) isMinor() bool {
	if p.Graph == nil || !p.Function.Kernel {
		return false
	}
	keepsBooks := p.isLibraryCollective() || p.rule.OfThroughput && !p.hasFloatWork()
	return keepsBooks && !p.readsSpecial(isa.BlockX, isa.BlockY, isa.BlockZ) && !makesOwnCalls(p.Graph)
}

func (p *Pass) hasFloatWork() bool {
	for at := range p.eachHot(isa.FP16 | isa.FP32 | isa.FP64 | isa.Matrix | isa.Atomic) {
		if in := &p.Graph.Code[at]; !in.MultipliesByZero() && (!in.Is(isa.Atomic) || in.HasAny(mod.F32, mod.F64)) {
			return true
		}
	}
	return false
}

// isOneThread reports whether the kernel reads no index at all, and so is launched as a single thread.
func (p *Pass) isOneThread() bool {
	return p.Function.Kernel && !p.readsThreadIndex() && !p.readsSpecial(isa.BlockX, isa.BlockY, isa.BlockZ)
}

// readsNoInput reports whether the kernel makes its output from its arguments alone, like one that fills in a table of indexes.
func (p *Pass) readsNoInput() bool {
	return !p.Graph.Traits.Has(isa.Texture) && !makesOwnCalls(p.Graph) &&
		!slices.ContainsFunc(p.hot(isa.Load), func(at int) bool { return p.Graph.Code[at].Is(isa.Global | isa.Generic) })
}

// isLibraryKernel reports whether the kernel is one of CUB's or Thrust's, of which only the functors are the user's to change.
func (p *Pass) isLibraryKernel() bool {
	name, isNested := strings.CutPrefix(p.Function.Symbol, "_ZN")
	isTheirs := func(name string) bool { return strings.HasPrefix(name, "3cub") || strings.HasPrefix(name, "6thrust") }
	return isNested && (isTheirs(name) || isTheirs(afterFirstName(name)))
}

// afterFirstName drops the namespace in which a program may wrap those libraries. A mangled name starts with its length.
func afterFirstName(mangled string) string {
	rest := strings.TrimLeft(mangled, "0123456789")
	length, _ := strconv.Atoi(mangled[:len(mangled)-len(rest)])
	return rest[min(length, len(rest)):]
}

// isCutlassForVolta recognises an instance that the host picks only on sm_70, though the build has compiled it for every target.
func (p *Pass) isCutlassForVolta() bool { return strings.Contains(p.Function.Symbol, "4arch4Sm70") }

// isLibraryCollective recognises their sorts, scans and reductions.
func (p *Pass) isLibraryCollective() bool { return p.Function.Barriers > 0 && p.isLibraryKernel() }

// isMostlyLibrary recognises a collective so large that what the user's iterators load is lost among the library's own tiles.
func (p *Pass) isMostlyLibrary() bool {
	const largest = 4000
	return len(p.Graph.Code) > largest && p.isLibraryCollective()
}
