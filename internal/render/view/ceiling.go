package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warpvet/warpvet/internal/analyze/ceiling"
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/text"
)

// Ceiling lays out how fast loops can go.
type Ceiling struct {
	*pipeline.Ceilings
	Measured ceiling.Measurement
}

// figure writes three significant digits, or all of a whole number's.
func figure(value float64) string {
	if value >= 99.5 {
		return text.Number(int(value + 0.5))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func wholePercent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func gpuName(gpu *ceiling.GPU) string {
	if gpu.Name == "" {
		return gpu.SM.String()
	}
	if gpu.Count > 1 {
		return fmt.Sprintf("%d x %s", gpu.Count, gpu.Name)
	}
	return gpu.Name
}

// Page explains a few results in full, and sets several side by side.
func (c Ceiling) Page() *doc.Page {
	page, short := &doc.Page{}, shortNames(c.Results, func(r *pipeline.Ceiling) string { return r.Kernel.Symbol })
	explained := len(c.Results) > 0 && c.Results[0].Loops[0].Curve != nil
	if explained {
		files := filesOf(c.Results, func(r *pipeline.Ceiling) model.Origin { return r.Kernel.Origin })
		for i := range c.Results {
			c.explain(page, &c.Results[i], inFile(short[c.Results[i].Kernel.Symbol], files, i))
		}
	}
	if len(c.Results) > 1 || !explained && len(c.Results) > 0 {
		if explained {
			page.Heading(doc.Plain, "", "Side by side")
		}
		page.Table(c.overview(short))
	}
	if len(c.Results) > 0 {
		if !explained {
			page.Paragraph("Cycles are those in which every resident warp completes an iteration. Narrow with -k and --arch or --device for the full account.")
		}
		c.addStanding(page)
	}
	addSkipped(page, c.Summary)
	return page
}

func (c Ceiling) overview(short map[string]string) *doc.Table {
	table := doc.NewTable("kernel", "device", "loop", "instructions", "warps/SM", "cycles", "bound by", "GFLOP/s", "GB/s")
	if c.Measured.Value > 0 {
		table.Columns = append(table.Columns, "reached")
	}
	ordered := slices.Concat(groupBy(c.Results, func(r *pipeline.Ceiling) string { return r.Kernel.Symbol })...)
	for _, r := range ordered {
		loop, place := &r.Loops[0], "-"
		if loop.Depth > 0 {
			place = fmt.Sprintf("%d/%d", loop.Number, r.LoopCount)
		}
		rate := func(amount float64) string {
			if amount == 0 || r.GPU.SMCount == 0 {
				return "-"
			}
			return figure(r.GPU.Rate(amount, &loop.Estimate))
		}
		row := []any{short[r.Kernel.Symbol], gpuName(&r.GPU), place, loop.Instructions, loop.Warps, figure(loop.Cycles), loop.BoundBy, rate(loop.FLOP), rate(loop.GlobalBytes)}
		if share, ok := c.Measured.Share(&r.GPU, loop); ok {
			row = append(row, wholePercent(share))
		} else if c.Measured.Value > 0 {
			row = append(row, "-")
		}
		table.Add(row...)
	}
	return withFiles(table, filesOf(ordered, func(r **pipeline.Ceiling) model.Origin { return (*r).Kernel.Origin }))
}

func describeGPU(gpu *ceiling.GPU) string {
	if gpu.Name == "" {
		return gpuName(gpu)
	}
	return fmt.Sprintf("%s (%s, %d SMs, %d MHz)", gpuName(gpu), gpu.SM, gpu.SMCount, gpu.ClockMHz)
}

func (c Ceiling) addAccount(page *doc.Page, r *pipeline.Ceiling) {
	loop := &r.Loops[0]
	page.Detail("%s cycles per iteration at %d warps per SM, bound by %s.", figure(loop.Cycles), loop.Warps, loop.BoundBy)
	for _, line := range slices.Concat(describeRates(r, loop), c.describeMeasured(r, loop), describeLimits(loop), describePath(r, loop)) {
		page.Detail("%s", line)
	}
	if assumed := assumptions(r, loop); len(assumed) > 0 {
		page.Detail("Assumed: %s.", strings.Join(assumed, "; "))
	}
}

const latencyCaveat = "The curve leaves out the latency of memory, so few warps will do worse than it shows."

func relativeRate(point *ceiling.Estimate, loop *ceiling.Loop) float64 {
	return float64(point.Warps) / point.Cycles * loop.Cycles / float64(loop.Warps)
}

func (c Ceiling) explain(page *doc.Page, r *pipeline.Ceiling, name string) {
	loop := &r.Loops[0]
	page.Heading(doc.Plain, "", name+" on "+describeGPU(&r.GPU))
	c.addAccount(page, r)

	loads := doc.NewTable("unit", "busy cycles", "load")
	for _, load := range loop.Loads {
		if share := load.Cycles / loop.Cycles; share >= 0.05 {
			loads.Add(load.Limit, figure(load.Cycles), wholePercent(share))
		}
	}
	page.Table(loads)
	// In the per-unit bound of PTX, warps change nothing.
	if r.Kernel.Kind != model.PTX {
		curve := doc.NewTable("warps/SM", "cycles", "relative rate", "bound by")
		for _, point := range loop.Curve {
			warps := strconv.Itoa(point.Warps)
			if point.Warps > r.Resident {
				warps += " (do not fit)"
			}
			curve.Add(warps, figure(point.Cycles), wholePercent(relativeRate(&point, loop)), point.BoundBy)
		}
		page.Table(curve)
		if loop.GlobalBytes > 0 {
			page.Paragraph(latencyCaveat)
		}
	}
}

func describeRates(r *pipeline.Ceiling, loop *ceiling.Loop) []string {
	var work, rates []string
	add := func(amount float64, noun, unit, peakName string, peak float64) {
		if amount == 0 {
			return
		}
		if amount == 1 {
			noun = strings.TrimSuffix(noun, "s")
		}
		work = append(work, figure(amount)+" "+noun)
		if rate := r.GPU.Rate(amount, &loop.Estimate); rate > 0 && peak > 0 {
			rates = append(rates, fmt.Sprintf("%s %s (%s of the %s)", figure(rate), unit, wholePercent(rate/peak), peakName))
		} else if rate > 0 && unit != "" {
			rates = append(rates, figure(rate)+" "+unit)
		}
	}
	add(loop.FLOP, "FLOP", "GFLOP/s", loop.Precision().String()+" peak", r.GPU.Peak(loop.Precision()))
	add(loop.IntegerOps, "integer operations", "integer GOP/s", "", 0)
	add(loop.GlobalBytes, "global bytes", "GB/s", "memory's peak", r.GPU.GBPerSec*float64(r.GPU.Count))
	add(loop.SharedBytes, "shared bytes", "", "", 0)
	var lines []string
	if len(rates) > 0 {
		lines = append(lines, "Ceiling: "+text.List(rates)+".")
	} else if r.GPU.SMCount == 0 {
		lines = append(lines, "No device of "+r.GPU.SM.String()+" is known, so there is no rate and no memory bound.")
	}
	if len(work) > 0 {
		lines = append(lines, "Per thread and iteration: "+text.List(work)+".")
	}
	return lines
}

func (c Ceiling) describeMeasured(r *pipeline.Ceiling, loop *ceiling.Loop) []string {
	// The model's usual error is well within this.
	const tolerance = 1.1
	m := c.Measured
	switch share, ok := m.Share(&r.GPU, loop); {
	case m.Value == 0:
		return nil
	case ok && share > tolerance:
		return []string{"The measurement is " + wholePercent(share) + " of this ceiling, so an assumption does not hold: check the path, the clock, the warps and the caches."}
	case ok:
		return []string{"The measurement is " + wholePercent(share) + " of this ceiling."}
	case r.GPU.SMCount == 0:
		return []string{"The measurement cannot be compared without a device."}
	case m.Quantity == ceiling.Seconds:
		return []string{fmt.Sprintf("The measured time has room for %.3g iterations, over all threads; --threads and --iterations say how many it held.",
			m.Value*1e9*r.GPU.Rate(1, &loop.Estimate))}
	}
	return []string{fmt.Sprintf("The measurement cannot be compared: this loop does nothing that %s counts.", m.Quantity)}
}

func describeLimits(loop *ceiling.Loop) []string {
	const mostLinks = 12
	var lines []string
	if loop.BoundBy == ceiling.Memory {
		lines = append(lines, fmt.Sprintf("If the caches served every access, it would take %s cycles.", figure(loop.CachedCycles)))
	}
	if share := loop.FetchCycles / loop.Cycles; share >= 0.005 {
		lines = append(lines, fmt.Sprintf("Fetching %s of code costs %s cycles (%s): with a perfect instruction cache it would take %s.",
			text.Bytes(loop.CodeBytes), figure(loop.FetchCycles), wholePercent(share), figure(loop.Cycles-loop.FetchCycles)))
	}
	if len(loop.Chain) > 1 {
		var ops []string
		cycles := 0
		for i, run := 0, 1; i < len(loop.Chain); i, run = i+1, run+1 {
			link := loop.Chain[i]
			if cycles += link.Cycles; i+1 < len(loop.Chain) && loop.Chain[i+1].Op == link.Op {
				continue
			}
			ops, run = append(ops, strings.TrimPrefix(fmt.Sprintf("%d %s", run, link.Op), "1 ")), 0
		}
		if len(ops) > mostLinks {
			ops = append(ops[:mostLinks], "...")
		}
		lines = append(lines, fmt.Sprintf("Longest dependence chain, about %s cycles from %#x to %#x: %s.",
			text.Number(cycles), loop.Chain[0].Offset, loop.Chain[len(loop.Chain)-1].Offset, strings.TrimSuffix(strings.Join(ops, " > "), ".")))
	}
	return lines
}

func describePath(r *pipeline.Ceiling, loop *ceiling.Loop) []string {
	const mostSpans = 6
	format, spans := "%#x-%#x", []string{}
	if r.Kernel.Kind == model.PTX {
		format = "lines %d-%d"
	}
	for _, span := range loop.Path[:min(len(loop.Path), mostSpans)] {
		spans = append(spans, fmt.Sprintf(format, span.First, span.Last))
	}
	if more := len(loop.Path) - mostSpans; more > 0 {
		spans = append(spans, text.Count(more, "more run"))
	}
	subject := "The loop"
	switch {
	case loop.Depth == 0:
		subject = "There is no loop, so an iteration is the whole kernel"
	case r.LoopCount > 1:
		subject = fmt.Sprintf("Loop %d of %d (--loop picks another)", loop.Number, r.LoopCount)
	}
	if loop.Source != nil && loop.Depth > 0 {
		subject += ", at " + loop.Source.String()
	}
	return []string{fmt.Sprintf("%s: %s, %s.", subject, text.Count(loop.Instructions, "instruction"), text.List(spans))}
}

// assumptions lists what is particular to one result.
func assumptions(r *pipeline.Ceiling, loop *ceiling.Loop) []string {
	list := []string{}
	note := func(applies bool, words string) {
		if applies {
			list = append(list, words)
		}
	}
	counted := func(count int, noun, format string) { note(count > 0, fmt.Sprintf(format, text.Count(count, noun))) }
	isPTX, d := r.Kernel.Kind == model.PTX, &loop.Doubts
	note(r.Kernel.Debug, "a -G build, which says nothing about the release")
	note(r.Resident == 0, "that it launches, though its block does not fit an SM")
	note(r.Resident > 0 && loop.Warps > r.Resident, fmt.Sprintf("more warps than the %d that fit", r.Resident))
	if loop.Warps == r.Resident && !isPTX {
		note(r.Launch.Source == model.BlockUnknown, "the best block size (--block gives the real one)")
		note(r.Launch.Source == model.BlockLaunchBound, "blocks of the launch bound, "+r.Launch.Block.String())
	}
	counted(loop.Choices, "fork", "the longer way at %s")
	counted(loop.InnerLoops, "inner loop", "one pass through %s")
	counted(d.SharedAddresses, "shared access", "no bank conflict in %s of unknown address")
	counted(d.GlobalAddresses, "global access", "full coalescing in %s of unknown address")
	note(loop.GlobalBytes > 0, "global bytes all reach memory, whose latency is hidden")
	counted(d.Generic+d.Textures, "generic or texture access", "no memory traffic from %s")
	counted(d.Calls, "call", "no time in %s that could not be followed")
	counted(d.Asynchronous, "asynchronous instruction", "no wait for %s and no traffic from bulk copies, which was not validated")
	counted(d.Undecoded, "unknown instruction", "the cost of an integer add for %s")
	return list
}

// A method is how a figure was reached.
type method string

const (
	simulation method = "simulation"
	unitBound  method = "per-unit bound"
	ptxBound   method = "ptx bound"
)

func methodOf(r *pipeline.Ceiling) method {
	switch {
	case r.Kernel.Kind == model.PTX:
		return ptxBound
	case r.Loops[0].Simulated:
		return simulation
	}
	return unitBound
}

// notModelled holds for every result.
var notModelled = []string{"divergence", "the latency of cache misses", "constant-cache misses", "atomic contention", "launch and tail effects", "clock throttling"}

// addStanding says how far the figures can be trusted.
func (c Ceiling) addStanding(page *doc.Page) {
	var validated, unvalidated, bounded []arch.Target
	hasPTX := false
	for i := range c.Results {
		r := &c.Results[i]
		switch target := (arch.Target{SM: r.GPU.SM}); {
		case methodOf(r) == ptxBound:
			hasPTX = true
		case methodOf(r) == unitBound:
			bounded = append(bounded, target)
		case r.GPU.Timing.Validated():
			validated = append(validated, target)
		default:
			unvalidated = append(unvalidated, target)
		}
	}
	var sentences []string
	say := func(targets []arch.Target, format string) {
		if len(targets) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, targetList(targets)))
		}
	}
	say(validated, "The simulation of %s was validated on hardware (H100).")
	say(unvalidated, "The simulation of %s was not validated on hardware: it takes published unit widths and the latencies of sm_90.")
	say(bounded, "For %s this is a per-unit bound, not validated on hardware.")
	if hasPTX {
		sentences = append(sentences, "For PTX this is the rougher estimate, not validated on hardware: a per-unit bound over the usual lowerings, with no latency.")
	}
	page.Paragraph("%s Not modelled: %s.", strings.Join(sentences, " "), text.List(notModelled))
}
