package ptxgen

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// kernelWriter turns templates into statements, choosing operands at random.
type kernelWriter struct {
	random *rand.Rand
	// uniform kernels prefer values that are the same in every lane, which the
	// compiler keeps in uniform registers.
	uniform bool
	// convergent kernels never branch, as collective instructions need.
	convergent bool

	before, after strings.Builder
	temporaries   int
	lastResult    map[int]string
}

func newKernelWriter(random *rand.Rand, solo bool) *kernelWriter {
	return &kernelWriter{
		random:     random,
		uniform:    random.IntN(4) == 0,
		convergent: solo || random.IntN(5) > 0,
		lastResult: map[int]string{},
	}
}

func (w *kernelWriter) chance(percent int) bool { return w.random.IntN(100) < percent }

var placeholder = regexp.MustCompile(`<([dsrxaip])((?: [-\w]+)*)>`)

func (w *kernelWriter) statement(text string) string {
	w.before.Reset()
	w.after.Reset()
	guarded := w.chance(12) && strings.Count(text, ";") == 1 && text[0] != '@'
	text = placeholder.ReplaceAllStringFunc(text, func(match string) string {
		return w.operand(match[1], strings.Fields(match[2:len(match)-1]), guarded)
	})
	switch {
	case guarded:
		text = "@" + w.predicate() + " " + text
	case !w.convergent && w.chance(10):
		text = fmt.Sprintf("@%s bra SKIP; %s %s SKIP: ", w.predicate(), text, w.after.String())
		w.after.Reset()
	}
	return "{ " + w.before.String() + text + " " + w.after.String() + "}"
}

func (w *kernelWriter) operand(role byte, args []string, guarded bool) string {
	switch role {
	case 'p':
		return w.predicate()
	case 'a':
		return w.address(args[0])
	case 'i':
		low, _ := strconv.Atoi(args[0])
		high, _ := strconv.Atoi(args[1])
		return strconv.Itoa(low + w.random.IntN(high-low+1))
	}
	count := 1
	if len(args) > 1 {
		count, _ = strconv.Atoi(args[1])
	}
	list := make([]string, count)
	for i := range list {
		switch {
		case role == 's':
			list[i] = w.source(args[0])
		case role == 'r' && count > 2:
			list[i] = w.loaded(widthOf(args[0]))
		case role == 'r':
			list[i] = w.pooled(widthOf(args[0]))
		default:
			list[i] = w.result(widthOf(args[0]), role == 'x' || guarded, count == 1)
		}
	}
	return strings.Join(list, ", ")
}

// widthOf is the width of the register that holds a PTX type; 1 for a predicate.
func widthOf(ptxType string) int {
	switch ptxType {
	case "pred":
		return 1
	case "b128":
		return 128
	case "b64", "u64", "s64", "f64", "f32x2":
		return 64
	case "b8", "u8", "s8", "b16", "u16", "s16", "f16", "bf16":
		return 16
	}
	return 32
}

func (w *kernelWriter) emit(format string, args ...any) { fmt.Fprintf(&w.before, format+" ", args...) }

func (w *kernelWriter) temporary(width int) string {
	w.temporaries++
	name := "t" + strconv.Itoa(w.temporaries)
	if width == 1 {
		w.emit(".reg .pred %s;", name)
	} else {
		w.emit(".reg .b%d %s;", width, name)
	}
	return name
}

func (w *kernelWriter) loaded(width int) string {
	name := w.temporary(width)
	w.emit("ld.volatile.shared.b%d %s, [out+%d];", width, name, 16*w.random.IntN(512))
	return name
}

func (w *kernelWriter) pooled(width int) string {
	if width == 128 {
		return w.loaded(width)
	}
	if last := w.lastResult[width]; last != "" && w.chance(25) {
		return last
	}
	bank, size := "v", poolSizes[width]
	if w.chance(15) || w.uniform && w.chance(85) {
		bank = "u"
	}
	if width == 1 {
		size = predicatePoolSize
	}
	return fmt.Sprintf("%s%d_%d", bank, width, w.random.IntN(size))
}

func (w *kernelWriter) predicate() string {
	if w.chance(40) {
		return "!" + w.pooled(1)
	}
	return w.pooled(1)
}

// result declares a destination and keeps it alive by storing it. Some results
// replace a pooled value, so that later statements do not repeat earlier ones.
func (w *kernelWriter) result(width int, initialised, reusable bool) string {
	var name string
	switch {
	case initialised && width > 1:
		name = w.loaded(width)
	case initialised:
		name = w.temporary(width)
		w.emit("mov.pred %s, %s;", name, w.pooled(1))
	default:
		name = w.temporary(width)
	}
	at := 16 * w.random.IntN(512)
	switch {
	case width == 1:
		fmt.Fprintf(&w.after, "@%s st.volatile.shared.b32 [out+%d], lane; ", name, at)
	case w.uniform && (width == 32 || width == 64):
		sum := w.temporary(width)
		fmt.Fprintf(&w.after, "xor.b%[1]d %[2]s, %[3]s, v%[1]d_0; st.volatile.shared.b%[1]d [out+%[4]d], %[2]s; ", width, sum, name, at)
	default:
		fmt.Fprintf(&w.after, "st.volatile.shared.b%d [out+%d], %s; ", width, at, name)
	}
	if reusable && width != 128 && w.chance(30) {
		slot, kind := fmt.Sprintf("v%d_%d", width, 1+w.random.IntN(2)), "b"+strconv.Itoa(width)
		if width == 1 {
			kind = "pred"
		}
		fmt.Fprintf(&w.after, "mov.%s %s, %s; ", kind, slot, name)
		w.lastResult[width] = slot
	}
	return name
}

