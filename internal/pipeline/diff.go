package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/analyze/diff"
	"github.com/warpvet/warpvet/internal/analyze/rules"
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/names"
	"github.com/warpvet/warpvet/internal/read/input"
)

// Difference is what changed from one build to another.
type Difference struct {
	*diff.Comparison
	// Old and New are nil if either could not be read at all.
	Old, New *Survey
	// Listings has the aligned instructions of some changes, by the new function.
	Listings map[*diff.Function][]diff.Row
	*Summary
}

// Diff compares two builds. With a pattern, it keeps the pairs of which either function matches.
func Diff(ctx context.Context, before, after *Request, settings *rules.Settings) *Difference {
	var fingerprints diff.Fingerprinter
	compare := func(pattern *names.Pattern) *Difference {
		d := &Difference{Summary: &Summary{}}
		var surveys [2]*Survey
		s := surveyor{settings: settings, fingerprints: &fingerprints}
		for i, request := range []Request{*before, *after} {
			request.Kernels = pattern
			surveys[i] = s.survey(ctx, &request)
			if len(surveys[i].functions) == 0 && surveys[i].Err() == nil {
				surveys[i].Errors = []error{fmt.Errorf("%s: no kernels to compare", request.Paths[0])}
			}
			d.merge(surveys[i].Summary)
		}
		if len(surveys[0].functions) > 0 && len(surveys[1].functions) > 0 {
			d.Old, d.New, d.Comparison = surveys[0], surveys[1], diff.Compare(&surveys[0].Build, &surveys[1].Build)
		}
		return d
	}
	pattern := after.Kernels
	d := compare(pattern)
	unpaired := func(c diff.Change) bool { return !c.Paired() && !c.Copy && d.IsCompared(&c) }
	if pattern == nil || d.Comparison != nil && !slices.ContainsFunc(d.Changes, unpaired) {
		return d
	}
	// A partner may have a name that does not match.
	whole := compare(nil)
	if whole.Comparison == nil {
		return whole
	}
	whole.Changes = slices.DeleteFunc(whole.Changes, func(c diff.Change) bool {
		return (c.Old == nil || !pattern.Matches(c.Old.Symbol)) && (c.New == nil || !pattern.Matches(c.New.Symbol))
	})
	if len(whole.Changes) == 0 {
		return d
	}
	return whole
}

// merge adds another run's summary, without repeating what both say.
func (s *Summary) merge(other *Summary) {
	for _, err := range other.Errors {
		if !slices.ContainsFunc(s.Errors, func(known error) bool { return known.Error() == err.Error() }) {
			s.Errors = append(s.Errors, err)
		}
	}
	for _, notice := range other.Notices {
		s.notify(notice)
	}
	for _, skipped := range other.Skipped {
		for range skipped.Modules {
			s.skip(skipped.Kind, skipped.Target, skipped.Reason)
		}
	}
	s.FilesWithoutCode, s.Modules, s.selected = s.FilesWithoutCode+other.FilesWithoutCode, s.Modules+other.Modules, s.selected+other.selected
}

// Align reads the code of the first so many pairs that differ again, and lines it up.
func (d *Difference) Align(ctx context.Context, before, after *Request, most int) {
	var olds, news []*diff.Function
	for i := range d.Changes {
		if c := &d.Changes[i]; len(news) < most && c.Paired() && c.Verdict != diff.Identical && c.Old.Instructions > 0 && c.New.Instructions > 0 {
			olds, news = append(olds, c.Old), append(news, c.New)
		}
	}
	if len(news) == 0 {
		return
	}
	oldLines, newLines := d.list(ctx, *before, olds), d.list(ctx, *after, news)
	d.Listings = map[*diff.Function][]diff.Row{}
	for i, f := range news {
		if a, b := oldLines[placeOf(olds[i])], newLines[placeOf(f)]; a != nil && b != nil {
			d.Listings[f] = diff.Align(a, b)
		}
	}
}

func (d *Difference) list(ctx context.Context, request Request, functions []*diff.Function) map[place][]diff.Line {
	type listed struct {
		place
		lines []diff.Line
	}
	wanted, lines := map[place]bool{}, map[place][]diff.Line{}
	for _, f := range functions {
		wanted[placeOf(f)], wanted[place{Origin: f.Origin, target: arch.Target{SM: f.Target.SM}}] = true, true
	}
	request.Kernels = nil
	summary := Each(ctx, &request, Task[listed]{
		Wants: func(image *input.Image) bool {
			return image.Kind == model.Cubin && wanted[place{Origin: image.Origin, target: arch.Target{SM: image.Target.SM}}]
		},
		Work: func(unit *Unit, emit func(listed)) {
			for _, f := range unit.Functions {
				if at := (place{unit.Module.Origin, unit.Module.Target, f.Symbol}); wanted[at] && unit.Graph.Load(unit.Module, f) {
					emit(listed{at, diff.List(unit.Graph)})
				}
			}
		},
		Collect: func(l listed) { lines[l.place] = l.lines },
	})
	d.merge(&Summary{Errors: summary.Errors})
	return lines
}
