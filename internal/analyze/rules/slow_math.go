package rules

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/abi"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/flow/trace"
	"github.com/warpvet/warpvet/internal/isa"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/text"
)

var slowMath = &Rule{
	Name:     "slow-math",
	Summary:  "The general pow, where a constant exponent or base allows something far cheaper",
	Unit:     "powers, in the worst loop if any is in one",
	Revision: 3,
	Code:     checkPowers,
}

// A power is one use of pow or powf with a constant.
type power struct {
	at       int
	constant float64
	isBase   bool
	isDouble bool
}

func checkPowers(p *Pass) {
	// These are about the instructions of powf and of pow.
	const floatCost, doubleCost = 64, 200
	all := slices.Concat(p.doublePowers(), p.floatPowers())
	if len(all) == 0 {
		return
	}
	sites := make([]int, len(all))
	for i := range all {
		sites[i] = all[i].at
	}
	_, chosen, where := p.hottest(sites)
	first := all[slices.Index(sites, chosen[0])]
	name, cost := "powf", floatCost
	if first.isDouble {
		name, cost = "pow", doubleCost
	}
	role := "exponent"
	if first.isBase {
		role = "base"
	}
	share := p.Share(chosen, cost)
	p.Report(model.Finding{
		Severity: severityIf(share >= 2*seriousShare && p.isMainWork(sites, cost)), Magnitude: float64(len(chosen)), Impact: share,
		Message: fmt.Sprintf("%s %s of %s with a constant %s, such as %.3g. "+
			"Each works out a logarithm and an exponential, in some %d instructions.",
			where, text.Count(len(chosen), "use"), name, role, first.constant, cost),
		Fix: first.advice() + " The last bits can change.",
	}, chosen...)
}

func (w power) advice() string {
	suffix := "f"
	if w.isDouble {
		suffix = ""
	}
	switch isWhole := w.constant == math.Trunc(w.constant); {
	case w.isBase && w.constant == -1:
		return "Take the sign from the exponent's lowest bit, as in 1 - 2 * (n & 1)."
	case w.isBase && !isWhole:
		return fmt.Sprintf("Call exp%s(x).", suffix)
	case w.isBase:
		return fmt.Sprintf("Call exp%g%s(x).", w.constant, suffix)
	case isWhole && w.constant > 0:
		return "Multiply, as in x * x."
	case isWhole:
		return "Multiply, as in x * x, and take one reciprocal."
	case isThird(w.constant):
		return fmt.Sprintf("Build it from cbrt%s(x) or rcbrt%[1]s(x).", suffix)
	case 2*w.constant != math.Trunc(2*w.constant):
		return fmt.Sprintf("Build it from a root of a root, as in rsqrt%s(sqrt%[1]s(x)).", suffix)
	case w.constant > 0:
		return fmt.Sprintf("Build it from sqrt%s(x), as in x * sqrt%[1]s(x).", suffix)
	}
	return fmt.Sprintf("Build it from rsqrt%s(x) and multiplications.", suffix)
}

// tolerance allows for a constant that was rounded to a float, or written with few digits.
const tolerance = 1e-5

func isThird(exponent float64) bool { return math.Abs(math.Abs(exponent)-1.0/3) < tolerance }

// isCheapExponent reports whether a few multiplications and at most two roots give a power.
func isCheapExponent(exponent float64) bool {
	const largest = 16
	size := math.Abs(exponent)
	return size != 0 && (size <= largest && 2*size == math.Trunc(2*size) || size < 1 && 4*size == math.Trunc(4*size)) || isThird(size)
}