// source picks a register, an immediate, a parameter or a constant, at times with a modifier.
func (w *kernelWriter) source(ptxType string) string {
	width := widthOf(ptxType)
	if width == 1 || width == 128 {
		return w.pooled(width)
	}
	var name string
	switch roll := w.random.IntN(100); {
	case roll < 20:
		name = w.temporary(width)
		w.emit("mov.b%d %s, %#x;", width, name, w.immediate(ptxType, width))
		return name
	case roll < 32:
		name = w.temporary(width)
		w.emit("ld.param.b%d %s, [args+%d];", width, name, width/8*w.random.IntN(480))
	case roll < 36:
		name = w.temporary(width)
		w.emit("ld.const.b%d %s, [table+%d];", width, name, width/8*w.random.IntN(8000))
	default:
		name = w.pooled(width)
	}
	return w.modified(name, ptxType, width)
}

func (w *kernelWriter) modified(name, ptxType string, width int) string {
	apply := func(format string) {
		next := w.temporary(width)
		w.emit(format, next, name)
		name = next
	}
	switch {
	case strings.HasSuffix(ptxType, "f16x2") && w.chance(35):
		halves := []string{"lo, lo", "hi, hi"}[w.random.IntN(2)]
		apply("{ .reg .b16 lo, hi; mov.b32 {lo, hi}, %[2]s; mov.b32 %[1]s, {" + halves + "}; }")
	case width == 16 && w.chance(50):
		name = w.pooled(32)
		apply("{ .reg .b16 other; mov.b32 " + []string{"{other, %[1]s}", "{%[1]s, other}"}[w.random.IntN(2)] + ", %[2]s; }")
	}
	switch {
	case ptxType == "f32x2" || ptxType == "tf32" || strings.HasSuffix(ptxType, "8") || strings.HasSuffix(ptxType, "s16x2"):
	case strings.Contains(ptxType, "f"):
		if w.chance(20) {
			apply("abs." + ptxType + " %s, %s;")
		}
		if w.chance(25) {
			apply("neg." + ptxType + " %s, %s;")
		}
	case ptxType[0] == 'b' && w.chance(15):
		apply("not." + ptxType + " %s, %s;")
	case ptxType[0] != 'b' && w.chance(20):
		apply("neg.s" + strconv.Itoa(width) + " %s, %s;")
	}
	return name
}

var notableFloats = []float64{0, 1, -1, 2, 0.5, -0.5, 4, 0.25, 8, 0.125, 255, math.Inf(1), math.Inf(-1), math.NaN(), math.Copysign(0, -1)}

func (w *kernelWriter) immediate(ptxType string, width int) uint64 {
	bits := w.random.Uint64()
	switch roll := w.random.IntN(10); {
	case roll < 3 && ptxType == "f32":
		return uint64(math.Float32bits(float32(notableFloats[w.random.IntN(len(notableFloats))])))
	case roll < 3 && ptxType == "f64":
		return math.Float64bits(notableFloats[w.random.IntN(len(notableFloats))])
	case roll < 8 && strings.Contains(ptxType, "f"):
		// Short encodings hold only the top bits of a float.
		bits = bits >> 44 << (max(width, 20) - 20)
		if strings.HasSuffix(ptxType, "16x2") || width == 16 {
			bits = w.random.Uint64() & 0xffc0ffc0
		}
	case roll < 1:
		bits = uint64(w.random.IntN(3) - 1)
	case roll < 2:
		bits = 1 << w.random.IntN(width)
	case roll < 5:
		bits %= 32
	case roll < 8:
		bits = uint64(int64(bits) >> (44 + w.random.IntN(16)))
	}
	return bits & (1<<width - 1)
}

// address builds an address from a register, a uniform value, both, or a symbol, plus an offset.
func (w *kernelWriter) address(space string) string {
	offset := 0
	switch roll := w.random.IntN(10); {
	case roll < 3:
		offset = 16 * w.random.IntN(200)
	case roll < 6:
		offset = 16 * (w.random.IntN(1<<19) - 1<<18) >> w.random.IntN(8) &^ 15
	}
	symbol := map[string]string{"shared": "pool", "local": "frame", "const": "table", "param": "args", "global": "variable"}[space]
	if symbol != "" && w.chance(12) {
		return fmt.Sprintf("[%s+%d]", symbol, 16*w.random.IntN(200))
	}
	index := w.pooled(32)
	if space == "global" || space == "generic" {
		base := w.pooled(64)
		if w.chance(40) {
			base = w.temporary(64)
			w.emit("mad.wide.u32 %s, %s, %d, u64_%d;", base, index, 1<<w.random.IntN(3), w.random.IntN(poolSizes[64]))
		}
		return fmt.Sprintf("[%s+%d]", base, offset)
	}
	base := w.temporary(32)
	w.emit("mov.u32 %s, %s;", base, symbol)
	w.emit("mad.lo.u32 %[1]s, %[2]s, %[3]d, %[1]s;", base, index, []int{1, 1, 4, 8, 16}[w.random.IntN(5)])
	if w.chance(30) {
		w.emit("add.u32 %[1]s, %[1]s, u32_%[2]d;", base, w.random.IntN(poolSizes[32]))
	}
	return fmt.Sprintf("[%s+%d]", base, offset)
}
