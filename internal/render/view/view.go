// Package view lays out each command's result. It does no analysis.
package view

import (
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/names"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/text"
)

// View is a result in each of its shapes.
type View interface {
	// Page is for text and Markdown.
	Page() *doc.Page
	// Table is for CSV.
	Table() *doc.Table
	JSON(*doc.JSON)
}

// Subject is the fields that every JSON row about a kernel has.
type Subject struct {
	File   string      `json:"file"`
	Member string      `json:"member,omitempty"`
	Fatbin int         `json:"fatbin,omitempty"`
	Arch   arch.Target `json:"arch"`
	Symbol string      `json:"symbol"`
	Name   string      `json:"name"`
}

func subjectOf(origin model.Origin, target arch.Target, symbol string) Subject {
	return Subject{origin.File, origin.Member, origin.Unit, target, symbol, names.Full(symbol)}
}

// Source is a line of source in JSON.
type Source struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// InlinedAt is the line that the code was inlined into.
	InlinedAt *Source `json:"inlined_at,omitempty"`
}

func sourceOf(location *model.Location) *Source {
	if location == nil {
		return nil
	}
	return &Source{location.File, location.Line, sourceOf(location.Caller)}
}

// writeSummary adds what a run could not do.
func writeSummary(j *doc.JSON, summary *pipeline.Summary) {
	j.Field("skipped", doc.Array(summary.Skipped))
	j.Field("errors", text.Strings(summary.Errors))
}

// addSkipped says which code was not analysed, one line for each reason.
func addSkipped(page *doc.Page, summary *pipeline.Summary) {
	for _, group := range groupBy(summary.Skipped, func(s *pipeline.Skipped) string { return s.Reason }) {
		var targets []arch.Target
		modules := 0
		for _, skipped := range group {
			targets, modules = append(targets, skipped.Target), modules+skipped.Modules
		}
		page.Paragraph("Machine code not analysed in %s for %s: %s.", text.Count(modules, "module"), targetList(targets), group[0].Reason)
	}
}

// groupBy splits items by a key, in order of first appearance.
func groupBy[T any, K comparable](items []T, key func(*T) K) [][]*T {
	index := map[K]int{}
	var groups [][]*T
	for i := range items {
		k := key(&items[i])
		if _, ok := index[k]; !ok {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], &items[i])
	}
	return groups
}

func sortedTargets(targets []arch.Target) []arch.Target {
	return slices.Compact(slices.SortedFunc(slices.Values(targets), arch.Target.Compare))
}

// targetList writes "sm_80, 86, 90a".
func targetList(targets []arch.Target) string {
	return strings.ReplaceAll(strings.Join(text.Strings(sortedTargets(targets)), ", "), ", sm_", ", ")
}

func shortNames[T any](items []T, symbol func(*T) string) map[string]string {
	symbols := make([]string, len(items))
	for i := range items {
		symbols[i] = symbol(&items[i])
	}
	return names.Shorten(symbols)
}
