package rules

import (
	"hash/maphash"
	"slices"
	"sync"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
)

// Repeats keeps what the Code checks made of each function in one run, for all workers. A library holds a template's instance once for
// each source file that uses it, and neighbouring architectures mostly get the same bytes. Such a copy need not even be decoded.
type Repeats struct {
	mutex   sync.Mutex
	results map[RepeatKey]Examined
	// size counts the results and their findings.
	size int
}

// Examined is the outcome of decoding a function and checking its code.
type Examined struct {
	Findings                []model.Finding
	Instructions, Undecoded int
	LacksBlockShape         bool
}

// A RepeatKey is equal for functions of which the Code checks say the same, unless their rule is ByTarget. The zero key matches nothing.
type RepeatKey struct {
	function uint64
	// target is set for a result that holds only there.
	target arch.Target
}

var repeatSeed = maphash.MakeSeed()

// RepeatKeyOf is zero for a function that is quickly checked anew, and for unlinked code, whose calls are not in its bytes.
func RepeatKeyOf(module *model.Module, f *model.Function) RepeatKey {
	const leastBytes, generation = 16 * (longestStub + 32), 10
	limits, known := arch.LimitsOf(module.Target.SM)
	if !known || module.Unlinked || len(f.Code) < leastBytes {
		return RepeatKey{}
	}
	var hash maphash.Hash
	hash.SetSeed(repeatSeed)
	maphash.WriteComparable(&hash, [...]uint64{
		maphash.Bytes(repeatSeed, f.Code), maphash.String(repeatSeed, f.Symbol),
		maphash.Bytes(repeatSeed, f.Tables),
	})
	maphash.WriteComparable(&hash, [...]int{
		int(module.Target.SM / generation), limits.InstructionCache, f.Registers, f.StackBytes, f.SharedBytes, f.Barriers, f.RegisterCap,
		f.MaxThreads, f.RequiredBlock.X, f.RequiredBlock.Y, f.RequiredBlock.Z, f.DynamicSharedBytes, f.ParameterBase, f.ParameterBytes(),
	})
	maphash.WriteComparable(&hash, [...]bool{module.Debug, module.MarksSpills, f.Kernel, f.StackUnknown, hasNarrowInstance(module, f)})
	for _, callee := range f.Calls {
		maphash.WriteComparable(&hash, callee)
	}
	return RepeatKey{function: hash.Sum64()}
}

// Remember takes the findings of Settings.CheckFunction, before they are priced.
func (r *Repeats) Remember(key RepeatKey, result Examined) {
	const largest = 1 << 17
	// A copy may have other lines.
	if key == (RepeatKey{}) || slices.ContainsFunc(result.Findings, func(f model.Finding) bool { return f.Source != nil }) {
		return
	}
	result.Findings = slices.DeleteFunc(slices.Clone(result.Findings), func(f model.Finding) bool {
		return All[ruleNumbers[f.Rule]].Code == nil
	})
	for i := range result.Findings {
		if finding := &result.Findings[i]; All[ruleNumbers[finding.Rule]].ByTarget {
			key.target = finding.Target
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.results == nil || r.size > largest {
		r.results, r.size = map[RepeatKey]Examined{}, 0
	}
	r.results[key] = result
	r.size += 1 + len(result.Findings)
}

// Recall gives what Settings.CheckFunction would, if a copy of the function has been examined.
func (r *Repeats) Recall(key RepeatKey, s *Settings, module *model.Module, f *model.Function) (Examined, bool) {
	r.mutex.Lock()
	result, known := r.results[key]
	if !known {
		result, known = r.results[RepeatKey{key.function, module.Target}]
	}
	r.mutex.Unlock()
	if !known {
		return Examined{}, false
	}
	findings := append(s.CheckFunction(module, f, nil), result.Findings...)
	if len(findings) > 0 && len(module.Details.Lines(f)) > 0 {
		return Examined{}, false
	}
	for i := range findings {
		findings[i].Origin, findings[i].Target = module.Origin, module.Target
	}
	slices.SortStableFunc(findings, func(a, b model.Finding) int { return ruleNumbers[a.Rule] - ruleNumbers[b.Rule] })
	result.Findings = findings
	return result, true
}

// ruleNumbers has the place of each rule in All.
var ruleNumbers = func() map[string]int {
	numbers := map[string]int{}
	for number, rule := range All {
		numbers[rule.Name] = number
	}
	return numbers
}()
