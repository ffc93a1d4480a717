package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/analyze/rules"
	"github.com/warpvet/warpvet/internal/names"
	"github.com/warpvet/warpvet/internal/read/config"
)

// ruleFlags steer the rules, in every command that runs them.
type ruleFlags struct {
	settings   rules.Settings
	configPath string
}

// registerLaunch adds only the flags that say how kernels are launched.
func (f *ruleFlags) registerLaunch(command *cobra.Command) {
	addLaunchFlags(command, &f.settings.Launch)
	command.Flags().StringVar(&f.configPath, "config", "", "configuration file (default: "+config.DefaultName+" in the current directory)")
}

func (f *ruleFlags) register(command *cobra.Command) {
	f.registerLaunch(command)
	addTargetFlag(command, &f.settings.Targets, "GPUs that the files must run on")
	command.Flags().Var(parsed{"rule=level", f.rank}, "rule", "rank a rule off, note, warning or error: RULE=LEVEL, or RULE=LEVEL@KERNEL for some kernels")
	command.Flags().Var(listFlag("rules", &f.settings.Overrides, func(name string) (rules.Override, error) { return override(name, "off") }),
		"disable", "turn these rules off")
	complete(command, "disable", rules.Names())
}

// rank reads a list of RULE=LEVEL. A pattern comes last, since it may hold commas.
func (f *ruleFlags) rank(value string) error {
	list, pattern, _ := strings.Cut(value, "@")
	for item := range strings.SplitSeq(list, ",") {
		name, level, ok := strings.Cut(item, "=")
		if !ok {
			return errors.New("write it like spill=off or spill=error@gemm")
		}
		ranked, err := override(name, level)
		if err != nil {
			return err
		}
		ranked.Kernels.Pattern = names.NewPattern(pattern)
		f.settings.Overrides = append(f.settings.Overrides, ranked)
	}
	return nil
}

func override(name, level string) (rules.Override, error) {
	rule, err := rules.Find(strings.TrimSpace(name))
	if err != nil {
		return rules.Override{}, err
	}
	result := rules.Override{Rule: rule.Name}
	err = result.Level.UnmarshalText([]byte(strings.TrimSpace(level)))
	return result, err
}

// build reads the configuration, which stays reachable as the settings' Config.
func (f *ruleFlags) build() (*rules.Settings, error) {
	loaded, err := config.Load(f.configPath, rules.Names())
	if err != nil {
		return nil, err
	}
	settings := f.settings
	if settings.Config = *loaded; len(settings.Targets) == 0 {
		for _, gpu := range loaded.Targets {
			settings.Targets = append(settings.Targets, gpu.SM)
		}
	}
	return &settings, nil
}
