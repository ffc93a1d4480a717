package diff

import (
	"fmt"
	"slices"

	"github.com/warpvet/warpvet/internal/sass"
)

// formFacts is what the fingerprint needs to know of a form, worked out once.
type formFacts struct {
	form *sass.Form
	// operation covers the mnemonic and modifiers; shape adds the kinds and signs of the operands.
	operation, shape uint64
	// fixed are the operands that hold more than a register.
	fixed []*sass.Operand
	// roles tells the form's accesses apart; those that may change places share one.
	roles []uint64
	// lastRead is the number of the last function that had the form.
	lastRead int
}

// commuting lists the operations whose first so many sources may change places.
var commuting = map[sass.Op]int{"FADD": 2, "FMUL": 2, "FFMA": 2, "DADD": 2, "DMUL": 2, "DFMA": 2, "IMAD": 2, "IADD": 2, "IADD3": 3}

func newFormFacts(form *sass.Form) *formFacts {
	facts := &formFacts{form: form, operation: hashText(string(form.Op) + form.Modifiers)}
	facts.shape = facts.operation
	var sources []uint64
	for i := range form.Operands {
		o := &form.Operands[i]
		spelling := hashText(fmt.Sprint(o.Kind, o.Negated, o.Inverted, o.Absolute, o.Text, "|", o.Suffix))
		facts.shape = mix(facts.shape, spelling)
		switch {
		case o.Kind >= sass.Integer:
			facts.fixed = append(facts.fixed, o)
		case o.Kind == sass.Register && !o.Written && o.Width > 0:
			sources = append(sources, spelling)
		}
		if isData := o.Kind != sass.Predicate && !o.Written; isData && o.Kind != sass.Register {
			// The registers that follow are not among the first sources.
			sources = append(sources, 0, 0, 0)
		}
	}
	sources = sources[:min(len(sources), commuting[form.Op])]
	if at := slices.Index(sources, 0); at >= 0 {
		sources = sources[:at]
	}
	for i, access := range form.Accesses {
		role := uint64(i)
		if access.File == sass.Register && !access.Written && len(sources) > 0 {
			role, sources = sources[0], sources[1:]
		}
		facts.roles = append(facts.roles, role)
	}
	return facts
}
