package sass

import (
	"math/bits"
	"strings"

	"github.com/warpvet/warpvet/internal/sass/encoding"
)

// geometry is the dimensions of a texture or surface, and its coordinates with any layer.
func (f *Form) geometry() (dimensions, coordinates int) {
	words := f.Modifiers
	for i := range f.Operands {
		words += "." + f.Operands[i].Text
	}
	switch {
	case strings.Contains(words, "3D") || strings.Contains(words, "CUBE"):
		dimensions = 3
	case strings.Contains(words, "2D") || f.Op == "TLD4S":
		dimensions = 2
	default:
		dimensions = 1
	}
	if strings.Contains(words, "ARRAY") {
		return dimensions, dimensions + 1
	}
	return dimensions, dimensions
}

// channelMask is the operand that says which of the four channels are fetched, or nil for all.
func (f *Form) channelMask() *Operand {
	last := len(f.Operands) - 1
	if f.Is(Texture) && f.Op[0] == 'T' && f.Op != "TLD4S" && last > 0 && f.Operands[last].Kind == Integer {
		return &f.Operands[last]
	}
	return nil
}

// channels is the registers that a fetch returns. The word holds at least the bits of the mask.
func (f *Form) channels(word encoding.Word) int {
	count := 4
	if mask := f.channelMask(); mask != nil {
		count = bits.OnesCount64(uint64(mask.value.Value(word)))
	} else if f.Op == "TEXS" || f.Op == "TLDS" {
		count = len(f.Operands[len(f.Operands)-1].Text)
	}
	if f.Has("F16") {
		return (count + 1) / 2
	}
	return count
}

func (f *Form) assignTextureWidths(data []*Operand, word encoding.Word) {
	dimensions, coordinates := f.geometry()
	var results, sources []*Operand
	for _, o := range data {
		switch {
		case o.Kind == Memory:
			o.Width = uint8(coordinates)
		case o.Kind == UniformRegister && f.Op[0] == 'T':
			o.Width = 2
		case o.Kind == Register && o.Written:
			results = append(results, o)
		case o.Kind == Register:
			sources = append(sources, o)
		}
	}
	if f.Op[0] == 'S' {
		// The data comes before a surface's handle.
		setWidths(append(results, sources...), max(1, f.AccessBytes()/4))
		return
	}
	if channels := f.channels(word); len(results) == 2 {
		setWidths(results, max(channels-2, 0), min(channels, 2))
	} else {
		setWidths(results, channels)
	}
	extras := 0
	for _, modifier := range []string{"B", "LL", "LB", "AOFFI", "DC", "MS"} {
		if f.Has(modifier) {
			extras++
		}
	}
	// A gather's first B is the blue channel, not a handle.
	gather := strings.TrimPrefix(f.Modifiers, ".SCR") + "."
	if strings.HasPrefix(string(f.Op), "TLD4") && strings.HasPrefix(gather, ".B.") && !strings.HasPrefix(gather, ".B.B.") {
		extras--
	}
	switch total := coordinates + extras; {
	case f.Op == "TXD":
		setWidths(sources, min(total, 4), min(2*dimensions, 4))
	case f.Has("SCR") || strings.HasSuffix(string(f.Op), "S"):
		// These spread their arguments evenly over both operands.
		setWidths(sources, (total+1)/2, max(total/2, 1))
	default:
		setWidths(sources, coordinates, max(extras, 1))
	}
}
