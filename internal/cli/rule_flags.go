package cli

import (
	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/analyze/rules"
)

// ruleFlags steer the rules, in every command that runs them.
type ruleFlags struct {
	settings rules.Settings
}

func (f *ruleFlags) register(command *cobra.Command) {
	addLaunchFlags(command, &f.settings.Launch)
}

func (f *ruleFlags) build() (*rules.Settings, error) { return &f.settings, nil }
