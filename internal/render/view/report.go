package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/names"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/text"
)

// Report lays out findings.
type Report struct {
	*pipeline.Report
	// All shows notes too, and sets no limit on the length.
	All bool
}

// A findingGroup is one rule's findings in one template, across its instances and architectures, worst first.
type findingGroup []*model.Finding

// example is the worst finding, unless that is for a GPU which toolkit 13 has dropped and a newer one fares much the same.
func (g findingGroup) example() *model.Finding {
	const oldestCurrent = 75
	if at := slices.IndexFunc(g, func(f *model.Finding) bool { return f.Target.SM >= oldestCurrent }); at >= 0 && 2*g[at].Impact >= g[0].Impact {
		return g[at]
	}
	return g[0]
}

func groupFindings(findings []model.Finding) []findingGroup {
	type key struct {
		rule, subject string
		severity      model.Severity
	}
	templates := names.Templates{}
	var groups []findingGroup
	for _, group := range groupBy(findings, func(f *model.Finding) key {
		if f.Symbol == "" {
			return key{f.Rule, f.File + f.Fix, f.Severity}
		}
		return key{f.Rule, templates.Of(f.Symbol), f.Severity}
	}) {
		groups = append(groups, group)
	}
	return groups
}

var tones = map[model.Severity]doc.Tone{model.Note: doc.Mild, model.Warning: doc.Caution, model.Error: doc.Bad}

// addGroups writes groups in order. Advice that was just given is not repeated.
func addGroups(page *doc.Page, groups []findingGroup, nameFiles bool) {
	var symbols []string
	for _, group := range groups {
		symbols = append(symbols, group.example().Symbol)
	}
	short, advised := names.Shorten(symbols), map[string]bool{}
	for _, group := range groups {
		worst := group.example()
		var targets []arch.Target
		instances, files := map[string]bool{}, map[string]bool{}
		for _, f := range group {
			targets, instances[f.Symbol], files[f.Origin.String()] = append(targets, f.Target), true, true
		}
		subject, where := short[worst.Symbol], ""
		if worst.Symbol == "" {
			subject = worst.Origin.String()
		}
		if worst.Source != nil {
			where = " at " + worst.Source.String()
		}
		page.Heading(tones[worst.Severity], fmt.Sprintf("%s[%s]", worst.Severity, worst.Rule), fmt.Sprintf("%s on %s%s", subject, worst.Target, where))
		page.Detail("%s%s", worst.Message, describeSaving(worst))
		switch {
		case len(instances) > 1:
			page.Detail("Found in %s of this template, on %s.", text.Count(len(instances), "instance"), targetList(targets))
		case worst.Symbol == "" && len(group) > len(sortedTargets(targets)):
			page.Detail("Found in %s, on %s.", text.Count(len(group), "module"), targetList(targets))
		case len(sortedTargets(targets)) > 1:
			page.Detail("Found on %s.", targetList(targets))
		}
		switch {
		case !nameFiles || worst.Symbol == "":
		case len(files) > 1:
			page.Detail("In %s, and in %s.", worst.Origin, text.Count(len(files)-1, "other file"))
		default:
			page.Detail("In %s.", worst.Origin)
		}
		if !advised[worst.Fix] {
			advised[worst.Fix] = true
			page.Detail("Try: %s", worst.Fix)
		}
	}
}

// mostLines is the length of the default report.
const mostLines = 96

// Page shows as many groups as fit. Each rule's worst is among them, so that one
// common finding does not hide the others.
func (r Report) Page() *doc.Page {
	shown := r.Findings
	if at := slices.IndexFunc(shown, func(f model.Finding) bool { return f.Severity == model.Note }); at >= 0 && !r.All {
		shown = shown[:at]
	}
	groups := groupFindings(shown)
	if r.All {
		return r.page(groups, 0)
	}
	var firsts, others []int
	seen := map[string]bool{}
	for i, group := range groups {
		if seen[group[0].Rule] {
			others = append(others, i)
		} else {
			firsts, seen[group[0].Rule] = append(firsts, i), true
		}
	}
	priority := slices.Concat(firsts, others)
	best := r.page(nil, len(groups))
	for count := 1; count <= len(groups); count++ {
		var chosen []findingGroup
		for _, i := range slices.Sorted(slices.Values(priority[:count])) {
			chosen = append(chosen, groups[i])
		}
		page := r.page(chosen, len(groups)-count)
		if page.Height() > mostLines && count > 1 {
			break
		}
		best = page
	}
	return best
}