// floatPowers finds powf, which is inlined. It multiplies a logarithm by the exponent, and tests the product against
// the range of a float's exponents.
func (p *Pass) floatPowers() (found []power) {
	const exponentRange = 152
	g := p.Graph
	if !g.Traits.Has(isa.Conversion) || !g.Traits.Has(isa.FP32) {
		return nil
	}
	for block := range p.hotBlocks(isa.Conversion) {
		for at := block.Start; at < block.End; at++ {
			in := &g.Code[at]
			if in.Op != isa.FSETP || !in.Sources[0].Absolute || in.Sources[1].Kind != isa.Float ||
				in.Float(in.Sources[1]) != exponentRange {
				continue
			}
			from, product := p.trace().Producer(at, in.Sources[0])
			switch {
			case !isProduct(product):
			case product.Sources[1].Kind != isa.Float:
				if base, known := p.constantBase(from); known {
					found = append(found, power{at: at, constant: base, isBase: true})
				}
			case isCheapExponent(product.Float(product.Sources[1])) && p.isLogarithm(from, product.Sources[0]):
				found = append(found, power{at: at, constant: product.Float(product.Sources[1])})
			default:
				// The compiler may have worked out the base's logarithm itself.
				base, known := p.baseAddedTo(from, product.Sources[0])
				if known && math.Abs(math.Log2(math.Abs(base))-product.Float(product.Sources[1])) < tolerance {
					found = append(found, power{at: at, constant: base, isBase: true})
				}
			}
		}
	}
	return found
}

// constantBase recognises a cheap base. One factor of the product then comes from constants alone.
func (p *Pass) constantBase(product int) (base float64, known bool) {
	g := p.Graph
	factors := g.Code[product].Sources
	for i, factor := range factors {
		if factor.IsData() && p.trace().DependenceOf(g.UseOf(product, factor)) == (trace.Dependence{Values: 1}) {
			if base, known = p.baseAddedTo(product, factors[1-i]); known {
				return base, true
			}
		}
	}
	return 0, false
}

// baseAddedTo finds the way for a NaN, which adds the base to the exponent.
func (p *Pass) baseAddedTo(product int, exponent *isa.Operand) (base float64, known bool) {
	const reach = 96
	code := p.Graph.Code
	for at := max(product-reach, 0); at < min(product+reach, len(code)); at++ {
		in := &code[at]
		if in.Op == isa.FADD && in.Sources[1].Kind == isa.Float && isCheapBase(in.Float(in.Sources[1])) &&
			p.trace().Same(at, in.Sources[0], product, exponent) {
			return in.Float(in.Sources[1]), true
		}
	}
	return 0, false
}

func isCheapBase(base float64) bool {
	return base == 2 || base == 10 || base == -1 || math.Abs(base-math.E) < tolerance
}

// isLogarithm tells the logarithm of powf, a sum of two parts, from the exponent.
func (p *Pass) isLogarithm(at int, o *isa.Operand) bool {
	const steps = 24
	code := p.Graph.Code
	_, sum := p.trace().Producer(at, o)
	return sum != nil && sum.Op == isa.FADD && p.trace().Feeds(p.Graph.UseOf(at, o), steps,
		func(at int) bool { return code[at].Is(isa.FP32) }, func(at int) bool { return code[at].Is(isa.Transcendental) })
}

func (p *Pass) doublePowers() (found []power) {
	if !p.Graph.Traits.Has(isa.FP64) || len(p.Function.Calls) == 0 {
		return nil
	}
	for _, call := range p.Graph.Structure().Calls {
		if !call.Cold && flow.IsCompilerHelper(call.Symbol) && strings.Contains(call.Symbol, "accurate_pow") {
			if w, isCheap := p.constantOfPower(call.At); isCheap {
				found = append(found, w)
			}
		}
	}
	return found
}

