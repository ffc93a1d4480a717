// Warpvet tells CUDA programmers what the compiler made of their kernels, what it
// costs, and what to change.
package main

import (
	"context"
	"os"

	"github.com/warpvet/warpvet/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}
