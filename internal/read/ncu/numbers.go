package ncu

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpvet/warpvet/internal/model"
)

// numberStyle is which decimal marks a file's numbers have shown. The profiler spells them by the user's locale.
type numberStyle struct{ point, comma bool }

var (
	// blanks are thousands separators that cannot be taken for a decimal mark.
	blanks = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "")
	// Groups of two digits are India's.
	withPoint = regexp.MustCompile(`^-?(\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d+)?([eE][-+]?\d+)?$`)
	withComma = regexp.MustCompile(`^-?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][-+]?\d+)?$`)

	nanoseconds = map[string]float64{
		"ns": 1, "nsecond": 1, "us": 1e3, "µs": 1e3, "usecond": 1e3, "ms": 1e6, "msecond": 1e6, "s": 1e9, "second": 1e9,
	}
	prefixed = regexp.MustCompile(`^([KMGT])(byte|inst|cycle|sector|request)`)
)

// digits drops the blanks from a number, and the list of instances that can follow it.
func digits(number string) string {
	number, _, _ = strings.Cut(number, " (")
	return blanks.Replace(number)
}

func (s *numberStyle) learn(number string) {
	number = digits(number)
	point, comma := withPoint.MatchString(number), withComma.MatchString(number)
	s.point, s.comma = s.point || point && !comma, s.comma || comma && !point
}

// parse gives a cell in base units, or NaN if it says that there is no value.
func (s numberStyle) parse(c cell) (float64, error) {
	number := digits(c.text)
	if slices.Contains([]string{"", "n/a", "nodata", "nan", "-nan", "inf", "(!)nan", "(!)n/a"}, strings.ToLower(number)) {
		return math.NaN(), nil
	}
	scale, err := scaleOf(c)
	if err != nil {
		return 0, err
	}
	point, comma := withPoint.MatchString(number), withComma.MatchString(number)
	switch {
	case !point && !comma:
		return 0, fmt.Errorf("%q is not a number", c.text)
	case point != comma || !strings.ContainsAny(number, ".,"):
	case s.point != s.comma:
		point = s.point
	case scale == 1 && strings.HasSuffix(string(c.meaning.name), ".sum"):
		// A sum in its base unit is whole, so its one mark separates thousands.
		point = strings.Contains(number, ",")
	default:
		return 0, fmt.Errorf("the mark in %q may be a decimal mark or a thousands separator; export again with LC_ALL=C", c.text)
	}
	if point {
		number = strings.ReplaceAll(number, ",", "")
	} else {
		number = strings.ReplaceAll(strings.ReplaceAll(number, ".", ""), ",", ".")
	}
	parsed, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is out of range", c.text)
	}
	if scale > 1 {
		return math.Round(parsed * scale), nil
	}
	return parsed, nil
}

func scaleOf(c cell) (float64, error) {
	if c.meaning.name == model.Duration {
		scale, ok := nanoseconds[c.unit]
		if !ok {
			return 0, fmt.Errorf("%q is not a unit of time", c.unit)
		}
		return scale, nil
	}
	if match := prefixed.FindStringSubmatch(c.unit); match != nil {
		return math.Pow(1000, float64(1+strings.Index("KMGT", match[1]))), nil
	}
	return 1, nil
}
