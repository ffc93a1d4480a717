package names

import (
	"strings"
	"testing"
)

const (
	scaleFloat  = "_ZN4math5scaleIfEEvPT_"
	scaleDouble = "_ZN4math5scaleIdEEvPT_"
	addInt      = "_Z3addPi"
	addFloat    = "_Z3addPf"
)

func TestShortNamesStayApartAndSelectTheirKernel(t *testing.T) {
	long := "_Z1kI70" + strings.Repeat("x", 70)
	symbols := []string{scaleFloat, scaleDouble, addInt, addFloat, "plain", long + "fEvv", long + "dEvv"}
	short := Shorten(symbols)
	if short[scaleFloat] != "math::scale<float>" || short["plain"] != "plain" || !strings.HasPrefix(short[addInt], "add#") {
		t.Errorf("got %q", short)
	}
	for symbol, name := range short {
		for _, other := range symbols {
			if NewPattern(name).Matches(other) != (other == symbol) || len([]rune(name)) > 64 {
				t.Errorf("%q, the name of %s, against %s", name, symbol, other)
			}
		}
	}
}

func TestPatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		"scale": true, "5scaleIf": true, "scale<float>(float*)": true, "scale<float>(": true, "^math::s": true, "sort|scale": true,
		"*scale*": true, "ma*float": true, "scale<double>": false, "scalex*": false,
	} {
		if got := NewPattern(pattern).Matches(scaleFloat); got != want {
			t.Errorf("%q: got %v", pattern, got)
		}
	}
}

func TestCompilerWrappersAreRemoved(t *testing.T) {
	for _, symbol := range []string{addInt + "$3", "__nv_static_27__c3b9a8c1_6_add_cu_8d0f2e11_" + addInt} {
		if got := Full(symbol); got != "add(int*)" {
			t.Errorf("%s: got %q", symbol, got)
		}
	}
}
