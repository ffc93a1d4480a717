package rules_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/warpvet/warpvet/internal/analyze/rules"
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/flow"
	"github.com/warpvet/warpvet/internal/launch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/scan"
	"github.com/warpvet/warpvet/internal/testenv"
)

func analyse(t *testing.T, fixture string, settings rules.Settings) *scan.Report {
	t.Helper()
	report := scan.Analyse(t.Context(), &pipeline.Request{Paths: []string{testenv.Fixture(fixture)}}, &settings)
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	return report
}

func about(report *scan.Report, target arch.Target, symbol string) []model.Finding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f model.Finding) bool { return f.Target != target || f.Symbol != symbol })
}

// severity is the worst that a rule gave, or 0.
func severity(findings []model.Finding, rule string) (worst model.Severity) {
	for _, f := range findings {
		if f.Rule == rule {
			worst = max(worst, f.Severity)
		}
	}
	return worst
}

func block(threads int) rules.Settings {
	return rules.Settings{Launch: launch.Launch{Block: model.Block{X: threads, Y: 1, Z: 1}}}
}

// Each pair is checked on every architecture that its fixture holds.
func TestBadGetsItsRuleAndGoodDoesNot(t *testing.T) {
	const note, warning = model.Note, model.Warning
	for _, c := range []struct {
		rule      string
		least     model.Severity
		bad, good string
		settings  rules.Settings
		// from and until bound the architectures that have the problem; also is a true warning of another rule.
		from, until arch.SM
		also        string
	}{
		{rule: "stub-kernel", least: note, bad: "arch_guard_stub.bad.fatbin:kernel", good: "arch_guard_stub.good.fatbin:kernel"},
		{rule: "debug-build", least: warning, bad: "debug_build.fatbin:", good: "debug_build.good.fatbin:"},
		{rule: "slow-division", least: note, bad: "div64_in_loop.fatbin"},
		{rule: "slow-division", least: note, bad: "ieee_div_in_loop.fatbin"},
		{rule: "sqrt-divide", least: warning, bad: "field.fatbin:field_divide", good: "field.fatbin:field_rsqrt"},
		{rule: "stray-fp64", least: note, bad: "double_literal.fatbin"},
		{rule: "generic-access", least: note, bad: "generic_shared_pointer.fatbin"},
		{rule: "local-array", least: warning, bad: "local_array_dynamic_index.fatbin"},
		{rule: "local-array", least: warning, bad: "local_array_dynamic_index.unmarked.cubin"},
		{rule: "param-copy", least: warning, bad: "param_struct_copy.fatbin"},
		{rule: "debug-call", least: note, bad: "printf_left_in.fatbin"},
		{rule: "abi-call", least: warning, bad: "rdc_call_registers.bad.fatbin:kernel", good: "rdc_call_registers.good.fatbin:kernel"},
		{rule: "unbounded-stack", least: warning, bad: "recursion_unknown_stack.fatbin"},
		{rule: "register-cliff", least: note, bad: "register_cliff.fatbin"},
		{rule: "launch-limit", least: model.Error, bad: "regs_block_too_large.fatbin", settings: block(1024), until: 90, also: "spill"},
		{rule: "cas-loop", least: warning, bad: "shared_atomic_cas_loop.fatbin"},
		{rule: "shared-limit", least: note, bad: "smem_limits_occupancy.fatbin"},
		{rule: "spill", least: warning, bad: "spill_launch_bounds.fatbin", until: 90},
		{rule: "spill", least: warning, bad: "spill_launch_bounds.unmarked.cubin"},
		{rule: "narrow-access", least: note, bad: "unaligned_struct_loads.fatbin", settings: block(256)},
		{rule: "code-size", least: warning, bad: "unroll_code_size.fatbin"},
		{rule: "code-size", least: warning, bad: "straight.fatbin:straight", good: "unroll_code_size.fatbin:good"},
		{rule: "serialized-mma", least: warning, bad: "wgmma_serialized_by_assert.bad.fatbin:kernel",
			good: "wgmma_serialized_by_assert.good.fatbin:kernel"},
		{rule: "warp-sync", least: warning, bad: "aggregate.fatbin:append_called", good: "aggregate.fatbin:append_inlined", from: 70},
		{rule: "warp-sync", least: warning, bad: "aggregate.fatbin:append_called", good: "spin.fatbin:spins", from: 70},
		{rule: "uncoalesced", least: warning, bad: "lanes.fatbin:sectors_bad", good: "lanes.fatbin:sectors_good"},
		{rule: "bank-conflict", least: warning, bad: "lanes.fatbin:banks_bad", good: "lanes.fatbin:banks_good"},
		{rule: "shared-staging", least: note, bad: "gradient.fatbin:gradient_shared", good: "gradient.fatbin:gradient_direct"},
	} {
		if c.good == "" {
			c.bad, c.good = c.bad+":bad", c.bad+":good"
		}
		for _, subject := range []string{c.bad, c.good} {
			fixture, symbol, _ := strings.Cut(subject, ":")
			report := analyse(t, fixture, c.settings)
			if len(report.Targets) == 0 {
				t.Fatalf("%s has no kernels", fixture)
			}
			for _, target := range report.Targets {
				findings := about(report, target, symbol)
				isBad := subject == c.bad
				got := severity(findings, c.rule)
				if isBad && target.SM >= c.from && (c.until == 0 || target.SM <= c.until) && got < c.least || !isBad && got > 0 {
					t.Errorf("%s on %s: %s has severity %d", subject, target, c.rule, got)
				}
				for _, f := range findings {
					if f.Severity > note && f.Rule != c.rule && f.Rule != c.also {
						t.Errorf("%s on %s: unexpected %s: %s", subject, target, f.Rule, f.Message)
					}
				}
			}
		}
	}
}

