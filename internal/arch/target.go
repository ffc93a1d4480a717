// Package arch holds what is known about NVIDIA GPU architectures: compilation
// targets, resource limits, devices, and the occupancy arithmetic.
package arch

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// SM is a compute capability as one number: 8.6 is 86, 12.0 is 120.
type SM int

// Major is the part of the compute capability before the dot.
func (s SM) Major() int { return int(s) / 10 }

// Minor is the part of the compute capability after the dot.
func (s SM) Minor() int { return int(s) % 10 }

func (s SM) String() string { return "sm_" + strconv.Itoa(int(s)) }

// Capability spells the number with its dot.
func (s SM) Capability() string { return fmt.Sprintf("%d.%d", s.Major(), s.Minor()) }

// current maps Thor's number in toolkit 12 to its number from 13.0 on.
func (s SM) current() SM {
	if s == 101 {
		return 110
	}
	return s
}

// IsTegra reports whether it is a Jetson part. Those are outside the promise that a cubin
// runs on later minors, in both directions.
func (s SM) IsTegra() bool { return s == 32 || s == 53 || s == 62 || s == 72 || s == 87 }

// Suffix narrows the GPUs that a target's code runs on.
type Suffix string

// The suffixes of a target.
const (
	Portable     Suffix = ""
	FamilyOnly   Suffix = "f"
	ArchSpecific Suffix = "a"
)

// Target is what code was compiled for, such as sm_90a.
type Target struct {
	SM     SM
	Suffix Suffix
}

func (t Target) String() string { return t.SM.String() + string(t.Suffix) }

// Compare orders targets from oldest to newest.
func (t Target) Compare(other Target) int {
	return cmp.Or(cmp.Compare(t.SM, other.SM), cmp.Compare(t.Suffix, other.Suffix))
}

// MarshalText spells the target as the compiler does.
func (t Target) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText accepts every spelling that ParseTarget does.
func (t *Target) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTarget(string(text))
	return err
}

var targetSyntax = regexp.MustCompile(`^(?:sm_?|compute_)?([1-9]\d?)\.?(\d)([af]?)$`)

// ParseTarget reads sm_80, SM_80, compute_80, 80 or 8.0, each with an optional suffix.
func ParseTarget(text string) (Target, error) {
	match := targetSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return Target{}, fmt.Errorf("%q is not an architecture; write it like sm_80, 80 or 8.0", text)
	}
	number, err := strconv.Atoi(match[1] + match[2])
	return Target{SM(number), Suffix(match[3])}, err
}

// Selects reports whether t, given as a filter, asks for code built for other.
// A filter without a suffix takes every suffix.
func (t Target) Selects(other Target) bool {
	return t.SM == other.SM && (t.Suffix == Portable || t.Suffix == other.Suffix)
}

// RunsOn reports whether machine code built for t loads on the GPU.
func (t Target) RunsOn(gpu SM) bool {
	built, gpu := t.SM.current(), gpu.current()
	if built == gpu {
		return true
	}
	if t.Suffix == ArchSpecific || built.IsTegra() || gpu.IsTegra() {
		return false
	}
	return built.Major() == gpu.Major() && built < gpu
}

// CompilesFor reports whether the driver can compile PTX written for t for the GPU.
func (t Target) CompilesFor(gpu SM) bool {
	if t.Suffix != Portable {
		return t.RunsOn(gpu)
	}
	return t.SM <= gpu || t.SM.current() <= gpu.current()
}
