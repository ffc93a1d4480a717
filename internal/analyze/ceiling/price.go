package ceiling

import (
	"cmp"
	"slices"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
)

// Quote is a finding's loop before and after its fix, kept so that it can be simulated later.
type Quote struct {
	// Finding is the finding's index, which a caller moves when it joins lists.
	Finding int

	before, after *Body
	setting       Setting
	// weight is the loop's share of the function's time.
	weight float64
	// isWhole is set if the function has no loop, and is priced as a whole.
	isWhole bool
	// local is set if the fix removes accesses to local memory, whose misses the model does not see.
	local bool
	// changesResults and least are those of the fix.
	changesResults bool
	least          float64
}

// followedAgain is the most instructions of a function whose addresses are followed for a fix that does not concern them.
const followedAgain = 2000

// SimulatedQuotes is how many of a report's findings are worth simulating.
const SimulatedQuotes = 20

// Price gives each finding in a loop its saving by the per-unit bound, and an impact to match. A finding below
// the least severity, or whose fix has no predictable effect, is left as it is. A warning whose
// fix would save too little, or needs a price and has none, becomes a note. Those that are then wanted get a quote.
func Price(
	g *flow.Graph, launch model.ResolvedBlock, findings []model.Finding, least model.Severity, wanted func(*model.Finding) bool,
) []Quote {
	if !HasPrice(findings, least) {
		return nil
	}
	gpu, setting, known := usualSetting(g, launch)
	if !known {
		return nil
	}
	p := pricer{
		graph: g, launch: launch, gpu: gpu, setting: setting, scratch: scratchPool.Get().(*scratch),
		unfollowed: &addresses{graph: g}, followed: &addresses{graph: g},
	}
	defer scratchPool.Put(p.scratch)
	defer p.unfollowed.release()
	defer p.followed.release()
	var quotes []Quote
	for i := range findings {
		finding := &findings[i]
		if !fixes[finding.Rule].exists() || finding.Severity < least {
			continue
		}
		if quote := p.price(finding, wanted); quote != nil {
			quote.Finding = i
			quotes = append(quotes, *quote)
		}
	}
	return quotes
}

// A pricer prices the findings of one function.
type pricer struct {
	graph   *flow.Graph
	launch  model.ResolvedBlock
	gpu     GPU
	setting Setting
	scratch *scratch
	// Following addresses costs more than all the rest, so it is done only where it matters.
	unfollowed, followed *addresses
}

func (p *pricer) addressesIf(needed bool) *addresses {
	if !needed {
		return p.unfollowed
	}
	p.followed.follow(AddressShape(p.graph, p.launch))
	return p.followed
}

