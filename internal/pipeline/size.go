package pipeline

import (
	"context"

	"github.com/warpvet/warpvet/internal/analyze/size"
	"github.com/warpvet/warpvet/internal/read/input"
)

// Size accounts for every image of the inputs, those that hold no readable code too.
func Size(ctx context.Context, request *Request) (*size.Account, *Summary) {
	var ledger size.Ledger
	whole := *request
	whole.leftovers = true
	summary := Each(ctx, &whole, Task[*size.Image]{
		Wants:   func(*input.Image) bool { return true },
		Work:    func(unit *Unit, emit func(*size.Image)) { emit(size.Measure(unit.Path, unit.Image, unit.Functions)) },
		Collect: ledger.Add,
	})
	return ledger.Close(), summary
}
