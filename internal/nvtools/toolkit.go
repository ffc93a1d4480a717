// Package nvtools runs NVIDIA's binary utilities and parses what they print. The
// table generator learns from them and the tests use them as oracles; warpvet
// itself never does.
package nvtools

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Toolkit is the root of a CUDA installation, the folder that holds bin.
type Toolkit string

// Command prepares one of the toolkit's programs, which find each other on the path.
func (t Toolkit) Command(program string, args ...string) *exec.Cmd {
	bin := filepath.Join(string(t), "bin")
	command := exec.Command(filepath.Join(bin, program), args...)
	command.Env = append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return command
}

// Run returns what a program prints on standard output.
func (t Toolkit) Run(program string, args ...string) ([]byte, error) {
	command := t.Command(program, args...)
	var diagnostics bytes.Buffer
	command.Stderr = &diagnostics
	output, err := command.Output()
	if err != nil {
		return output, fmt.Errorf("%s: %w: %s", program, err, diagnostics.Bytes())
	}
	return output, nil
}

// RunOn runs a program on a cubin that is in memory.
func (t Toolkit) RunOn(cubin []byte, program string, args ...string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "nvtools")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "module.cubin")
	if err := os.WriteFile(path, cubin, 0o600); err != nil {
		return nil, err
	}
	return t.Run(program, append(args, path)...)
}
