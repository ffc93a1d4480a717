package view

import (
	"fmt"
	"strings"

	"github.com/warpvet/warpvet/internal/analyze/gate"
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/names"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/render/sarif"
	"github.com/warpvet/warpvet/internal/text"
)

// Check lays out the gate's decision.
type Check struct {
	*gate.Outcome
	Report *pipeline.Report
	// Baseline is the path of the baseline, or empty if there is none.
	Baseline string
	// Updated is set if the baseline was just written from this build.
	Updated bool
	// All sets no limit on the length.
	All bool
}

func (c Check) passed() bool { return c.Passed() && c.Report.Err() == nil }

// Page has the decision, what failed, and what got better.
func (c Check) Page() *doc.Page {
	page := &doc.Page{}
	examined := text.Count(c.Report.Kernels, "kernel")
	if len(c.Report.Targets) > 0 {
		examined += " for " + targetList(c.Report.Targets)
	}
	switch {
	case c.Updated:
		page.Heading(doc.Good, "updated:", c.Baseline)
	case c.passed():
		page.Heading(doc.Good, "passed:", "nothing fails the gate")
	default:
		page.Heading(doc.Bad, "failed:", c.causes())
	}
	if c.Baseline == "" {
		page.Detail("%s. There is no baseline, so every finding is new.", examined)
	} else {
		page.Detail("%s; %s in the baseline.", examined, text.Count(c.Known, "finding"))
	}
	if c.Tolerated > 0 {
		page.Detail("New or worse, but below --fail-on: %s.", text.Count(c.Tolerated, "warning"))
	}
	if c.Renamed > 0 {
		page.Detail("Accepted under an earlier symbol: the findings of %s.", text.Count(c.Renamed, "function"))
	}
	if c.Vanished > 0 {
		page.Detail("In the baseline, and not in this build: %s.", text.Count(c.Vanished, "symbol"))
	}
	if c.ToolkitChanged() {
		cause := ""
		if !c.Passed() {
			cause = ", which is the likely cause"
		}
		page.Detail("The toolkit changed from %s to %s%s.", text.List(c.OldToolkits), text.List(c.NewToolkits), cause)
	}
	c.addFailures(page)
	c.addImprovements(page)
	addSkipped(page, c.Report.Summary)
	return page
}

func (c Check) causes() string {
	counts := map[gate.Reason]int{}
	for i := range c.Failures {
		counts[c.Failures[i].Reason]++
	}
	var causes []string
	add := func(count int, words string) {
		if count > 0 {
			causes = append(causes, words)
		}
	}
	add(len(c.Report.Errors), "an input could not be read whole")
	add(counts[gate.NoKernels], "no kernels found")
	add(counts[gate.LostCode], "a GPU lost its code")
	add(counts[gate.New], text.Count(counts[gate.New], "new finding"))
	add(counts[gate.Worse], text.Count(counts[gate.Worse], "finding")+" got worse")
	add(counts[gate.Budget], text.Count(counts[gate.Budget], "budget failure"))
	return strings.Join(causes, ", ")
}

// limit is how many of so many groups are shown.
func (c Check) limit(groups, most int) int {
	if c.All {
		return groups
	}
	return min(groups, most)
}

func (c Check) addFailures(page *doc.Page) {
	const mostGroups = 15
	type key struct {
		reason                  gate.Reason
		rule, template, message string
		line                    int
	}
	groups := groupBy(c.Failures, func(f *gate.Failure) key {
		k := key{reason: f.Reason, rule: f.Rule, template: names.Template(f.Symbol)}
		if f.Reason == gate.Budget {
			// Each limit of each budget is a failure of its own.
			k.line, k.message = f.Source.Line, strings.Map(withoutDigits, f.Message)
		}
		if f.Symbol == "" && f.Reason != gate.New && f.Reason != gate.Worse {
			k.message = f.Message
		}
		return k
	})
	shown := groups[:c.limit(len(groups), mostGroups)]
	short, advised := shortNames(shown, func(group *[]*gate.Failure) string { return (*group)[0].Symbol }), map[string]bool{}
	for _, group := range shown {
		f := group[0]
		label, subject := fmt.Sprintf("%s %s[%s]", f.Reason, f.Severity, f.Rule), f.String()
		if f.Rule == string(f.Reason) {
			label = fmt.Sprintf("%s[%s]", f.Severity, f.Rule)
		}
		switch {
		case f.Symbol != "" && f.Source != nil:
			subject = fmt.Sprintf("%s on %s at %s", short[f.Symbol], f.Target, f.Source)
		case f.Symbol != "":
			subject = fmt.Sprintf("%s on %s", short[f.Symbol], f.Target)
		case f.Source != nil:
			subject = f.Source.String()
		}
		page.Heading(tones[f.Severity], label, subject)
		page.Detail("%s", f.Message)
		if where := spread(group, func(f *gate.Failure) (string, arch.Target) { return f.Symbol, f.Target }); where != "" {
			page.Detail("Found %s.", where)
		}
		if !advised[f.Fix] {
			advised[f.Fix] = true
			page.Detail("Try: %s", f.Fix)
		}
	}
	if len(shown) < len(groups) {
		page.Paragraph("Left out: %s of failures; --all shows them.", text.Count(len(groups)-len(shown), "group"))
	}
}

