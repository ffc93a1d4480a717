package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/analyze/diff"
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/names"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/text"
)

// Diff lays out a comparison.
type Diff struct {
	*pipeline.Difference
	// All sets no limit on the length.
	All bool
}

// Page has the totals, and then the functions by consequence.
func (d Diff) Page() *doc.Page {
	page := &doc.Page{}
	d.addOpening(page)
	d.addTotals(page)
	d.addReassurance(page)
	for i := range d.NewFindings {
		f := &d.NewFindings[i]
		page.Heading(tones[f.Severity], fmt.Sprintf("new %s[%s]", f.Severity, f.Rule), f.String())
		page.Detail("%s", f.Message)
	}
	for i := range d.LostFindings {
		page.Heading(doc.Good, "better", fmt.Sprintf("%s[%s] is gone", d.LostFindings[i].Severity, d.LostFindings[i].Rule))
	}
	d.addChanges(page)
	d.addUnpaired(page)
	addSkipped(page, d.Summary)
	return page
}

func (d Diff) addOpening(page *doc.Page) {
	counts, loose := map[diff.Verdict]int{}, map[diff.Basis]int{}
	for i := range d.Changes {
		if c := &d.Changes[i]; d.IsCompared(c) {
			counts[c.Verdict]++
			loose[c.Basis]++
		}
	}
	var verdicts, targets []string
	for _, verdict := range diff.Verdicts {
		if counts[verdict] > 0 {
			verdicts = append(verdicts, text.Number(counts[verdict])+" "+string(verdict))
		}
	}
	var common []arch.Target
	for _, pair := range d.Compared {
		if pair[0] == pair[1] {
			common = append(common, pair[0])
		} else {
			targets = append(targets, fmt.Sprintf("%s against %s", pair[0], pair[1]))
		}
	}
	if len(common) > 0 {
		targets = slices.Insert(targets, 0, targetList(common))
	}
	if len(verdicts) == 0 {
		page.Paragraph("Nothing was compared: no architecture is in both. --from and --to compare two different ones.")
	} else {
		page.Paragraph("%s: %s.", text.List(targets), strings.Join(verdicts, ", "))
	}
	if before, after := d.Old.Build.Toolkits(), d.New.Build.Toolkits(); len(before) > 0 && len(after) > 0 && !slices.Equal(before, after) {
		page.Detail("The toolkit changed from %s to %s.", text.List(before), text.List(after))
	}
	if len(d.Dropped) > 0 {
		page.Detail("Only the old build has code for %s.", targetList(d.Dropped))
	}
	if len(d.Gained) > 0 {
		page.Detail("Only the new build has code for %s.", targetList(d.Gained))
	}
	var ways []string
	for _, basis := range []diff.Basis{diff.ByName, diff.ByTemplate, diff.ByCode, diff.BySimilarity} {
		if loose[basis] > 0 {
			ways = append(ways, text.Number(loose[basis])+" by "+string(basis))
		}
	}
	if len(ways) > 0 {
		page.Detail("Paired although the symbols differ: %s.", text.List(ways))
	}
}

func (d Diff) addTotals(page *doc.Page) {
	a, b := d.Totals()
	table := doc.NewTable("total", "old", "new", "change")
	row := func(name string, before, after int) {
		if before > 0 || after > 0 {
			table.Add(name, text.Number(before), text.Number(after), relativeChange(before, after))
		}
	}
	row("functions", a.Functions, b.Functions)
	row("registers", a.Registers, b.Registers)
	row("stack bytes", a.StackBytes, b.StackBytes)
	row("shared bytes", a.SharedBytes, b.SharedBytes)
	row("code bytes", a.CodeBytes, b.CodeBytes)
	row("instructions", a.Instructions, b.Instructions)
	row("spills in loops", a.LoopSpills, b.LoopSpills)
	row("warnings", a.Warnings, b.Warnings)
	row("errors", a.Errors, b.Errors)
	if len(table.Rows) > 0 {
		page.Table(table)
	}
}

