package ptxgen

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
)

const (
	statementsPerKernel = 60
	drawsPerTemplate    = 60
	// drawsPerExpansion gives each modifier combination several operand kinds.
	drawsPerExpansion = 3
)

// Kernel is the lines of one generated kernel. Any statement, which is one line, can be dropped.
type Kernel struct {
	Prologue   string
	Statements []string
}

// Header is what precedes the kernels of a PTX file. It is one line.
func Header(target arch.Target, version string) string {
	return fmt.Sprintf(".version %s .target %s .address_size 64 ", version, target) +
		".const .align 16 .b8 table[65000]; .extern .shared .align 128 .b8 pool[]; " +
		".global .texref texture; .global .surfref surface; .global .align 16 .b8 variable[4096];"
}

// Kernels draws the topic's templates. scale multiplies the number of draws.
func (t Topic) Kernels(target arch.Target, scale float64, random *rand.Rand) []Kernel {
	var draws []string
	for _, template := range t.templates {
		if template.oldest > target.SM {
			continue
		}
		count := max(drawsPerTemplate, drawsPerExpansion*len(template.expansions))
		if t.solo {
			count = max(drawsPerTemplate/4, len(template.expansions))
		}
		count = int(scale * float64(template.weight*count))
		order := random.Perm(len(template.expansions))
		for i := range count {
			draws = append(draws, template.expansions[order[i%len(order)]])
		}
	}
	random.Shuffle(len(draws), func(i, j int) { draws[i], draws[j] = draws[j], draws[i] })

	var kernels []Kernel
	for len(draws) > 0 {
		count := min(len(draws), statementsPerKernel)
		batch := draws[:count]
		if t.solo {
			count, batch = 1, []string{draws[0], draws[0]}
		}
		draws = draws[count:]
		writer := newKernelWriter(random, t.solo)
		kernel := Kernel{Prologue: writer.prologue(len(kernels))}
		for _, text := range batch {
			kernel.Statements = append(kernel.Statements, writer.statement(text))
		}
		kernels = append(kernels, kernel)
	}
	return kernels
}

// Registers that statements draw their sources from, by width.
var poolSizes = map[int]int{16: 4, 32: 10, 64: 5}

const predicatePoolSize = 3

func (w *kernelWriter) prologue(index int) string {
	var b strings.Builder
	fmt.Fprintf(&b, ".visible .entry k%d(.param .align 16 .b8 args[4000]) { .reg .b32 out, lane, block; .reg .b64 wide; ", index)
	b.WriteString(".local .align 16 .b8 frame[4096]; mov.u32 lane, %tid.x; mov.u32 block, %ctaid.x; ")
	b.WriteString("cvt.u64.u32 wide, block; shl.b32 out, lane, 4; ")
	for _, width := range []int{16, 32, 64} {
		for i := range poolSizes[width] {
			at := 8 * (width + i)
			fmt.Fprintf(&b, ".reg .b%[1]d v%[1]d_%[2]d, u%[1]d_%[2]d; ld.volatile.shared.b%[1]d v%[1]d_%[2]d, [out+%[3]d]; ", width, i, at)
			fmt.Fprintf(&b, "ld.param.b%[1]d u%[1]d_%[2]d, [args+%[3]d]; ", width, i, at)
		}
	}
	for i := range poolSizes[32] {
		fmt.Fprintf(&b, "xor.b32 u32_%[1]d, u32_%[1]d, block; ", i)
	}
	for i := range poolSizes[64] {
		fmt.Fprintf(&b, "add.u64 u64_%[1]d, u64_%[1]d, wide; ", i)
	}
	for i := range predicatePoolSize {
		fmt.Fprintf(&b, ".reg .pred v1_%[1]d, u1_%[1]d; setp.lt.s32 v1_%[1]d, v32_%[1]d, 9; setp.gt.s32 u1_%[1]d, u32_%[1]d, 5; ", i)
	}
	return b.String()
}
