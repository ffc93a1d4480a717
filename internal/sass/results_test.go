package sass_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/sass"
	"github.com/warpvet/warpvet/internal/testenv"
)

// eachSection gives compiled code of every family, as it is and with bits flipped.
func eachSection(t *testing.T, visit func(*sass.Decoder, []byte)) {
	t.Helper()
	random := rand.New(rand.NewPCG(3, 4))
	for _, name := range []string{"control.fatbin", "search.fatbin", "wgmma_serialized_by_assert.good.fatbin"} {
		for _, cubin := range testenv.Cubins(t, testenv.Bytes(t, name)) {
			decoder, _ := sass.For(cubin.Target.SM)
			for _, f := range cubin.Functions {
				damaged := slices.Clone(f.Code)
				for range len(damaged) / 16 {
					damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
				}
				visit(decoder, f.Code)
				visit(decoder, damaged)
			}
		}
	}
}

func TestResultsAgreeWithTheOperands(t *testing.T) {
	eachSection(t, func(decoder *sass.Decoder, section []byte) {
		code := decoder.Append(nil, section)
		for i := range code {
			in := &code[i]
			var summed flow.Registers
			summed.AddWrites(code[i : i+1])
			if _, writes := flow.Touched(in); summed != writes && !in.Is(sass.Unknown) {
				t.Fatalf("%s: its results give %x, its operands %x", in, summed, writes)
			}
			for file, count := range map[sass.Kind]int{sass.Register: 64, sass.UniformRegister: 16, sass.Predicate: sass.PT, sass.UniformPredicate: sass.PT} {
				for register := range count {
					if (sass.LastWriter(code[i:i+1], file, register) == 0) != in.Writes(file, register) {
						t.Fatalf("%s: LastWriter is wrong about register %d of file %d", in, register, file)
					}
				}
			}
		}
	})
}