func (r Report) opening() string {
	opening := text.Count(r.Kernels, "kernel")
	if r.FilesWithKernels > 1 {
		opening += " in " + text.Count(r.FilesWithKernels, "file") + ","
	}
	if len(r.Targets) > 0 {
		opening += " for " + targetList(r.Targets)
	}
	if opening += "; " + text.Count(r.Instructions, "instruction"); r.Undecoded > 0 {
		opening += fmt.Sprintf(", %s of them not decoded", text.Number(r.Undecoded))
	}
	return opening
}

func (r Report) page(groups []findingGroup, left int) *doc.Page {
	page := &doc.Page{}
	page.Paragraph("%s.", r.opening())
	addGroups(page, groups, r.FilesWithKernels > 1)
	addSkipped(page, r.Summary)

	var totals []string
	for _, severity := range []model.Severity{model.Error, model.Warning, model.Note} {
		if total := r.total(severity); total != "" {
			totals = append(totals, total)
		}
	}
	if len(totals) == 0 {
		page.Paragraph("No findings.")
		return page
	}
	closing := strings.Join(totals, "; ") + "."
	switch hasNotes := r.Findings[len(r.Findings)-1].Severity == model.Note; {
	case left > 0:
		closing += fmt.Sprintf(" Left out: %s of warnings and errors, and any notes; --all shows them.", text.Count(left, "group"))
	case hasNotes && !r.All:
		closing += " --all shows the notes."
	}
	page.Prose(closing + " `warpvet explain RULE` gives the background.")
	return page
}

// total writes "12 warnings (spill 9, code-size 3)".
func (r Report) total(severity model.Severity) string {
	counts, sum := map[string]int{}, 0
	for i := range r.Findings {
		if r.Findings[i].Severity == severity {
			counts[r.Findings[i].Rule]++
			sum++
		}
	}
	if sum == 0 {
		return ""
	}
	parts := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(parts, func(a, b string) int { return counts[b] - counts[a] })
	for i, rule := range parts {
		if len(parts) > 1 {
			parts[i] = rule + " " + text.Number(counts[rule])
		}
	}
	return fmt.Sprintf("%s (%s)", text.Count(sum, severity.String()), strings.Join(parts, ", "))
}

// Table has a row for every finding.
func (r Report) Table() *doc.Table {
	table := doc.NewTable("file", "arch", "symbol", "name", "rule", "severity", "magnitude", "source", "message", "fix")
	for i := range r.Findings {
		f, source := &r.Findings[i], ""
		if f.Source != nil {
			source = f.Source.String()
		}
		table.Add(f.Origin, f.Target, f.Symbol, names.Full(f.Symbol), f.Rule, f.Severity, f.Magnitude, source, f.Message, f.Fix)
	}
	return table
}

// Finding is a finding in JSON.
type Finding struct {
	Rule     string         `json:"rule"`
	Severity model.Severity `json:"severity"`
	Subject
	Message   string   `json:"message"`
	Fix       string   `json:"fix"`
	Magnitude float64  `json:"magnitude"`
	Offsets   []uint32 `json:"offsets"`
	Source    *Source  `json:"source"`
	Saving    *Saving  `json:"saving,omitempty"`
}

func findingOf(f *model.Finding) Finding {
	return Finding{f.Rule, f.Severity, subjectOf(f.Origin, f.Target, f.Symbol), f.Message, f.Fix, f.Magnitude, doc.Array(f.Offsets), sourceOf(f.Source), savingOf(f.Saving)}
}

// JSON holds every finding, ungrouped.
func (r Report) JSON(j *doc.JSON) {
	j.Field("kernel_count", r.Kernels)
	j.Field("instruction_count", r.Instructions)
	j.Field("undecoded_count", r.Undecoded)
	doc.Rows(j, "findings", r.Findings, findingOf)
	writeSummary(j, r.Summary)
}