func relativeChange(before, after int) string {
	switch percent := 100 * float64(after-before) / float64(max(before, 1)); {
	case before == after:
		return ""
	case before == 0 || -0.05 < percent && percent < 0.05:
		return fmt.Sprintf("%+d", after-before)
	default:
		return fmt.Sprintf("%+.1f%%", percent)
	}
}

// addReassurance says how much of the register growth matters, and how the launch bounds fare.
func (d Diff) addReassurance(page *doc.Page) {
	var grown, free int
	bounds := map[diff.Bound]int{}
	for i := range d.Changes {
		c := &d.Changes[i]
		if c.New != nil && d.IsCompared(c) {
			bounds[c.New.Bound()]++
		}
		if c.Occupancy != nil && c.New.Registers > c.Old.Registers {
			if grown++; c.Occupancy.NewWarps >= c.Occupancy.OldWarps {
				free++
			}
		}
	}
	var sentences []string
	if grown > 0 {
		sentences = append(sentences, fmt.Sprintf("Registers grew in %s, at no cost in occupancy in %s.", text.Count(grown, "kernel"), text.Number(free)))
	}
	if judged := bounds[diff.Honoured] + bounds[diff.Broken]; judged > 0 {
		sentences = append(sentences, fmt.Sprintf("Launch bounds honoured: %s of %s.", text.Number(bounds[diff.Honoured]), text.Number(judged)))
	}
	if len(sentences) > 0 {
		page.Paragraph("%s", strings.Join(sentences, " "))
	}
}

// addUnpaired names the templates that came and went.
func (d Diff) addUnpaired(page *doc.Page) {
	const mostNames = 6
	for _, list := range []struct {
		title   string
		verdict diff.Verdict
		copies  bool
	}{{"Added", diff.Added, false}, {"Removed", diff.Removed, false}, {"More copies of", diff.Added, true}, {"Fewer copies of", diff.Removed, true}} {
		var symbols []string
		for i := range d.Changes {
			if c := &d.Changes[i]; c.Verdict == list.verdict && c.Copy == list.copies && d.IsCompared(c) {
				symbols = append(symbols, c.Either().Symbol)
			}
		}
		slices.Sort(symbols)
		groups := groupBy(slices.Compact(symbols), func(symbol *string) string { return names.Template(*symbol) })
		slices.SortStableFunc(groups, func(a, b []*string) int { return len(b) - len(a) })
		var words []string
		for i, group := range groups {
			if i == mostNames && !d.All {
				words = append(words, text.Number(len(groups)-i)+" more")
				break
			}
			word := names.Shorten([]string{*group[0]})[*group[0]]
			if len(group) > 1 {
				word = fmt.Sprintf("%s (%d instances)", lastScope(names.Template(*group[0])), len(group))
			}
			words = append(words, word)
		}
		if len(words) > 0 {
			page.Paragraph("%s: %s.", list.title, text.List(words))
		}
	}
}

// lastScope drops the namespaces of a long name.
func lastScope(template string) string {
	const width = 40
	if at := strings.LastIndex(template, "::"); at >= 0 && len(template) > width {
		return template[at+2:]
	}
	return template
}

type diffSide struct {
	Subject
	Registers     int        `json:"registers"`
	StackBytes    int        `json:"stack_bytes"`
	SharedBytes   int        `json:"shared_bytes"`
	CodeBytes     int        `json:"code_bytes"`
	Instructions  int        `json:"instructions"`
	HotLoop       int        `json:"hot_loop_instructions"`
	LoopSpills    int        `json:"loop_spills"`
	LaunchBound   diff.Bound `json:"launch_bound"`
	HotLoopCycles float64    `json:"hot_loop_cycles_per_warp"`
}

func diffSideOf(f *diff.Function) *diffSide {
	if f == nil {
		return nil
	}
	return &diffSide{
		subjectOf(f.Origin, f.Target, f.Symbol), f.Registers, f.StackBytes, f.SharedBytes, f.CodeBytes, f.Instructions, f.HotLoop, f.LoopSpills, f.Bound(),
		hundredths(f.HotLoopCycles),
	}
}