// price gives a finding its saving, and returns a quote if it is worth simulating.
func (p *pricer) price(finding *model.Finding, wanted func(*model.Finding) bool) *Quote {
	g, timing, fix := p.graph, p.gpu.Timing, fixes[finding.Rule]
	loop := g.WorstLoop(indexesOf(g, finding.Offsets))
	isWhole := loop == nil && finding.Severity > model.Note && g.Function.Kernel && len(HottestFirst(g)) == 0
	if loop == nil && (!isWhole || fix.ofFetch) || fix.ofFetch && !isFetched(g.Bytes(loop.Instructions), timing) {
		fix.leaveUnpriced(finding)
		return nil
	}
	p.followed.strided = nil
	if fix.ofCacheLines {
		p.followed.strided = finding.Offsets
	}
	path := pathOf(g, loop)
	if path.opaqueCalls > 0 && fix.ofLocalMemory {
		// The callees' time is not known, and may be nearly all.
		finding.Severity = min(finding.Severity, model.Note)
		return nil
	}
	quote := &Quote{setting: p.setting, weight: shareOfTime(g, loop), isWhole: isWhole, changesResults: fix.changesResults, least: fix.least}
	if fix.price != nil {
		isStepped := slices.ContainsFunc(path.Instructions, func(at int) bool { return g.Code[at].Op == isa.BAR })
		body := p.scratch.sketch(p.addressesIf(true), path, timing)
		if saving := fix.price(&subject{body, &p.gpu, p.setting, finding, quote.weight, isStepped}); saving != nil {
			quote.give(finding, saving)
		}
		return nil
	}
	quote.local = fix.ofLocalMemory && !g.Code[g.IndexAt(finding.Offsets[0])].Is(isa.Shared)
	if fix.ofLocalMemory && !quote.local {
		// What a spill to shared memory costs does not depend on the caches, so a small price can be trusted.
		quote.least = 0
	}
	saving := quote.bound(p.scratch, p.addressesIf(fix.ofAddresses), path, fix, finding.Offsets, timing)
	if saving != nil && !fix.ofAddresses && finding.Severity > model.Note && len(g.Code) < followedAgain && quote.mayBeLarge(saving) {
		// Without addresses, what all lanes share counts as traffic, and a gather as coalesced.
		saving = quote.bound(p.scratch, p.addressesIf(true), path, fix, finding.Offsets, timing)
	}
	// A short cut round the instructions says nothing of what they cost when they do run.
	if saving == nil || quote.isSmall(saving) && !fix.ofFetch && !path.passesAny(g, finding.Offsets) && !fix.ofCalls {
		fix.leaveUnpriced(finding)
		return nil
	}
	if fix.ofCacheLines && finding.Severity > model.Note && hasLineForEachLane(finding.Stride) && quote.isHiddenByMemory(saving) {
		return nil
	}
	quote.give(finding, saving)
	if timing.Pipeline == nil || quote.isSmall(saving) || !wanted(finding) {
		return nil
	}
	quote.before = fromMachineCode(p.addressesIf(true), path, timing)
	if !fix.ofLocalMemory {
		quote.before.assumeGathers()
	}
	quote.after = new(*quote.before)
	quote.after.steps = slices.Clone(quote.before.steps)
	fix.applyTo(quote.after, g, finding.Offsets)
	return quote
}

func (f fix) leaveUnpriced(finding *model.Finding) {
	if f.needsPrice {
		finding.Severity = min(finding.Severity, model.Note)
	}
}

// HasPrice reports whether Price may change any of some findings.
func HasPrice(findings []model.Finding, least model.Severity) bool {
	return slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Severity >= least && fixes[f.Rule].exists() })
}

// bound is the saving by the per-unit bound, or nil if the fix does not apply.
func (q *Quote) bound(w *scratch, code *addresses, path *Path, fix fix, offsets []uint32, timing *arch.Timing) *model.Saving {
	body := w.sketch(code, path, timing)
	// An index that was spilled only looks like that of a gather.
	if code.tracer != nil && !fix.ofLocalMemory {
		body.assumeGathers()
	}
	before := body.estimate(q.setting, false)
	if !fix.applyTo(body, code.graph, offsets) {
		return nil
	}
	return q.saving(before, body.estimate(q.setting, false), false)
}

// isSmall reports whether a fix may well save too little to be worth the trouble: if the loop's data comes from memory,
// or if it comes from cache, or because the loop is a small part of the function.
func (q *Quote) isSmall(saving *model.Saving) bool {
	const leastOfFunction, leastForOtherResults = 0.08, 0.4
	ofLoop := min(saving.Share, saving.CachedShare)
	if q.changesResults {
		// One that saves nearly all from cache need save only half as much from memory.
		ofLoop = max(ofLoop, min(2*ofLoop, saving.CachedShare/2))
		return ofLoop < leastForOtherResults || q.weight*ofLoop < leastForOtherResults/2
	}
	middle := (saving.Share + saving.CachedShare) / 2
	return q.weight*ofLoop < leastOfFunction || middle < q.least
}

// mayBeLarge is false of a saving that would be small even if it doubled, with all data in cache.
func (q *Quote) mayBeLarge(saving *model.Saving) bool {
	most := min(2*saving.CachedShare, 1)
	return !q.isSmall(&model.Saving{Share: most, CachedShare: most})
}

// isHiddenByMemory reports whether a saving is large from cache, and small only from memory.
func (q *Quote) isHiddenByMemory(saving *model.Saving) bool {
	const ofLoop, ofFunction = 0.45, 0.15
	return q.isSmall(saving) && saving.CachedShare >= ofLoop && q.weight*saving.CachedShare >= ofFunction
}

