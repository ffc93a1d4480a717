package cli

import (
	"github.com/spf13/cobra"

	"github.com/warpvet/warpvet/internal/render/view"
)

func newDevicesCommand() *cobra.Command {
	var output outputFlags
	command := &cobra.Command{
		Use:   "devices",
		Short: "List the GPUs that warpvet knows by name",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return output.write(command, view.Devices{}) },
	}
	output.register(command)
	return command
}