func withoutDigits(r rune) rune {
	if strings.ContainsRune("0123456789,.", r) {
		return -1
	}
	return r
}

// spread says over which instances and architectures a group extends; it is empty if over only one.
func spread[T any](group []*T, of func(*T) (symbol string, target arch.Target)) string {
	var targets []arch.Target
	instances := map[string]bool{}
	for _, member := range group {
		symbol, target := of(member)
		targets, instances[symbol] = append(targets, target), true
	}
	switch {
	case len(instances) > 1:
		return fmt.Sprintf("in %s of this template, on %s", text.Count(len(instances), "instance"), targetList(targets))
	case len(sortedTargets(targets)) > 1:
		return "on " + targetList(targets)
	}
	return ""
}

func (c Check) addImprovements(page *doc.Page) {
	const mostGroups = 5
	if len(c.Improvements) == 0 {
		return
	}
	page.Heading(doc.Good, "improved:", text.Count(len(c.Improvements), "finding")+"; run with --update to keep the gain")
	groups := groupBy(c.Improvements, func(i *gate.Improvement) [2]string { return [2]string{i.Was.Rule, names.Template(i.Symbol)} })
	shown := groups[:c.limit(len(groups), mostGroups)]
	short := shortNames(shown, func(group *[]*gate.Improvement) string { return (*group)[0].Symbol })
	for _, group := range shown {
		first, change := group[0], "is gone"
		if now := first.Now; now != nil && now.Severity < first.Was.Severity {
			change = "is now a " + now.Severity.String()
		} else if now != nil {
			change = fmt.Sprintf("fell from %s to %s", gate.Magnitude(first.Was.Magnitude), gate.Magnitude(now.Magnitude))
		}
		if len(group) > 1 {
			change += fmt.Sprintf(", and %s more improved", text.Number(len(group)-1))
		}
		page.Detail("%s", strings.TrimSpace(fmt.Sprintf("%s on %s: the %s %s %s.", short[first.Symbol], first.Was.Arch, first.Was.Rule, first.Was.Severity, change)))
	}
	if len(shown) < len(groups) {
		page.Detail("--all shows %s.", text.Count(len(groups)-len(shown), "more group"))
	}
}

func (c Check) findings() []model.Finding {
	findings := make([]model.Finding, len(c.Failures))
	for i := range c.Failures {
		findings[i] = c.Failures[i].Finding
	}
	return findings
}

// Table has a row for every failure.
func (c Check) Table() *doc.Table {
	table := Report{Report: &pipeline.Report{Findings: c.findings()}}.Table()
	table.Columns = append(table.Columns, "reason")
	for i := range table.Rows {
		table.Rows[i] = append(table.Rows[i], string(c.Failures[i].Reason))
	}
	return table
}

type failureRow struct {
	Reason gate.Reason `json:"reason"`
	Finding
	Baseline *gate.Accepted `json:"baseline,omitempty"`
}

type improvementRow struct {
	Symbol   string         `json:"symbol"`
	Name     string         `json:"name"`
	Baseline gate.Accepted  `json:"baseline"`
	Now      *gate.Accepted `json:"now,omitempty"`
}

// JSON holds every failure and improvement, ungrouped.
func (c Check) JSON(j *doc.JSON) {
	j.Field("passed", c.passed())
	j.Field("kernel_count", c.Report.Kernels)
	j.Field("known_count", c.Known)
	j.Field("old_toolkits", doc.Array(c.OldToolkits))
	j.Field("new_toolkits", doc.Array(c.NewToolkits))
	doc.Rows(j, "failures", c.Failures, func(f *gate.Failure) failureRow { return failureRow{f.Reason, findingOf(&f.Finding), f.Was} })
	doc.Rows(j, "improvements", c.Improvements, func(i *gate.Improvement) improvementRow {
		return improvementRow{i.Symbol, names.Full(i.Symbol), i.Was, i.Now}
	})
	writeSummary(j, c.Report.Summary)
}

// SARIF holds only what fails the gate.
func (c Check) SARIF() sarif.Run { return sarif.Run{Findings: c.findings(), Errors: c.Report.Errors} }

// SARIF holds every finding.
func (r Report) SARIF() sarif.Run { return sarif.Run{Findings: r.Findings, Errors: r.Errors} }
