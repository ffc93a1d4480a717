package rules_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/warpvet/warpvet/internal/analyze/rules"
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/render/findings"
	"github.com/warpvet/warpvet/internal/scan"
	"github.com/warpvet/warpvet/internal/testenv"
)

var (
	markedKernel = regexp.MustCompile(`(?m)^// ((?:want:|warn:|note:|not:|cures) .*)\nKERNEL (?:__\w+__\([\d, ]+\) )?(\w+)`)
	mark         = regexp.MustCompile(`(want|warn|note|not): ([\w-]+)(?: from (\d+))?(?: until (\d+))?`)
	cure         = regexp.MustCompile(`cures (\w+) by "(.*?)"`)
)

// checkMarks compares a report with the comments of its source, which testdata/src/rules/marks.cuh explains.
func checkMarks(t *testing.T, source string, report *scan.Report) {
	t.Helper()
	content, err := os.ReadFile(source)
	if err != nil {
		t.Fatal(err)
	}
	kernels := markedKernel.FindAllStringSubmatch(string(content), -1)
	if len(kernels) == 0 || len(kernels)*len(report.Targets) != report.Kernels {
		t.Fatalf("%d kernels are marked, and the fixture has %d for %v", len(kernels), report.Kernels, report.Targets)
	}
	for _, kernel := range kernels {
		marks, name := kernel[1], kernel[2]
		for _, target := range report.Targets {
			found := about(report, target, name)
			for _, m := range mark.FindAllStringSubmatch(marks, -1) {
				from, _ := strconv.Atoi(m[3])
				until, _ := strconv.Atoi(m[4])
				if int(target.SM) < from || until > 0 && int(target.SM) > until {
					continue
				}
				got := severity(found, m[2])
				if !map[string]bool{"want": got > 0, "warn": got == model.Warning, "note": got == model.Note, "not": got == 0}[m[1]] {
					t.Errorf("%s on %s: %s, got severity %d", name, target, m[0], got)
				}
			}
			for _, f := range found {
				if f.Severity > model.Note && !strings.Contains(marks, f.Rule) {
					t.Errorf("%s on %s: unexpected %s: %s", name, target, f.Rule, f.Message)
				}
			}
		}
		if m := cure.FindStringSubmatch(marks); m != nil {
			checkCure(t, report, m[1], name, m[2])
		}
	}
}

func checkCure(t *testing.T, report *scan.Report, bad, good, words string) {
	t.Helper()
	advised := slices.DeleteFunc(slices.Clone(report.Findings), func(f model.Finding) bool {
		return f.Symbol != bad || !strings.Contains(f.Fix, words)
	})
	if len(advised) == 0 {
		t.Errorf("%s is not advised to try %q", bad, words)
	}
	for _, target := range report.Targets {
		isAdvised := slices.ContainsFunc(advised, func(f model.Finding) bool { return f.Target == target })
		switch {
		case len(advised) == 0:
		case !isAdvised && severity(about(report, target, bad), advised[0].Rule) > 0:
			t.Errorf("%s on %s is not advised to try %q", bad, target, words)
		case severity(about(report, target, good), advised[0].Rule) > 0:
			t.Errorf("%s on %s follows the advice, and still gets %s", good, target, advised[0].Rule)
		}
	}
}

func TestVariants(t *testing.T) {
	checkMarks(t, filepath.Join(testenv.Root(), "testdata", "src", "variants.cu"), analyse(t, "variants.fatbin", block(256)))
}

// No block shape is given, as when the report is run bare.
func TestEachRulesKernelsAndCures(t *testing.T) {
	sources, _ := filepath.Glob(filepath.Join(testenv.Root(), "testdata", "src", "rules", "*.cu"))
	if len(sources) == 0 {
		t.Fatal("no sources")
	}
	for _, source := range sources {
		name := strings.TrimSuffix(filepath.Base(source), ".cu")
		for _, toolkit := range []string{".12", ".13"} {
			t.Run(name+toolkit, func(t *testing.T) {
				checkMarks(t, source, analyse(t, "rules/"+name+toolkit+".fatbin", rules.Settings{}))
			})
		}
	}
}