type diffRow struct {
	Subject
	OldSymbol    string          `json:"old_symbol"`
	NewSymbol    string          `json:"new_symbol"`
	Verdict      diff.Verdict    `json:"verdict"`
	Kernel       bool            `json:"kernel"`
	PairedBy     diff.Basis      `json:"paired_by,omitempty"`
	Copy         bool            `json:"copy,omitempty"`
	Old          *diffSide       `json:"old,omitempty"`
	New          *diffSide       `json:"new,omitempty"`
	Occupancy    *diff.Occupancy `json:"occupancy,omitempty"`
	NewFindings  []Finding       `json:"new_findings"`
	LostFindings []Finding       `json:"lost_findings"`
	NewAccesses  []string        `json:"new_accesses"`
	LostAccesses []string        `json:"lost_accesses"`
	Mix          []mixRow        `json:"mix,omitempty"`
	Listing      []string        `json:"listing,omitempty"`
}

func findingsOf(findings []model.Finding) []Finding {
	rows := make([]Finding, len(findings))
	for i := range findings {
		rows[i] = findingOf(&findings[i])
	}
	return rows
}

func symbolOf(f *diff.Function) string {
	if f == nil {
		return ""
	}
	return f.Symbol
}

func (d Diff) row(c *diff.Change) diffRow {
	f := c.Either()
	row := diffRow{
		Subject: subjectOf(f.Origin, f.Target, f.Symbol), OldSymbol: symbolOf(c.Old), NewSymbol: symbolOf(c.New), Verdict: c.Verdict,
		Kernel: f.IsKernel, PairedBy: c.Basis, Copy: c.Copy, Old: diffSideOf(c.Old), New: diffSideOf(c.New),
		NewFindings: findingsOf(c.Gained), LostFindings: findingsOf(c.Lost),
		NewAccesses: doc.Array(c.GainedAccesses), LostAccesses: doc.Array(c.LostAccesses),
	}
	if c.Occupancy != nil && c.Occupancy.Threads > 0 {
		row.Occupancy = c.Occupancy
	}
	if rows := d.Listings[c.New]; rows != nil {
		row.Mix, row.Listing = mixOf(rows), hunksOf(rows, c.Verdict)
	}
	return row
}

// JSON has a row for every function of either build.
func (d Diff) JSON(j *doc.JSON) {
	before, after := d.Totals()
	j.Field("old_totals", before)
	j.Field("new_totals", after)
	j.Field("old_toolkits", doc.Array(d.Old.Build.Toolkits()))
	j.Field("new_toolkits", doc.Array(d.New.Build.Toolkits()))
	j.Field("removed_archs", doc.Array(d.Dropped))
	j.Field("added_archs", doc.Array(d.Gained))
	j.Field("new_findings", findingsOf(d.NewFindings))
	j.Field("lost_findings", findingsOf(d.LostFindings))
	doc.Rows(j, "changes", d.Changes, d.row)
	writeSummary(j, d.Summary)
}

// Table has a row for every function of either build.
func (d Diff) Table() *doc.Table {
	table := doc.NewTable("verdict", "paired_by", "name")
	for _, side := range []string{"old_", "new_"} {
		for _, column := range []string{"arch", "symbol", "registers", "stack_bytes", "shared_bytes", "instructions", "hot_loop_instructions", "loop_spills"} {
			table.Columns = append(table.Columns, side+column)
		}
	}
	for i := range d.Changes {
		c := &d.Changes[i]
		cells := []any{c.Verdict, c.Basis, names.Full(c.Either().Symbol)}
		for _, f := range []*diff.Function{c.Old, c.New} {
			if f == nil {
				cells = append(cells, "", "", "", "", "", "", "", "")
			} else {
				cells = append(cells, f.Target, f.Symbol, f.Registers, f.StackBytes, f.SharedBytes, f.Instructions, f.HotLoop, f.LoopSpills)
			}
		}
		table.Add(cells...)
	}
	return table
}
