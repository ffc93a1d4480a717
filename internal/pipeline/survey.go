package pipeline

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/warpvet/warpvet/internal/analyze/diff"
	"github.com/warpvet/warpvet/internal/analyze/rules"
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
)

// Survey is a report, with a description of every function in it.
type Survey struct {
	*Report
	Build diff.Build
}

// Sketch runs the rules, and keeps only enough of each function's code to recognise it after a rename.
func Sketch(ctx context.Context, request *Request, settings *rules.Settings) *Survey {
	s := surveyor{settings: settings, fingerprints: &diff.Fingerprinter{SketchOnly: true}}
	return s.survey(ctx, request)
}

// A surveyor examines a module once, however many of its surveys meet it: two builds
// mostly hold the same ones. Its requests must all have the same pattern.
type surveyor struct {
	settings     *rules.Settings
	fingerprints *diff.Fingerprinter
	modules      sync.Map
}

// place tells a function from every other of a run.
type place struct {
	model.Origin
	target arch.Target
	symbol string
}

func placeOf(f *diff.Function) place { return place{f.Origin, f.Target, f.Symbol} }

func (s *surveyor) survey(ctx context.Context, request *Request) *Survey {
	survey := &Survey{Report: analyse(ctx, request, s.settings, nil, s.examine)}
	survey.Build.Functions = survey.functions
	owners := make(map[place]*diff.Function, len(survey.functions))
	for _, f := range survey.functions {
		owners[placeOf(f)] = f
	}
	for _, finding := range survey.Findings {
		if f := owners[place{finding.Origin, finding.Target, finding.Symbol}]; f != nil {
			f.Findings = append(f.Findings, finding)
		} else {
			survey.Build.Findings = append(survey.Build.Findings, finding)
		}
	}
	return survey
}

var moduleSeed = maphash.MakeSeed()

func (s *surveyor) examine(unit *Unit) moduleReport {
	image := unit.Image
	if image.Unit == 0 {
		// What lies beside a loose file can change its results.
		return analyseModule(unit, s.settings, s.fingerprints, nil)
	}
	key := fmt.Sprint(maphash.Bytes(moduleSeed, image.Stored), image.Target, image.Debug, image.Options, *image.Bundle)
	if known, ok := s.modules.Load(key); ok {
		return known.(moduleReport).movedTo(unit)
	}
	result := analyseModule(unit, s.settings, s.fingerprints, nil)
	s.modules.Store(key, result)
	return result
}

// movedTo gives the results for a copy of their module.
func (m moduleReport) movedTo(unit *Unit) moduleReport {
	m.file = unit.Module.Origin.String()
	m.presence, m.findings, m.functions = unit.presence(), slices.Clone(m.findings), slices.Clone(m.functions)
	for i := range m.findings {
		m.findings[i].Origin = unit.Module.Origin
	}
	for i, f := range m.functions {
		moved := *f
		moved.Origin, moved.Findings, m.functions[i] = unit.Module.Origin, nil, &moved
	}
	return m
}