func TestStrayDoublesInUnlinkedCode(t *testing.T) {
	source := filepath.Join(testenv.Root(), "testdata", "src", "rules", "stray-fp64.cu")
	checkMarks(t, source, analyse(t, "rules/stray-fp64.unlinked.fatbin", rules.Settings{}))
}

func TestPowersTellTheBaseFromTheExponent(t *testing.T) {
	roles := map[string]string{
		"square_and_cube": "exponent", "distance": "exponent", "only_use": "exponent", "widened": "exponent", "of_an_integer": "exponent",
		"base_two": "base", "to_an_integer": "base",
	}
	for _, build := range []string{"12", "13", "unlinked"} {
		report := analyse(t, "rules/slow-math."+build+".fatbin", rules.Settings{})
		for kernel, role := range roles {
			for _, target := range report.Targets {
				if found := about(report, target, kernel); len(found) == 0 || !strings.Contains(found[0].Message, "constant "+role) {
					t.Errorf("%s has a constant %s, and in build %s for %s got %+v", kernel, role, build, target, found)
				}
			}
		}
	}
}

func TestARemainderIsNoQuotientWhereProductsAreBuiltFromHalves(t *testing.T) {
	report := analyse(t, "rules/contended-atomic.old.fatbin", rules.Settings{})
	for kernel, want := range map[string]model.Severity{"sites": model.Warning, "by_quotient_and_remainder": 0, "by_remainder_in_a_pitch": 0} {
		if got := severity(about(report, report.Targets[0], kernel), "contended-atomic"); got != want {
			t.Errorf("%s has severity %d, want %d", kernel, got, want)
		}
	}
}

func TestTheSpecificTargetClearsEmulatedConversions(t *testing.T) {
	portable := analyse(t, "rules/emulated-instruction.12.fatbin", rules.Settings{})
	specific := analyse(t, "rules/emulated-instruction.specific.fatbin", rules.Settings{})
	for _, kernel := range []string{"to_fp4", "to_fp6", "from_fp4"} {
		before := about(portable, arch.Target{SM: 120}, kernel)
		if len(before) == 0 || before[0].Severity != model.Warning || before[0].Fix != "Build for sm_120a." {
			t.Errorf("%s on sm_120 got %+v", kernel, before)
		}
		if after := about(specific, specific.Targets[0], kernel); len(after) > 0 {
			t.Errorf("%s on sm_120a got %+v", kernel, after)
		}
	}
}

var sentenceEnd = regexp.MustCompile(`\.( |$)`)

func TestFindingsArePlainAndWarningsWorthwhile(t *testing.T) {
	const mostSentences, longestSentence, leastSaving = 3, 170, 0.05
	fixtures, _ := filepath.Glob(testenv.Fixture("*.fatbin"))
	marked, _ := filepath.Glob(testenv.Fixture("rules/*.12.fatbin"))
	seen := map[string]bool{}
	for _, path := range slices.Concat(fixtures, marked) {
		name, _ := filepath.Rel(testenv.Fixture(""), path)
		if strings.HasPrefix(name, "ceiling_") {
			continue
		}
		for _, f := range analyse(t, name, rules.Settings{}).Findings {
			message := f.Message + findings.DescribeSaving(&f)
			sentences := sentenceEnd.Split(strings.TrimSuffix(message, "."), -1)
			isLong := len(sentences) > mostSentences ||
				slices.ContainsFunc(sentences, func(s string) bool { return len(s) > longestSentence })
			if isLong && !seen[f.Rule] {
				seen[f.Rule] = true
				t.Errorf("%s says too much: %s", f.Rule, message)
			}
			if f.Severity > model.Note && f.Saving != nil && min(f.Saving.Share, f.Saving.CachedShare) < leastSaving {
				t.Errorf("%s of %s is a warning that saves %+v", f.Rule, f.Symbol, *f.Saving)
			}
		}
	}
}
