package view

import (
	"fmt"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/names"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/text"
)

// Occupancy lays out how launches fill an SM.
type Occupancy struct {
	Results []pipeline.Occupancy
	*pipeline.Summary
}

// Page explains a few results in full, and gives many a row each.
func (o Occupancy) Page() *doc.Page {
	const mostInFull = 4
	page, short := &doc.Page{}, shortNames(o.Results, func(r *pipeline.Occupancy) string { return r.Kernel.Symbol })
	files := filesOf(o.Results, func(r *pipeline.Occupancy) model.Origin { return r.Kernel.Origin })
	if len(o.Results) <= mostInFull {
		for i := range o.Results {
			explainOccupancy(page, &o.Results[i], inFile(short[o.Results[i].Kernel.Symbol], files, i))
		}
	} else {
		table := doc.NewTable("kernel", "arch", "block", "registers", "shared", "blocks/SM", "warps/SM", "limited by", "next step")
		legend := ""
		for i := range o.Results {
			r := &o.Results[i]
			block, step := fmt.Sprint(r.Launch.Needs.Threads, " "), "-"
			if r.Launch.Source == model.BlockUnknown {
				block = fmt.Sprint(r.Launch.Needs.Threads, "?")
				legend = "A ? marks the best block size, used where the real one is unknown; --block gives it. "
			}
			if r.RegisterStep != nil {
				step = fmt.Sprintf("at %d registers", r.RegisterStep.Value)
			} else if r.SharedStep != nil {
				step = fmt.Sprintf("at %d B shared", r.SharedStep.Value)
			}
			table.Add(short[r.Kernel.Symbol], r.Limits.SM, block, r.Launch.Needs.Registers, r.Launch.Needs.SharedBytes, r.Blocks,
				fmt.Sprintf("%d/%d", r.Warps, r.Limits.WarpsPerSM), strings.Join(text.Strings(r.LimitedBy), ", "), step)
		}
		page.Table(withFiles(table, files))
		page.Paragraph("%sNarrow with -k and --arch for the full account.", legend)
	}
	addSkipped(page, o.Summary)
	return page
}

func explainOccupancy(page *doc.Page, r *pipeline.Occupancy, name string) {
	needs, limit := r.Launch.Needs, text.List(text.Strings(r.LimitedBy))
	title := fmt.Sprintf("%s: %d threads, %d registers, %s shared", r.Limits.SM, needs.Threads, needs.Registers, text.Bytes(needs.SharedBytes))
	if name != "" {
		title = name + " on " + title
	}
	page.Heading(doc.Plain, "", title)
	if r.Blocks == 0 {
		page.Detail("It cannot launch: a block is past the limit on %s.", limit)
	} else {
		page.Detail("%s and %d of %d warps per SM (%d%%), limited by %s.", text.Count(r.Blocks, "block"), r.Warps, r.Limits.WarpsPerSM, 100*r.Warps/r.Limits.WarpsPerSM, limit)
	}
	switch r.Launch.Source {
	case model.BlockUnknown:
		page.Detail("The block size is unknown, so the best one is used; --block gives the real one.")
	case model.BlockLaunchBound:
		page.Detail("The block size is the kernel's launch bound.")
	case model.BlockGiven, model.BlockRequired:
	}
	if step := r.RegisterStep; step != nil {
		page.Detail("At %d registers or fewer: %s.", step.Value, describeStep(*step))
	}
	if step := r.SharedStep; step != nil {
		page.Detail("At %s bytes of shared memory or fewer: %s.", text.Number(step.Value), describeStep(*step))
	}
	if r.Blocks > 0 && r.RegisterHeadroom > needs.Registers {
		page.Detail("Up to %d registers cost no occupancy.", r.RegisterHeadroom)
	}
	if r.Best.Warps > r.Warps {
		page.Detail("The best block size is %d: %s.", r.Best.Value, describeStep(r.Best))
	} else if r.Blocks > 0 {
		page.Detail("No block size gives more warps.")
	}
	if needs.SharedBytes > arch.StaticSharedLimit && r.Blocks > 0 {
		page.Detail("Past 48 KiB, shared memory must be dynamic and opted into with cudaFuncSetAttribute.")
	}
	if len(r.Carveouts) > 1 && r.Blocks > 0 && needs.SharedBytes > 0 {
		table := &doc.Table{Columns: []string{"preferred carve-out, KiB"}, Rows: [][]string{{"blocks per SM"}, {"warps per SM"}}}
		for _, step := range r.Carveouts {
			table.Columns = append(table.Columns, fmt.Sprint(step.Value/arch.KiB))
			table.Rows[0], table.Rows[1] = append(table.Rows[0], fmt.Sprint(step.Blocks)), append(table.Rows[1], fmt.Sprint(step.Warps))
		}
		page.Table(table)
	}
}

