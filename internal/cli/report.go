package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/pipeline"
	"github.com/warpvet/warpvet/internal/render/html"
	"github.com/warpvet/warpvet/internal/render/view"
)

func newReportCommand() *cobra.Command {
	var (
		inputs   inputFlags
		output   pageFlags
		settings ruleFlags
		all      bool
		failOn   model.Severity
	)
	command := &cobra.Command{
		Use:   "report FILE... [-- COMPILER FLAGS]",
		Short: "Say what is wrong with the kernels, worst first (the default command)",
		Long: "A FILE is a cubin, fatbin, executable, library, object, static library, wheel, zip file or directory.\n" +
			"A .cu or .ptx file is compiled first, with your nvcc or ptxas.",
		Example: "  warpvet libfaiss.so\n  warpvet build/ --arch sm_90 --block 256\n  warpvet kernel.cu --arch sm_80 -- -DTILE=32",
		Args:    needFiles,
		RunE: func(command *cobra.Command, args []string) error {
			request := inputs.build(command, args)
			chosen, err := settings.build()
			if err != nil {
				return err
			}
			request.NotesAreCounted = !all && output.format == formatText
			var functions []pipeline.Function
			report := withProgress(command, request, func() (report *pipeline.Report) {
				if output.format != formatHTML {
					return pipeline.Analyse(command.Context(), request, chosen)
				}
				report, functions = pipeline.Inventory(command.Context(), request, chosen)
				return report
			})
			layout := view.Report{Report: report, All: all}
			err = output.deliver(command, layout, report.Summary, func() *html.Document {
				return layout.HTML(functions, &output.lister, inspector(command.Context(), request))
			})
			// Findings are sorted worst first.
			if failOn != 0 && len(report.Findings) > 0 && report.Findings[0].Severity >= failOn {
				err = errors.Join(err, errGateFailed)
			}
			return err
		},
	}
	inputs.register(command)
	output.register(command, findingFormats...)
	output.registerSource(command)
	settings.register(command)
	command.Flags().BoolVar(&all, "all", false, "show every finding, notes included")
	addFailOnFlag(command, &failOn, "exit with status 1 if a finding is at least this severe", model.Note)
	return command
}

func addFailOnFlag(command *cobra.Command, into *model.Severity, usage string, least model.Severity) {
	var choices []string
	for severity := least; severity <= model.Error; severity++ {
		choices = append(choices, severity.String())
	}
	command.Flags().Var(parsed{"severity", func(word string) error {
		if into.UnmarshalText([]byte(word)) != nil || *into < least {
			return fmt.Errorf("use one of %s", strings.Join(choices, ", "))
		}
		return nil
	}}, "fail-on", usage+": "+strings.Join(choices, ", "))
	complete(command, "fail-on", choices)
}
