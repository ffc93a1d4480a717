// Package toolchain runs the user's CUDA compiler on source files.
package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
)

// MissingError says that a program of the toolkit is not installed, and how to get it.
type MissingError struct{ Program string }

func (e *MissingError) Error() string {
	return e.Program + " was not found on the PATH or under CUDA_HOME; install the CUDA toolkit, " +
		"or `conda install -c conda-forge cuda-nvcc`, or give warpvet the compiled file"
}

// Find locates a program of the toolkit.
func Find(program string) (string, error) {
	candidates := []string{program}
	for _, root := range []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda"} {
		if root != "" {
			candidates = append(candidates, filepath.Join(root, "bin", program))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", &MissingError{program}
}

// Compiler holds the user's choices for compiling.
type Compiler struct {
	// Flags go to nvcc, or to ptxas for PTX.
	Flags []string
	// Targets are built unless the flags name their own.
	Targets []arch.Target
	// Database is the path of a compile_commands.json, or of its folder.
	Database string
	Memo     *Memo
}

// IsSource reports whether a file is CUDA C++, which only its name can tell.
func IsSource(path string) bool { return strings.EqualFold(filepath.Ext(path), ".cu") }

// CompileCUDA gives a fatbin of a source file, with line information.
func (c *Compiler) CompileCUDA(ctx context.Context, path string) ([]byte, error) {
	source, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(source); err != nil {
		return nil, err
	}
	var recorded command
	if c.Database != "" {
		if recorded, err = lookUp(c.Database, source); err != nil {
			return nil, err
		}
	}
	nvcc, err := Find("nvcc")
	if err != nil {
		return nil, err
	}
	flags := withoutOutputs(slices.Concat(recorded.flags, c.Flags))
	if !slices.ContainsFunc(flags, namesTarget) {
		for _, target := range c.Targets {
			flags = append(flags, "-gencode", fmt.Sprintf("arch=%s,code=%s", strings.Replace(target.String(), "sm", "compute", 1), target))
		}
	}
	if !slices.Contains(flags, "-G") && !slices.Contains(flags, "--device-debug") {
		flags = append(flags, "-lineinfo")
	}
	return c.Memo.recall(source, c.Targets, func() ([]byte, error) {
		return run(ctx, recorded.directory, nvcc, append(flags, "-fatbin", "-x", "cu", source))
	})
}

// AssemblePTX gives a cubin for each wanted target that the PTX can be built for, or for its own.
func (c *Compiler) AssemblePTX(ctx context.Context, text string, written arch.Target) ([][]byte, error) {
	ptxas, err := Find("ptxas")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "warpvet-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	// A copy spares ptxas a byte-order mark, which it refuses.
	source := filepath.Join(dir, "input.ptx")
	if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
		return nil, err
	}
	targets := c.Targets
	if len(targets) == 0 || slices.ContainsFunc(c.Flags, namesTarget) {
		targets = []arch.Target{written}
	}
	var cubins [][]byte
	for _, target := range targets {
		if target.Selects(written) {
			target = written
		}
		flags := withoutOutputs(c.Flags)
		if !slices.ContainsFunc(flags, namesTarget) {
			flags = append(flags, "-arch", target.String())
		}
		cubin, err := run(ctx, "", ptxas, append(flags, "-lineinfo", source))
		if err != nil {
			return nil, err
		}
		cubins = append(cubins, cubin)
	}
	return cubins, nil
}

func run(ctx context.Context, directory, program string, args []string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "warpvet-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	output := filepath.Join(dir, "output")
	command := exec.CommandContext(ctx, program, append(args, "-o", output)...)
	command.Dir = directory
	if log, err := command.CombinedOutput(); err != nil {
		return nil, &CompileError{filepath.Base(program), err, strings.ReplaceAll(strings.TrimSpace(string(log)), "\r", "")}
	}
	return os.ReadFile(output)
}

// CompileError is a compiler's failure, with all that it printed.
type CompileError struct {
	Program string
	Cause   error
	Log     string
}

func (e *CompileError) Error() string { return fmt.Sprintf("%s failed (%v)", e.Program, e.Cause) }

func (e *CompileError) Unwrap() error { return e.Cause }

func flagName(flag string) string {
	name, _, _ := strings.Cut(flag, "=")
	return name
}

func namesTarget(flag string) bool {
	return slices.Contains([]string{"-arch", "--gpu-architecture", "--gpu-name", "-gencode", "--generate-code"}, flagName(flag))
}

// The flags that choose what is written, which is for warpvet to choose.
var (
	outputSwitches = []string{"-c", "--compile", "-cubin", "--cubin", "-fatbin", "--fatbin", "-ptx", "--ptx", "-MD", "-MMD", "-MP",
		"--generate-dependencies-with-compile", "-lineinfo", "--generate-line-info"}
	outputOptions = []string{"-o", "--output-file", "-MF", "--dependency-output", "-MT", "--dependency-target-name", "-x", "--x"}
)

func withoutOutputs(flags []string) []string {
	var kept []string
	for i := 0; i < len(flags); i++ {
		switch flag := flags[i]; {
		case strings.HasPrefix(flag, "-X") && !strings.Contains(flag, "=") && i+1 < len(flags):
			kept, i = append(kept, flag, flags[i+1]), i+1
		case flag == "-dc" || flag == "--device-c":
			kept = append(kept, "-rdc=true")
		case slices.Contains(outputOptions, flag):
			i++
		case !slices.Contains(outputSwitches, flag) && !slices.Contains(outputOptions, flagName(flag)):
			kept = append(kept, flag)
		}
	}
	return kept
}
