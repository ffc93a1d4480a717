package view

import (
	"fmt"
	"math"

	"github.com/warpvet/warpvet/internal/analyze/ceiling"
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/render/html"
)

func point[X, Y int | float64](x X, y Y) html.Point {
	return html.Point{html.Number(x), html.Number(y)}
}

func occupancyCharts(o *pipeline.OccupancyCurves) []html.Chart {
	needs, unknownBlock := o.Launch.Needs, o.Launch.Source == model.BlockUnknown
	chart := func(title, axis, caption string, steps []pipeline.Step, own, unit int) html.Chart {
		curve := html.Series{Style: html.Steps}
		for _, step := range steps {
			curve.Points = append(curve.Points, point(float64(step.Value)/float64(unit), step.Warps))
		}
		here := html.Series{Label: "this kernel", Style: html.Dots, Points: []html.Point{point(float64(own)/float64(unit), o.Warps)}}
		if unknownBlock {
			here.Label, here.Style = "this kernel, at its best block size", html.Rings
		}
		return html.Chart{
			Title: title, Caption: caption, Series: []html.Series{curve, here},
			X: html.Axis{Title: axis, Binary: true}, Y: html.Axis{Title: "warps per SM", Max: html.Number(o.Limits.WarpsPerSM), Binary: true},
		}
	}
	blocks, bound := fmt.Sprintf("In blocks of %d threads.", needs.Threads), ""
	switch o.Launch.Source {
	case model.BlockUnknown:
		blocks = fmt.Sprintf("The block size is unknown: this is for the best one, %d.", needs.Threads)
	case model.BlockLaunchBound:
		blocks = fmt.Sprintf("In blocks of the launch bound, %d threads.", needs.Threads)
	case model.BlockGiven, model.BlockRequired:
	}
	if required := o.Kernel.RequiredBlock; required.Threads() > 0 {
		bound = fmt.Sprintf("The kernel requires blocks of %s.", required)
	} else if o.Kernel.MaxThreads > 0 {
		bound = fmt.Sprintf("The launch bound allows at most %d.", o.Kernel.MaxThreads)
	}
	return []html.Chart{
		chart("Occupancy by registers", "registers per thread", blocks, o.ByRegisters, needs.Registers, 1),
		chart("Occupancy by block size", "threads per block", bound, o.ByThreads, needs.Threads, 1),
		chart("Occupancy by shared bytes", "shared memory per block, KiB", "With the largest carve-out. Dynamic shared memory counts only if it is known.",
			o.ByShared, needs.SharedBytes, arch.KiB),
	}
}

func (c Ceiling) charts(r *pipeline.Ceiling) []html.Chart {
	loop := &r.Loops[0]
	charts := []html.Chart{loadChart(r), roofline(r)}
	if share, ok := c.Measured.Share(&r.GPU, loop); ok {
		addReached(&charts[1], share)
	}
	// In the per-unit bound of PTX, warps change nothing.
	if len(loop.Curve) > 0 && r.Kernel.Kind != model.PTX {
		charts = append(charts, warpsChart(r))
	}
	return charts
}

func iterationOf(loop *ceiling.Loop) string {
	if loop.Depth == 0 {
		return "the whole kernel"
	}
	return "an iteration"
}

func loadChart(r *pipeline.Ceiling) html.Chart {
	loop := &r.Loops[0]
	chart := html.Chart{
		Title: "Each unit's load, predicted", X: html.Axis{Title: "% of cycles busy", Max: 100},
		Caption: fmt.Sprintf("Of the %s cycles that %s takes at %d warps per SM, by %s. Bound by %s.", figure(loop.Cycles), iterationOf(loop), loop.Warps, methodOf(r), loop.BoundBy),
	}
	if !isValidated(r) {
		chart.Caption += " Not validated on hardware."
	}
	for _, load := range loop.Loads {
		share := load.Cycles / loop.Cycles
		bar := html.Bar{Label: string(load.Limit), Value: html.Number(100 * share), Text: wholePercent(share)}
		if load.Limit == loop.BoundBy {
			bar.Tone = doc.Caution
		}
		chart.Bars = append(chart.Bars, bar)
	}
	return chart
}