func TestPTXAlone(t *testing.T) {
	report := analyse(t, "variants.ptx.fatbin", rules.Settings{})
	for symbol, want := range map[string]string{
		"asserts": "debug-call", "prints": "debug-call",
		"mutual_recursion": "unbounded-stack", "indirect_call": "unbounded-stack", "allocates": "unbounded-stack",
		"remainder64": "slow-division", "divide_doubles": "slow-division", "root_over": "slow-division", "normalise": "sqrt-divide",
		"empty": "stub-kernel", "only_asserts": "stub-kernel", "apologises": "stub-kernel",
		"divide_once": "", "local_call": "", "jump_table": "", "checks": "", "sets": "", "reciprocal_root": "",
	} {
		var got []string
		for _, f := range about(report, arch.Target{SM: 80}, symbol) {
			got = append(got, f.Rule)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s got %v, want %q", symbol, got, want)
		}
	}
}

// Before the link, stack sizes and the addresses of literals are not filled in.
func TestUnlinkedCode(t *testing.T) {
	report := analyse(t, "variants.rdc.fatbin", rules.Settings{})
	for symbol, rule := range map[string]string{
		"literal_unrolled": "stray-fp64", "mutual_recursion": "unbounded-stack",
		"local_call": "abi-call",
	} {
		if severity(about(report, arch.Target{SM: 61}, symbol), rule) != model.Warning {
			t.Errorf("%s has no %s warning", symbol, rule)
		}
	}
	if severity(about(report, arch.Target{SM: 61}, "parameter_by_pointer"), "param-copy") != model.Note {
		t.Error("a copy beside a call of unknown cost must get a note")
	}
	if severity(about(report, arch.Target{SM: 61}, "sines"), "local-array") != 0 {
		t.Error("the slow path of sinf was taken for an array")
	}
}

func TestACallCountsOnlyBesideAShortCallee(t *testing.T) {
	report := analyse(t, "callees.fatbin", rules.Settings{})
	for symbol, want := range map[string]model.Severity{"calls_short": model.Warning, "calls_long": model.Note} {
		if got := severity(about(report, report.Targets[0], symbol), "abi-call"); got != want {
			t.Errorf("%s has severity %d, want %d", symbol, got, want)
		}
	}
}

func TestSymbolsShowFallbacksAndTheCodeOfOthers(t *testing.T) {
	report := analyse(t, "instances.fatbin", rules.Settings{})
	for _, c := range []struct {
		symbol, rule string
		want         model.Severity
	}{
		{"_Z5aloneIlEvPT_iS0_", "slow-division", model.Warning},
		{"_Z6pairedIlEvPT_iS0_", "slow-division", model.Note},
		{"_ZN7wrapper3ownEPfi", "bank-conflict", model.Warning},
		{"_ZN7wrapper3cub6theirsEPfi", "bank-conflict", 0},
		{"_Z8productsIN7cutlass4arch4Sm80EEvP5uint4i", "emulated-instruction", model.Warning},
		{"_Z8productsIN7cutlass4arch4Sm70EEvP5uint4i", "emulated-instruction", model.Note},
	} {
		if got := severity(about(report, report.Targets[0], c.symbol), c.rule); got != c.want {
			t.Errorf("%s has severity %d for %s, want %d", c.symbol, got, c.rule, c.want)
		}
	}
}