func hasLineForEachLane(stride *model.Stride) bool {
	return stride != nil && (stride.RunTime || max(stride.Bytes, -stride.Bytes) >= wavefrontBytes)
}

// isFetched reports whether the model knows of any cost in fetching a loop of so many bytes.
func isFetched(bytes int, timing *arch.Timing) bool {
	return len(timing.Fetch) > 0 && bytes > timing.Fetch[0].FromBytes
}

// usualSetting runs a function on the usual device of its architecture.
func usualSetting(g *flow.Graph, launch model.ResolvedBlock) (GPU, Setting, bool) {
	gpu, known := NewGPU(UsualDevice(g.Module.Target.SM))
	if !known {
		return gpu, Setting{}, false
	}
	setting := gpu.Setting(launch.Needs)
	// Where no product is known, memory still has a limit. An SM of most gets about so much.
	const usualBytesPerCycle = 12
	setting.BytesPerCycle = cmp.Or(setting.BytesPerCycle, usualBytesPerCycle)
	return gpu, setting, setting.Warps > 0
}

// Simulate replaces a finding's price with the simulator's.
func (q *Quote) Simulate(finding *model.Finding) {
	q.give(finding, q.saving(q.before.estimate(q.setting, true), q.after.estimate(q.setting, true), true))
}

func (q *Quote) saving(before, after Estimate, simulated bool) *model.Saving {
	return &model.Saving{
		Share: max(0, 1-after.FromMemory().Cycles/before.FromMemory().Cycles), CachedShare: max(0, 1-after.Cycles/before.Cycles),
		OfKernel: q.isWhole, AtLeast: q.local, Simulated: simulated,
	}
}

func (q *Quote) give(finding *model.Finding, saving *model.Saving) {
	finding.Saving = saving
	// How much the caches serve is not known, so the rank lies between none and all.
	finding.Impact = q.weight * (saving.Share + saving.CachedShare) / 2
	if q.isSmall(saving) {
		finding.Severity = min(finding.Severity, model.Note)
	}
}

// Dearest keeps the quotes of the findings that rank first.
func Dearest(quotes []Quote, findings []model.Finding) []Quote {
	slices.SortStableFunc(quotes, func(a, b Quote) int { return model.CompareRanks(&findings[a.Finding], &findings[b.Finding]) })
	return slices.Delete(quotes, min(len(quotes), SimulatedQuotes), len(quotes))
}

func indexesOf(g *flow.Graph, offsets []uint32) []int {
	indexes := make([]int, len(offsets))
	for i, offset := range offsets {
		indexes[i] = g.IndexAt(offset)
	}
	return indexes
}

// shareOfTime guesses what part of a function's instructions are issued by a loop and the routines that it calls.
func shareOfTime(g *flow.Graph, loop *flow.Loop) float64 {
	var part, whole float64
	blocks := g.Structure().Blocks
	for b := range blocks {
		weight := blocks[b].Weight() * float64(blocks[b].Len())
		whole += weight
		if weight > 0 && g.EnclosingLoop(blocks[b].Start) == loop {
			part += weight
		}
	}
	return part / whole
}

// HottestBound is the per-unit bound of a function's hottest loop, as the SM cycles
// that one warp's iteration takes when all are resident. It is 0 if there is no such figure.
func HottestBound(g *flow.Graph, launch model.ResolvedBlock, findings []model.Finding) float64 {
	gpu, setting, known := usualSetting(g, launch)
	loops := HottestFirst(g)
	if !known || len(loops) == 0 {
		return 0
	}
	// Without such a finding, the addresses would change little.
	code := &addresses{graph: g}
	defer code.release()
	if slices.ContainsFunc(findings, func(f model.Finding) bool { return fixes[f.Rule].ofAddresses }) {
		code.follow(AddressShape(g, launch))
	}
	w := scratchPool.Get().(*scratch)
	defer scratchPool.Put(w)
	return w.sketch(code, pathOf(g, loops[0]), gpu.Timing).estimate(setting, false).Cycles / float64(setting.Warps)
}
