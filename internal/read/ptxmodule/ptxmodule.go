// Package ptxmodule turns PTX text into a module.
package ptxmodule

import (
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/ptx"
)

// Read parses PTX. Its functions have bodies, and no figures that only ptxas decides.
func Read(text string) (*model.Module, error) {
	file, err := ptx.Parse(text)
	if err != nil {
		return nil, err
	}
	module := &model.Module{Kind: model.PTX, Target: file.Target, Toolkit: strings.Clone(file.Toolkit), Debug: file.Debug}
	for _, body := range file.Functions {
		// Names outlive the text, which they must not keep in memory.
		f := &model.Function{Symbol: strings.Clone(body.Name), Kernel: body.Kernel, Body: body}
		f.MaxThreads, f.RequiredBlock = block(body.MaxThreads).Threads(), block(body.RequiredThreads)
		for i := range body.Instructions {
			if callee := body.Instructions[i].Callee(); callee != "" && callee[0] != '%' {
				f.Calls = append(f.Calls, strings.Clone(callee))
			}
		}
		slices.Sort(f.Calls)
		f.Calls = slices.Compact(f.Calls)
		module.Functions = append(module.Functions, f)
	}
	return module, nil
}

func block(sides []int) model.Block {
	if len(sides) == 0 {
		return model.Block{}
	}
	sides = append(sides[:len(sides):len(sides)], 1, 1)
	return model.Block{X: int(uint16(sides[0])), Y: int(uint16(sides[1])), Z: int(uint16(sides[2]))}
}
