package cli

import (
	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/analyze/rules"
	"github.com/warpvet/warpvet/internal/render/view"
)

func newExplainCommand() *cobra.Command {
	var output outputFlags
	var all bool
	command := &cobra.Command{
		Use:       "explain [RULE...]",
		Short:     "Give a rule's background, with a before and after, or list the rules",
		ValidArgs: rules.NamesOf(rules.Explained),
		RunE: func(command *cobra.Command, args []string) error {
			layout := view.Rules{InFull: all || len(args) > 0}
			for _, name := range args {
				rule, err := rules.FindIn(rules.Explained, name)
				if err != nil {
					return err
				}
				layout.Rules = append(layout.Rules, rule)
			}
			if len(args) == 0 {
				layout.Rules = rules.Explained
			}
			return output.write(command, layout)
		},
	}
	output.register(command)
	command.Flags().BoolVar(&all, "all", false, "explain every rule")
	return command
}