// constantOfPower reads the constant from the test for infinities that follows a call: it adds the base and the exponent,
// and masks the exponent field of the sum. The call's own arguments do not tell, since the compiler moves a constant into the callee.
func (p *Pass) constantOfPower(call int) (w power, isCheap bool) {
	const reach, exponentField = 64, 0x7ff00000
	g := p.Graph
	for at := call + 1; at < min(call+reach, g.BlockOf(call).Routine.End) && !g.Code[at].Is(isa.Call); at++ {
		in := &g.Code[at]
		mask := in.Find(isa.Integer)
		if op := in.Op.Base(); op != isa.LOP3 && op != isa.LOP || mask == nil || in.Value(mask) != exponentField ||
			!in.Sources[0].IsData() {
			continue
		}
		from, sum := p.trace().Producer(at, in.Sources[0])
		if sum == nil || sum.Op != isa.DADD {
			continue
		}
		w = power{at: call, isDouble: true}
		variable := sum.Sources[0]
		var known bool
		if w.constant, known = p.doubleConstant(from, sum.Sources[1]); !known {
			variable = sum.Sources[1]
			if w.constant, known = p.doubleConstant(from, sum.Sources[0]); !known {
				return w, false
			}
		}
		w.isBase = !p.addsBase(call, from, variable)
		if w.isBase {
			return w, isCheapBase(w.constant)
		}
		return w, isCheapExponent(w.constant)
	}
	return w, false
}

// doubleConstant is the value of an operand that is an immediate, a register that was set to one, or a literal in the compiler's bank.
func (p *Pass) doubleConstant(at int, o *isa.Operand) (float64, bool) {
	const doubleBytes = 8
	g := p.Graph
	in := &g.Code[at]
	switch {
	case o.Kind == isa.Float:
		return in.Float(o), true
	case o.Kind == isa.Constant:
		address := in.AddressOf(o)
		if address.Bank == abi.CompilerBank && address.Offset >= 0 && int(address.Offset)+doubleBytes <= len(p.Function.Tables) {
			return math.Float64frombits(binary.LittleEndian.Uint64(p.Function.Tables[address.Offset:])), true
		}
	case o.IsData() && !in.IsZero(o):
		// The upper word has all the digits that tell one constant from another.
		upper := g.UseOf(at, o)
		upper.Register++
		word, known := g.ConstantAt(upper)
		return math.Float64frombits(uint64(word) << 32), known && !g.IsCarried(upper, g.Writer(upper))
	}
	return 0, false
}

// addsBase reports whether the variable in such a sum is the base. Only of that does pow take the magnitude, or ask whether it is 1.
func (p *Pass) addsBase(call, sum int, term *isa.Operand) bool {
	const reach = 256
	g := p.Graph
	routine := g.BlockOf(call).Routine
	// A trace ends at a call to another section, though the register that keeps the base across it does not change.
	isTerm := func(at int, o *isa.Operand) bool {
		isKept := o.Kind == isa.Register && term.Kind == isa.Register && g.Code[at].Value(o) == g.Code[sum].Value(term) &&
			isa.LastWriter(g.Code[min(at, sum):max(at, sum)], isa.Register, int(g.Code[at].Value(o))) < 0
		return isKept || p.trace().Same(at, o, sum, term)
	}
	// The compiler asks that of the float or the integer which was widened to it, if there is one.
	widened, widening := p.trace().Producer(sum, term)
	isNarrowTestForOne := func(at int) bool {
		in := &g.Code[at]
		if widening == nil || !widening.Is(isa.Conversion) || in.Op != isa.FSETP && in.Op != isa.ISETP {
			return false
		}
		one := in.Sources[1]
		return (one.Kind == isa.Float && in.Float(one) == 1 || one.Kind == isa.Integer && in.Value(one) == 1) &&
			p.trace().Same(at, in.Sources[0], widened, widening.Sources[0])
	}
	for at := max(call-reach, routine.Start); at < min(call+reach, routine.End); at++ {
		switch in := &g.Code[at]; {
		case in.Op == isa.DADD && in.IsZero(in.Sources[0]) && in.Sources[1].Absolute && isTerm(at, in.Sources[1]),
			in.Op == isa.DSETP && in.Sources[1].Kind == isa.Float && in.Float(in.Sources[1]) == 1 && isTerm(at, in.Sources[0]),
			isNarrowTestForOne(at):
			return true
		}
	}
	return false
}