func describeStep(step pipeline.Step) string {
	return text.Count(step.Blocks, "block") + ", " + text.Count(step.Warps, "warp")
}

// Table has a row for each result.
func (o Occupancy) Table() *doc.Table {
	table := doc.NewTable("file", "arch", "symbol", "name", "block", "block_source", "registers", "shared_bytes", "blocks_per_sm", "warps_per_sm", "limited_by", "best_block")
	for i := range o.Results {
		r := &o.Results[i]
		table.Add(r.Kernel.Origin, r.Kernel.Target, r.Kernel.Symbol, names.Full(r.Kernel.Symbol), r.Launch.Needs.Threads, r.Launch.Source,
			r.Launch.Needs.Registers, r.Launch.Needs.SharedBytes, r.Blocks, r.Warps, strings.Join(text.Strings(r.LimitedBy), " "), r.Best.Value)
	}
	return table
}

type occupancyStep struct {
	Value  int `json:"value"`
	Blocks int `json:"blocks_per_sm"`
	Warps  int `json:"warps_per_sm"`
}

type occupancyResult struct {
	Subject
	GPU              string            `json:"gpu_arch"`
	Threads          int               `json:"block"`
	BlockSource      model.BlockSource `json:"block_source"`
	Registers        int               `json:"registers"`
	SharedBytes      int               `json:"shared_bytes"`
	Blocks           int               `json:"blocks_per_sm"`
	Warps            int               `json:"warps_per_sm"`
	MaxWarps         int               `json:"max_warps_per_sm"`
	LimitedBy        []arch.Resource   `json:"limited_by"`
	RegisterHeadroom int               `json:"register_headroom"`
	RegisterStep     *occupancyStep    `json:"register_step"`
	SharedStep       *occupancyStep    `json:"shared_bytes_step"`
	BestBlock        occupancyStep     `json:"best_block"`
	Carveouts        []occupancyStep   `json:"carveout_bytes"`
}

// JSON holds every result with its steps.
func (o Occupancy) JSON(j *doc.JSON) {
	doc.Rows(j, "results", o.Results, func(r *pipeline.Occupancy) occupancyResult {
		carveouts := make([]occupancyStep, len(r.Carveouts))
		for i, step := range r.Carveouts {
			carveouts[i] = occupancyStep(step)
		}
		return occupancyResult{
			subjectOf(r.Kernel.Origin, r.Kernel.Target, r.Kernel.Symbol), r.Limits.SM.String(), r.Launch.Needs.Threads, r.Launch.Source,
			r.Launch.Needs.Registers, r.Launch.Needs.SharedBytes, r.Blocks, r.Warps, r.Limits.WarpsPerSM, r.LimitedBy, r.RegisterHeadroom,
			(*occupancyStep)(r.RegisterStep), (*occupancyStep)(r.SharedStep), occupancyStep(r.Best), carveouts,
		}
	})
	writeSummary(j, o.Summary)
}
