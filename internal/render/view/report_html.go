package view

import (
	"cmp"
	"slices"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/render/html"
)

// HTML has every finding and every kernel, and the code of those with the worst findings.
func (r Report) HTML(functions []pipeline.Function, lister *Lister, inspect Inspect) *html.Document {
	d := &html.Document{
		Tabs: []html.Tab{{View: html.FindingsView, Label: "Findings"}, {View: html.TableView, Label: "Kernels"}},
		Noun: "kernel", Order: "worst finding first", Problems: problemsOf(r.Summary), Lead: &doc.Page{},
		Columns: targetColumns(functions, func(f *pipeline.Function) arch.Target { return f.Target }),
		Metrics: append(slices.Clone(resourceMetrics),
			html.Metric{Title: "block", Unit: html.Count, Note: "Threads, as given, required or bounded. Otherwise unknown; --block gives it."},
			html.Metric{Title: "warps per SM", Unit: html.Count, Note: "Unknown where the block size is; --block gives it."},
			html.Metric{Title: "findings", Unit: html.Count, Note: "Notes included."}),
	}
	d.Lead.Paragraph("%s.", r.opening())
	addSkipped(d.Lead, r.Summary)

	groups := groupFindings(r.Findings)
	ranked, entryOf := rankFunctions(functions, r.Findings, groups)
	groupOf := make(map[*model.Finding]int, len(r.Findings))
	for g, group := range groups {
		for _, f := range group {
			groupOf[f] = g
		}
	}
	counts, worst := make([]int, len(ranked)), make([]doc.Tone, len(ranked))
	for i := range r.Findings {
		f := &r.Findings[i]
		entry := entryOf(f)
		if d.Findings = append(d.Findings, pageFinding(f, entry, groupOf[f])); entry != html.NoEntry {
			counts[entry], worst[entry] = counts[entry]+1, max(worst[entry], tones[f.Severity])
		}
	}
	short := shortNames(functions, func(f *pipeline.Function) string { return f.Symbol })
	var (
		room  allowance
		order codeOrder
	)
	d.Entries = make([]html.Entry, len(ranked))
	for i, f := range ranked {
		threads := f.Launch(f.Hint).Needs.Threads
		d.Entries[i] = html.Entry{
			Row: rowOf(f.Symbol, short), Column: f.Target.String(), Origin: functionOrigin(f.Origin, f.IsKernel), Tone: worst[i], NoCode: whyNoCode(&f.Kernel),
			Figures: append(resourceFigures(&f.Kernel, f.IsKernel), figureIf(threads, threads > 0 && f.IsKernel), figureIf(f.ResidentWarps()), numberFigure(counts[i])),
		}
		if d.Entries[i].NoCode == "" && room.admits(roughInstructions(&f.Kernel)) {
			order.add(&d.Entries[i], "", withHottestLoop(&f.Kernel, f.Hint))
		}
	}
	order.fill(inspect, lister.withEstimate)
	d.Help = helpFor(d.Findings)
	return d
}

// rankFunctions puts first the function of each group's worst finding, so that one common template does not take all
// the listings; then the others with findings, and then the other kernels by their registers.
func rankFunctions(functions []pipeline.Function, findings []model.Finding, groups []findingGroup) (ranked []*pipeline.Function, entryOf func(*model.Finding) int) {
	type place struct {
		model.Origin
		target arch.Target
		symbol string
	}
	at, entries := make(map[place]*pipeline.Function, len(functions)), make(map[*pipeline.Function]int, len(functions))
	var kernels []*pipeline.Function
	for i := range functions {
		f := &functions[i]
		if at[place{f.Origin, f.Target, f.Symbol}] = f; f.IsKernel {
			kernels = append(kernels, f)
		}
	}
	owner := func(f *model.Finding) *pipeline.Function { return at[place{f.Origin, f.Target, f.Symbol}] }
	add := func(f *pipeline.Function) {
		if _, known := entries[f]; f != nil && !known {
			entries[f], ranked = len(ranked), append(ranked, f)
		}
	}
	for _, least := range []model.Severity{model.Warning, model.Note} {
		for _, group := range groups {
			if group[0].Severity >= least {
				add(owner(group[0]))
			}
		}
		for i := range findings {
			if findings[i].Severity >= least {
				add(owner(&findings[i]))
			}
		}
	}
	slices.SortStableFunc(kernels, func(a, b *pipeline.Function) int { return cmp.Compare(b.Registers, a.Registers) })
	for _, f := range kernels {
		add(f)
	}
	return ranked, func(f *model.Finding) int {
		if entry, ok := entries[owner(f)]; ok {
			return entry
		}
		return html.NoEntry
	}
}