func TestResidencyIsGivenOnlyIfSharedMemoryIsKnown(t *testing.T) {
	for bytes, want := range map[int]bool{0: false, 1024: true} {
		report := analyse(t, "rules/local-memory.12.fatbin", rules.Settings{Launch: launch.Launch{DynamicSharedBytes: bytes}})
		found := about(report, arch.Target{SM: 90}, "with_dynamic_shared")
		if len(found) == 0 || found[0].Rule != "spill" || strings.Contains(found[0].Message, "resident") != want {
			t.Errorf("with %d bytes of dynamic shared memory: %+v", bytes, found)
		}
	}
}

func TestLocalMemoryIsPutDownToItsCause(t *testing.T) {
	report := analyse(t, "causes.fatbin", rules.Settings{})
	for symbol, cause := range map[string]string{"trades_registers": "setmaxnreg", "fills_for_an_index": "run-time index"} {
		if findings := about(report, report.Targets[0], symbol); len(findings) == 0 || !strings.Contains(findings[0].Message, cause) {
			t.Errorf("%s: no word of %s in %+v", symbol, cause, findings)
		}
	}
}

func TestCoalescingSavesOnlyTheBytesThatAreNotUsed(t *testing.T) {
	report := analyse(t, "causes.fatbin", rules.Settings{})
	findings := about(report, report.Targets[0], "real_parts")
	if len(findings) == 0 || findings[0].Rule != "uncoalesced" || findings[0].Saving.Share < 0.4 || findings[0].Saving.Share > 0.5 {
		t.Errorf("want a saving of up to half, got %+v", findings)
	}
}

// Old toolkits mark no spills, and a function of its own has no cap that would give them away.
func TestSpillsBesideAnArrayAreInferred(t *testing.T) {
	var g flow.Graph
	for _, cubin := range testenv.Cubins(t, testenv.Bytes(t, "spill_beside_array.fatbin")) {
		g.Load(cubin.Module, cubin.Function(t, "_Z6powersPKfi"))
		marked := rules.Spills(&g)
		cubin.MarksSpills = false
		g.Function.RegisterCap = 0
		inferred := rules.Spills(&g)
		if slices.ContainsFunc(inferred, func(i int) bool { return !slices.Contains(marked, i) }) || 10*len(inferred) <= 9*len(marked) {
			t.Errorf("%s: the compiler marks %v, but %v are inferred", cubin.Target, marked, inferred)
		}
	}
}

func TestAnArrayIsNoSpillWhereTheRegistersAreUsedUp(t *testing.T) {
	var g flow.Graph
	for _, cubin := range testenv.Cubins(t, testenv.Bytes(t, "rules/local-memory.12.fatbin")) {
		g.Load(cubin.Module, cubin.Function(t, "indexed"))
		cubin.MarksSpills = false
		g.Function.RegisterCap = g.Function.Registers
		if inferred := rules.Spills(&g); len(inferred) > 0 {
			t.Errorf("%s: %v are taken for spills", cubin.Target, inferred)
		}
	}
}

func TestRememberedAddressesDependOnTheBlock(t *testing.T) {
	conflicts := func(shape model.Block) (count int) {
		for _, f := range analyse(t, "accesses.fatbin", rules.Settings{Launch: launch.Launch{Block: shape}}).Findings {
			if f.Rule == "bank-conflict" && f.Symbol == "transposed_4" {
				count++
			}
		}
		return count
	}
	wide := model.Block{X: 32, Y: 8, Z: 1}
	tall := model.Block{X: 1, Y: 32, Z: 1}
	if first, other, again := conflicts(wide), conflicts(tall), conflicts(wide); first == 0 || other != 0 || again != first {
		t.Errorf("conflicts with blocks of %s, %s and %[1]s again: %[3]d, %d and %d", wide, tall, first, other, again)
	}
}

func TestCountedNotesLeaveTheWarningsAsTheyAre(t *testing.T) {
	whole := analyse(t, "variants.fatbin", block(256))
	request := &pipeline.Request{Paths: []string{testenv.Fixture("variants.fatbin")}}
	brief := scan.AnalyseCountingNotes(t.Context(), request, new(block(256)))
	warnings := slices.IndexFunc(whole.Findings, func(f model.Finding) bool { return f.Severity == model.Note })
	if warnings <= 0 || len(brief.Findings) != len(whole.Findings) ||
		!reflect.DeepEqual(brief.Findings[:warnings], whole.Findings[:warnings]) {
		t.Errorf("%d findings against %d, or the first %d differ", len(brief.Findings), len(whole.Findings), warnings)
	}
}
