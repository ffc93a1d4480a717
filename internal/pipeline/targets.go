package pipeline

import (
	"context"
	"slices"

	"github.com/warpvet/warpvet/internal/analyze/coverage"
	"github.com/warpvet/warpvet/internal/arch"
)

// Coverage is the code that each input holds for its kernels.
type Coverage struct {
	Files []*coverage.File
}

// presence is the kernels of one module, and the code of the bundle that it lies in.
type presence struct {
	path    string
	code    *coverage.Code
	symbols []string
}

// code is the unit's bundle. A module from a profile came alone.
func (u *Unit) code() *coverage.Code {
	if u.Image == nil {
		return &coverage.Code{Machine: []arch.Target{u.Module.Target}}
	}
	return (*coverage.Code)(u.Image.Bundle)
}

func (u *Unit) presence() presence {
	p := presence{path: u.Path, code: u.code()}
	for _, f := range u.Functions {
		if f.Kernel {
			p.symbols = append(p.symbols, f.Symbol)
		}
	}
	return p
}

func (c *Coverage) add(p presence) {
	for _, symbol := range p.symbols {
		if len(c.Files) == 0 || c.Files[len(c.Files)-1].Path != p.path {
			c.Files = append(c.Files, &coverage.File{Path: p.path})
		}
		c.Files[len(c.Files)-1].Add(symbol, p.code)
	}
}

// Targets finds which code each input holds. A bundle with no kernels, such as
// the stub that device linking adds, does not count.
func Targets(ctx context.Context, request *Request) (*Coverage, *Summary) {
	result := &Coverage{}
	return result, Each(ctx, request, Task[presence]{
		Work:    func(unit *Unit, emit func(presence)) { emit(unit.presence()) },
		Collect: result.add,
	})
}

// RelevantGPUs is every architecture from Maxwell on, and older ones back to the oldest that the files were built for.
func (c *Coverage) RelevantGPUs() []arch.SM {
	const thorBeforeRenaming = 101
	oldest := arch.SM(50)
	var gpus []arch.SM
	for _, file := range c.Files {
		for _, target := range slices.Concat(file.All.Machine, file.All.PTX) {
			oldest, gpus = min(oldest, target.SM), append(gpus, target.SM)
		}
	}
	for _, limits := range arch.All() {
		if limits.SM >= oldest {
			gpus = append(gpus, limits.SM)
		}
	}
	slices.Sort(gpus)
	return slices.DeleteFunc(slices.Compact(gpus), func(sm arch.SM) bool { return sm == thorBeforeRenaming })
}
