package rules

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/abi"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/names"
	"github.com/warpvet/warpvet/internal/text"
)

var abiCall = &Rule{
	Name:    "abi-call",
	Summary: "A call in a loop that follows the full calling convention",
	Unit:    "calls per iteration",
	Code:    checkABICalls,
}

// isOwnCall reports whether normal operation makes a call, and the programmer wrote it for its result.
func isOwnCall(call *flow.Call) bool {
	return !call.Cold && !flow.IsCompilerHelper(call.Symbol) && !isDebugCall(call.Symbol)
}

// isIndirect reports whether a call goes through a pointer that the program chose.
// The address of a function of the driver's also comes in a register, from constant bank 4.
func (p *Pass) isIndirect(call *flow.Call) bool {
	in := &p.Graph.Code[call.At]
	pointer := in.Find(isa.Register)
	if pointer == nil {
		pointer = in.Find(isa.UniformRegister)
	}
	if call.Symbol != "" || pointer == nil {
		return false
	}
	_, from := p.Graph.ProducerOf(call.At, pointer)
	if from == nil {
		return !slices.ContainsFunc(p.Function.Calls, isDebugCall)
	}
	constant := from.Find(isa.Constant)
	return constant == nil || from.AddressOf(constant).Bank != abi.AddressBank
}

func checkABICalls(p *Pass) {
	s := p.Graph.Structure()
	var sites []int
	callees := map[int]string{}
	for c := range s.Calls {
		call := &s.Calls[c]
		switch {
		case call.Routine != nil || !isOwnCall(call):
		case call.Symbol != "":
			sites = append(sites, call.At)
			callees[call.At] = "to " + names.Template(call.Symbol)
		case p.isIndirect(call):
			sites = append(sites, call.At)
			callees[call.At] = "through a pointer"
		}
	}
	for group := range p.byLoop(sites) {
		reportABICalls(p, group, callees)
	}
}

func reportABICalls(p *Pass, sites []int, callees map[int]string) {
	// cost is about what the call, the return, the moves of arguments and the lost overlap come to.
	const cost = 16
	loop, inside, where := p.hottest(sites)
	if loop == nil {
		return
	}
	which := callees[inside[0]]
	fix := "Put the function's body in a header, build without -rdc=true, or link with -dlto so that it can be inlined."
	if which == "through a pointer" {
		fix = "Choose the callee with a template parameter or a switch, outside the loop if possible."
	}
	if slices.ContainsFunc(inside, func(at int) bool { return callees[at] != which }) {
		which = "(the first " + which + ")"
	}
	share := p.Share(inside, cost)
	p.Report(model.Finding{
		Severity:  severityIf(share >= seriousShare && slices.ContainsFunc(inside, p.mayCallShortCode)),
		Magnitude: float64(len(inside)), Impact: share,
		Message: fmt.Sprintf("%s %s %s under the full calling convention. "+
			"That tends to raise the register count, and no work overlaps it.", where,
			text.Count(len(inside), "call"), which),
		Fix: fix,
	}, inside...)
}

// mayCallShortCode is false of a callee that is known to take far longer than the call.
func (p *Pass) mayCallShortCode(at int) bool {
	const longest = 128
	callee := p.Module.Find(p.Graph.BlockOf(at).Call.Symbol)
	return callee == nil || len(callee.Code) <= p.Graph.Bytes(longest)
}