// roofline has no series, and a caption that says why, if the loop has no place under a roof.
func roofline(r *pipeline.Ceiling) html.Chart {
	loop, gpu := &r.Loops[0], &r.GPU
	chart := html.Chart{Title: "Roofline, predicted", X: html.Axis{Title: "FLOP per global byte", Log: true}, Y: html.Axis{Title: "GFLOP/s", Log: true}}
	peak, bandwidth := gpu.Peak(loop.Precision()), gpu.GBPerSec*float64(gpu.Count)
	switch {
	case gpu.SMCount == 0:
		chart.Caption = "No device of " + gpu.SM.String() + " is known, so there is no roofline."
		return chart
	case loop.FLOP == 0:
		chart.Caption = "There is no floating-point work in " + iterationOf(loop) + ", so it has no place on a roofline."
		return chart
	case !(peak > 0):
		chart.Caption = "The " + loop.Precision().String() + " peak of this device is not known."
		return chart
	}
	ridge, rate := peak/bandwidth, gpu.Rate(loop.FLOP, &loop.Estimate)
	intensity := ridge
	if loop.GlobalBytes > 0 {
		intensity = loop.FLOP / loop.GlobalBytes
	}
	// The roof spans whole powers of ten, as the axis does.
	least, most := math.Pow(10, math.Floor(math.Log10(min(intensity, ridge)/2))), math.Pow(10, math.Ceil(math.Log10(max(intensity, ridge)*2)))
	own := html.Series{Label: "this code's ceiling", Style: html.Dots, Points: []html.Point{point(intensity, rate)}}
	chart.Caption = fmt.Sprintf("%s: %s GB/s, and %s GFLOP/s of %s.", gpuName(gpu), figure(bandwidth), figure(peak), loop.Precision())
	if loop.GlobalBytes == 0 {
		own.Style, own.Points = html.Dashed, []html.Point{point(least, rate), point(most, rate)}
		chart.Caption += " No global bytes were counted, so the ceiling is drawn as a level."
	} else {
		chart.Caption += " Every global byte is taken to reach memory."
	}
	chart.Series = []html.Series{{Label: "the device's roof", Style: html.Line, Points: []html.Point{point(least, least*bandwidth), point(ridge, peak), point(most, peak)}}, own}
	return chart
}

// addReached marks a measured share of the ceiling on a roofline.
func addReached(roofline *html.Chart, share float64) {
	if len(roofline.Series) == 0 {
		return
	}
	at := roofline.Series[1].Points[len(roofline.Series[1].Points)-1]
	if at[1] *= html.Number(share); share > 1.05 {
		roofline.Caption += " The measurement is above the ceiling, so an assumption of the model does not hold."
	}
	roofline.Series = append(roofline.Series, html.Series{Label: "measured: " + wholePercent(share) + " of it", Style: html.Rings, Points: []html.Point{at}})
}

func warpsChart(r *pipeline.Ceiling) html.Chart {
	loop := &r.Loops[0]
	curve := html.Series{Style: html.Line}
	for i := range loop.Curve {
		curve.Points = append(curve.Points, point(loop.Curve[i].Warps, 100*relativeRate(&loop.Curve[i], loop)))
	}
	caption := fmt.Sprintf("This launch fits %d warps on an SM.", r.Resident)
	if loop.GlobalBytes > 0 {
		caption += " " + latencyCaveat
	}
	return html.Chart{
		Title: "Rate by resident warps, predicted", Caption: caption,
		X: html.Axis{Title: "warps per SM", Binary: true}, Y: html.Axis{Title: "% of this estimate's rate"},
		Series: []html.Series{curve, {Label: "this estimate", Style: html.Dots, Points: []html.Point{point(loop.Warps, 100)}}},
	}
}
