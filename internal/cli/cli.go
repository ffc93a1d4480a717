// Package cli is the command line. Each command has a file of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/cuda"
	"github.com/warpvet/warpvet/internal/text"
	"github.com/warpvet/warpvet/internal/toolchain"
)

// The exit statuses.
const (
	statusDone       = 0
	statusGateFailed = 1
	statusBadInput   = 2
)

// errGateFailed ends a command whose output has already said why.
var errGateFailed = errors.New("the gate failed")

// Run runs one command line and returns its exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := NewRootCommand()
	// Cobra reads the process's arguments when given nil.
	root.SetArgs(append([]string{}, args...))
	root.SetOut(stdout)
	root.SetErr(stderr)
	return reportError(stderr, root.ExecuteContext(ctx))
}

// NewRootCommand defines the whole command line.
func NewRootCommand() *cobra.Command {
	root := newReportCommand()
	root.Use, root.Version = "warpvet FILE... [-- COMPILER FLAGS]", version()
	root.Long = "warpvet reads CUDA binaries and says what the compiler made of their kernels, what it costs, and what to change.\n\n" + root.Long
	root.SilenceErrors, root.SilenceUsage, root.SuggestionsMinimumDistance = true, true, 2
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.Args = func(command *cobra.Command, args []string) error {
		if len(args) > 0 && !strings.ContainsAny(args[0], `./\`) {
			if _, err := os.Stat(args[0]); err != nil && len(command.SuggestionsFor(args[0])) > 0 {
				return fmt.Errorf("%s: no such file or command; did you mean `warpvet %s`?", args[0], command.SuggestionsFor(args[0])[0])
			}
		}
		return needFiles(command, args)
	}
	root.AddCommand(
		newReportCommand(),
		newListCommand(),
		newShowCommand(),
		newOccupancyCommand(),
		newTargetsCommand(),
		newSizeCommand(),
		newDiffCommand(),
		newCheckCommand(),
		newProfileCommand(),
		newCeilingCommand(),
		newTuneCommand(),
		newTuneWorkerCommand(),
		newDispatchCommand(),
		newExplainCommand(),
		newDevicesCommand(),
	)
	if !cuda.Supported {
		root.SetVersionTemplate(root.VersionTemplate() + "This build has no GPU support: `tune` can compile variants, but not run them.\n")
	}
	addCompletions(root)
	return root
}

// reportError prints one line for each of the errors that err joins.
func reportError(stderr io.Writer, err error) int {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		status := statusDone
		for _, part := range joined.Unwrap() {
			status = max(status, reportError(stderr, part))
		}
		return status
	}
	switch {
	case err == nil:
		return statusDone
	case errors.Is(err, errGateFailed):
		return statusGateFailed
	}
	printDiagnostic(stderr, err.Error())
	if failure, ok := errors.AsType[*toolchain.CompileError](err); ok {
		for line := range strings.SplitSeq(failure.Log, "\n") {
			fmt.Fprintln(stderr, "  "+text.Inert(strings.ReplaceAll(line, "\t", " ")))
		}
	}
	return statusBadInput
}

func printDiagnostic(stderr io.Writer, message string) {
	fmt.Fprintln(stderr, "warpvet:", text.Inert(message))
}

// release is set by the linker in a release build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "0.1.0-dev"
}
