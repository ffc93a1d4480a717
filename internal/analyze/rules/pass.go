package rules

import (
	"math"
	"slices"
	"unique"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/ptx"
)

// Pass is what a rule sees of one function, and where it reports.
type Pass struct {
	Module   *model.Module
	Function *model.Function
	// Graph is nil unless the function's machine code was decoded.
	Graph *flow.Graph
	// Limits is nil for an architecture that is not known.
	Limits *arch.Limits
	Launch model.Launch

	rule     *Rule
	findings []model.Finding
}

// CheckModule runs the rules that concern a module as a whole.
func (s *Settings) CheckModule(module *model.Module) []model.Finding {
	pass := &Pass{Module: module}
	for _, pass.rule = range All {
		if pass.rule.Module != nil {
			pass.rule.Module(pass)
		}
	}
	return s.Rank(pass.findings)
}

// CheckFunction runs the rules on one function. The graph is nil where it has no decoded code.
func (s *Settings) CheckFunction(module *model.Module, function *model.Function, graph *flow.Graph) []model.Finding {
	pass := &Pass{Module: module, Function: function, Graph: graph, Launch: function.Launch(s.LaunchHint(function.Symbol))}
	pass.Limits, _ = arch.LimitsOf(module.Target.SM)
	run := func(check func(*Pass), applies bool) {
		if check != nil && applies && (!module.Debug || pass.rule.DespiteDebug) {
			check(pass)
		}
	}
	for _, pass.rule = range All {
		run(pass.rule.Resources, function.Body == nil && pass.Limits != nil)
		run(pass.rule.Code, graph != nil && len(graph.Code) > 0)
		run(pass.rule.PTX, function.Body != nil)
		run(pass.rule.Source, function.Body != nil)
	}
	return s.Rank(pass.findings)
}

// CheckAssembled runs the Source checks on a PTX function whose machine code is checked separately.
func (s *Settings) CheckAssembled(module *model.Module, function *model.Function) []model.Finding {
	pass := &Pass{Module: module, Function: function}
	for _, pass.rule = range All {
		if pass.rule.Source != nil {
			pass.rule.Source(pass)
		}
	}
	return s.Rank(pass.findings)
}

// Report completes a finding with what the pass knows, and records it. The
// instructions concerned are given by index, the one to name as its source first.
func (p *Pass) Report(finding model.Finding, instructions ...int) {
	finding.Rule, finding.Origin, finding.Target = p.rule.Name, p.Module.Origin, p.Module.Target
	// The instances of a template mostly repeat one message.
	finding.Message, finding.Fix = unique.Make(finding.Message).Value(), unique.Make(finding.Fix).Value()
	if p.Function != nil {
		finding.Symbol = p.Function.Symbol
	}
	switch {
	case len(instructions) == 0:
	case p.Graph == nil:
		finding.Source = ptxLocation(&p.Function.Body.Instructions[instructions[0]].Source).Own()
	default:
		finding.Source = p.Graph.Location(instructions[0]).Own()
		finding.Offsets = make([]uint32, len(instructions))
		for i, index := range instructions {
			finding.Offsets[i] = p.Graph.Code[index].Offset
		}
		slices.Sort(finding.Offsets)
	}
	p.findings = append(p.findings, finding)
}

func ptxLocation(source *ptx.Source) *model.Location {
	if source == nil || source.Line == 0 {
		return nil
	}
	return &model.Location{File: unique.Make(source.File).Value(), Line: source.Line, Caller: ptxLocation(source.Caller)}
}

// weight is a guess at how often a block runs: eight times for each loop around it, and never if cold.
func weight(block *flow.Block) float64 {
	const deepest = 6
	if !block.Hot() {
		return 0
	}
	return math.Pow(8, float64(min(block.Depth(), deepest)))
}

// Share guesses what part of the function's issued instructions these make up,
// if each stands for so many instructions.
func (p *Pass) Share(instructions []int, cost int) float64 {
	var part, whole float64
	blocks := p.Graph.Structure().Blocks
	for b := range blocks {
		whole += weight(&blocks[b]) * float64(blocks[b].Len())
	}
	for _, index := range instructions {
		part += weight(p.Graph.BlockOf(index)) * float64(cost)
	}
	return min(part/max(whole, 1), 1)
}

// WorstLoop picks, of instructions, the hot ones in the loop where they weigh most.
// The loop is nil if none is in one.
func (p *Pass) WorstLoop(instructions []int) (worst *flow.Loop, inside []int) {
	weights, members := map[*flow.Loop]float64{}, map[*flow.Loop][]int{}
	for _, index := range instructions {
		block, loop := p.Graph.BlockOf(index), p.Graph.EnclosingLoop(index)
		if loop == nil || !block.Hot() {
			continue
		}
		weights[loop], members[loop] = weights[loop]+weight(block), append(members[loop], index)
		if weights[loop] > weights[worst] {
			worst = loop
		}
	}
	return worst, members[worst]
}

func severityIf(serious bool) model.Severity {
	if serious {
		return model.Warning
	}
	return model.Note
}
