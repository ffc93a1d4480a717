package view

import (
	"math"

	"github.com/warpvet/warpvet/internal/analyze/ceiling"
	"github.com/warpvet/warpvet/internal/names"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
)

func hundredths(value float64) float64 { return math.Round(100*value) / 100 }

// Table has a row for each loop.
func (c Ceiling) Table() *doc.Table {
	table := doc.NewTable("file", "arch", "symbol", "name", "device", "method", "validated", "loop", "instructions", "warps_per_sm",
		"cycles_per_iteration", "bound_by", "flops_per_iteration", "gflops", "global_bytes_per_iteration", "fetch_cycles")
	for i := range c.Results {
		r := &c.Results[i]
		for l := range r.Loops {
			loop := &r.Loops[l]
			table.Add(r.Kernel.Origin, r.Kernel.Target, r.Kernel.Symbol, names.Full(r.Kernel.Symbol), r.GPU.Name, methodOf(r), isValidated(r), loop.Number,
				loop.Instructions, loop.Warps, hundredths(loop.Cycles), loop.BoundBy, loop.FLOP, hundredths(r.GPU.Rate(loop.FLOP, &loop.Estimate)),
				hundredths(loop.GlobalBytes), hundredths(loop.FetchCycles))
		}
	}
	return table
}

func isValidated(r *pipeline.Ceiling) bool {
	return methodOf(r) == simulation && r.GPU.Timing.Validated()
}

type ceilingKernel struct {
	Subject
	Device    string        `json:"device"`
	GPU       string        `json:"gpu_arch"`
	ClockMHz  int           `json:"clock_mhz"`
	GPUs      int           `json:"gpus"`
	Method    method        `json:"method"`
	Validated bool          `json:"validated"`
	Resident  int           `json:"resident_warps_per_sm"`
	LoopCount int           `json:"loop_count"`
	Loops     []ceilingLoop `json:"loops"`
}

type ceilingPoint struct {
	Warps   int           `json:"warps_per_sm"`
	Cycles  float64       `json:"cycles_per_iteration"`
	BoundBy ceiling.Limit `json:"bound_by"`
	// GFLOPS is null if the device is not known.
	GFLOPS *float64 `json:"gflops"`
}

type ceilingLoad struct {
	Unit   ceiling.Limit `json:"unit"`
	Cycles float64       `json:"busy_cycles"`
}

type ceilingLoop struct {
	Number       int `json:"number"`
	Depth        int `json:"depth"`
	Instructions int `json:"instructions"`
	ceilingPoint
	FLOP          float64        `json:"flops_per_iteration"`
	IntegerOps    float64        `json:"integer_ops_per_iteration"`
	GlobalBytes   float64        `json:"global_bytes_per_iteration"`
	SharedBytes   float64        `json:"shared_bytes_per_iteration"`
	PeakGFLOPS    *float64       `json:"peak_gflops"`
	IntegerGOPS   *float64       `json:"integer_gops"`
	GBPerSec      *float64       `json:"gb_per_s"`
	CachedCycles  float64        `json:"cached_cycles"`
	FetchCycles   float64        `json:"fetch_cycles"`
	CodeBytes     int            `json:"code_bytes"`
	MeasuredShare *float64       `json:"measured_share,omitempty"`
	Source        *Source        `json:"source"`
	Path          []ceiling.Span `json:"path"`
	Loads         []ceilingLoad  `json:"loads"`
	Chain         []ceiling.Link `json:"chain"`
	Curve         []ceilingPoint `json:"curve"`
	Assumptions   []string       `json:"assumptions"`
}

func (c Ceiling) loopData(r *pipeline.Ceiling, loop *ceiling.Loop) ceilingLoop {
	known := func(rate float64) *float64 {
		if r.GPU.SMCount == 0 {
			return nil
		}
		return new(hundredths(rate))
	}
	point := func(e *ceiling.Estimate) ceilingPoint {
		return ceilingPoint{e.Warps, hundredths(e.Cycles), e.BoundBy, known(r.GPU.Rate(loop.FLOP, e))}
	}
	data := ceilingLoop{
		Number: loop.Number, Depth: loop.Depth, Instructions: loop.Instructions, ceilingPoint: point(&loop.Estimate),
		FLOP: loop.FLOP, IntegerOps: loop.IntegerOps, GlobalBytes: hundredths(loop.GlobalBytes), SharedBytes: loop.SharedBytes,
		PeakGFLOPS:  known(r.GPU.Peak(loop.Precision())),
		IntegerGOPS: known(r.GPU.Rate(loop.IntegerOps, &loop.Estimate)), GBPerSec: known(r.GPU.Rate(loop.GlobalBytes, &loop.Estimate)),
		CachedCycles: hundredths(loop.CachedCycles), FetchCycles: hundredths(loop.FetchCycles), CodeBytes: loop.CodeBytes,
		Source: sourceOf(loop.Source), Path: loop.Path, Loads: []ceilingLoad{}, Chain: doc.Array(loop.Chain), Curve: []ceilingPoint{},
		Assumptions: assumptions(r, loop),
	}
	if share, ok := c.Measured.Share(&r.GPU, loop); ok {
		data.MeasuredShare = new(hundredths(share))
	}
	for _, load := range loop.Loads {
		data.Loads = append(data.Loads, ceilingLoad{load.Limit, hundredths(load.Cycles)})
	}
	for i := range loop.Curve {
		data.Curve = append(data.Curve, point(&loop.Curve[i]))
	}
	return data
}

// JSON has an element for each kernel and device.
func (c Ceiling) JSON(j *doc.JSON) {
	doc.Rows(j, "kernels", c.Results, func(r *pipeline.Ceiling) ceilingKernel {
		kernel := ceilingKernel{
			subjectOf(r.Kernel.Origin, r.Kernel.Target, r.Kernel.Symbol), r.GPU.Name, r.GPU.SM.String(), r.GPU.ClockMHz, r.GPU.Count,
			methodOf(r), isValidated(r), r.Resident, r.LoopCount, nil,
		}
		for i := range r.Loops {
			kernel.Loops = append(kernel.Loops, c.loopData(r, &r.Loops[i]))
		}
		return kernel
	})
	j.Field("not_modelled", notModelled)
	writeSummary(j, c.Summary)
}
