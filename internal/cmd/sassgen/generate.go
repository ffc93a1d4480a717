package main

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/cmd/sassgen/corpus"
	"github.com/warpvet/warpvet/internal/cmd/sassgen/ptxgen"
	"github.com/warpvet/warpvet/internal/nvtools"
)

// A build is one target that the generated programs are compiled for.
type build struct {
	target arch.Target
	// newest asks for the newer of the two toolkits.
	newest bool
	// scale is the share of the full number of draws. Targets that share a table
	// with a fully drawn one need only show where they differ.
	scale float64
}

var builds = []build{
	{arch.Target{SM: 90, Suffix: arch.ArchSpecific}, false, 1},
	{arch.Target{SM: 120, Suffix: arch.ArchSpecific}, false, 1},
	{arch.Target{SM: 89}, false, 1},
	{arch.Target{SM: 100, Suffix: arch.ArchSpecific}, false, 1},
	{arch.Target{SM: 75}, false, 1},
	{arch.Target{SM: 60}, false, 1},
	{arch.Target{SM: 80}, false, 0.5},
	{arch.Target{SM: 86}, false, 0.34},
	{arch.Target{SM: 70}, false, 0.5},
	{arch.Target{SM: 61}, false, 0.34},
	{arch.Target{SM: 50}, false, 0.34},
	{arch.Target{SM: 90, Suffix: arch.ArchSpecific}, true, 0.34},
	{arch.Target{SM: 121, Suffix: arch.ArchSpecific}, true, 0.5},
	{arch.Target{SM: 103, Suffix: arch.ArchSpecific}, true, 0.34},
	{arch.Target{SM: 110, Suffix: arch.ArchSpecific}, true, 0.34},
	{arch.Target{SM: 87}, true, 0.34},
	{arch.Target{SM: 72}, false, 0.2},
}

//go:embed cuda/*.cu
var cudaSources embed.FS

const kernelsPerFile = 64

// ptxVersion is the oldest that has every instruction of the templates, and the target.
func ptxVersion(target arch.Target) string {
	if target.SM == 110 || target.SM == 88 {
		return "9.0"
	}
	return "8.8"
}

// generate compiles and lists the generated programs, skipping those whose samples are stored.
func (w workspace) generate() error {
	topics, err := ptxgen.Topics()
	if err != nil {
		return err
	}
	sources, err := fs.Glob(cudaSources, "cuda/*.cu")
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(w.jobs)
	for _, b := range builds {
		for _, topic := range topics {
			group.Go(func() error {
				return w.store(b, topic.Name, topic.Text, func(set *corpus.Set) error { return w.listTopic(set, b, topic) })
			})
		}
		for _, path := range sources {
			if b.scale < 0.5 && path != "cuda/textures.cu" {
				continue
			}
			text, err := cudaSources.ReadFile(path)
			if err != nil {
				return err
			}
			group.Go(func() error {
				return w.store(b, filepath.Base(path), string(text), func(set *corpus.Set) error { return w.listCUDA(set, b, text) })
			})
		}
	}
	return group.Wait()
}

func (w workspace) store(b build, name, source string, collect func(*corpus.Set) error) error {
	digest := sha256.Sum256(fmt.Append(nil, b, source))
	path := filepath.Join(w.dir, fmt.Sprintf("%s-%s-%x%s", b.target, name, digest[:4], sampleExtension))
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	var set corpus.Set
	if err := collect(&set); err != nil {
		return fmt.Errorf("%s for %s: %w", name, b.target, err)
	}
	log.Printf("%s %s: %d samples", b.target, name, len(set.Samples))
	return os.WriteFile(path, corpus.Format(set.Samples), 0o644)
}

func (w workspace) toolkitFor(b build) nvtools.Toolkit {
	if b.newest {
		return w.newest
	}
	return w.toolkit
}

func (w workspace) listTopic(set *corpus.Set, b build, topic ptxgen.Topic) error {
	random := rand.New(rand.NewPCG(uint64(b.target.SM), uint64(len(topic.Text))+uint64(100*b.scale)))
	list := func(kernels []ptxgen.Kernel, flags ...string) error {
		for chunk := range slices.Chunk(kernels, kernelsPerFile) {
			if err := listKernels(set, w.toolkitFor(b), b.target, chunk, flags); err != nil {
				return err
			}
		}
		return nil
	}
	// Unoptimised code, as in a debug build, uses other forms.
	return errors.Join(list(topic.Kernels(b.target, b.scale, random)), list(topic.Kernels(b.target, b.scale/16, random), "-O0"))
}

var rejectedLine = regexp.MustCompile(`line (\d+); (?:error|fatal) *: *(.*)`)

// listKernels compiles kernels, dropping the statements that ptxas rejects. A
// failure that names no line is narrowed down by halves.
func listKernels(set *corpus.Set, toolkit nvtools.Toolkit, target arch.Target, kernels []ptxgen.Kernel, flags []string) error {
	lines := []string{ptxgen.Header(target, ptxVersion(target))}
	for _, kernel := range kernels {
		lines = append(append(append(lines, kernel.Prologue), kernel.Statements...), "ret; }")
	}
	for {
		cubin, err := compile(toolkit, "ptxas", "in.ptx", []byte(strings.Join(lines, "\n")), append(flags, "-w", "-arch", target.String())...)
		if err == nil {
			return addCubin(set, toolkit, target.SM, cubin)
		}
		dropped := false
		for _, match := range rejectedLine.FindAllStringSubmatch(err.Error(), -1) {
			number, _ := strconv.Atoi(match[1])
			if line := &lines[number-1]; strings.HasPrefix(*line, "{") {
				if strings.HasPrefix(match[2], "Parsing error") {
					log.Printf("%s: %s", match[2], *line)
				}
				*line, dropped = "", true
			}
		}
		if dropped {
			continue
		}
		if strings.Contains(err.Error(), "line 1; error") {
			// The header is at fault, so no kernel would do better.
			return err
		}
		if len(kernels) == 1 || errors.Is(err, errTooSlow) {
			log.Printf("%s: dropped %d kernels: %.200s", target, len(kernels), err)
			return nil
		}
		half := len(kernels) / 2
		return errors.Join(listKernels(set, toolkit, target, kernels[:half], flags), listKernels(set, toolkit, target, kernels[half:], flags))
	}
}

func (w workspace) listCUDA(set *corpus.Set, b build, source []byte) error {
	toolkit := w.toolkitFor(b)
	for _, mode := range []string{"-O3", "-G", "-rdc=true"} {
		cubin, err := compile(toolkit, "nvcc", "in.cu", source, mode, "-cubin", "-arch", b.target.String())
		if err != nil {
			return err
		}
		if err := addCubin(set, toolkit, b.target.SM, cubin); err != nil {
			return err
		}
	}
	return nil
}

func addCubin(set *corpus.Set, toolkit nvtools.Toolkit, sm arch.SM, cubin []byte) error {
	listing, err := toolkit.List(cubin)
	set.AddListing(sm, listing)
	return err
}

// ptxas never finishes on a few random programs.
const compileLimit = time.Minute

var errTooSlow = errors.New("the compiler did not finish")

func compile(toolkit nvtools.Toolkit, compiler, name string, source []byte, flags ...string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "sassgen")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	in, out := filepath.Join(dir, name), filepath.Join(dir, "out.cubin")
	if err := os.WriteFile(in, source, 0o600); err != nil {
		return nil, err
	}
	command := toolkit.Command(compiler, slices.Concat(flags, []string{"-o", out, in})...)
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	if err := command.Start(); err != nil {
		return nil, err
	}
	timer := time.AfterFunc(compileLimit, func() { _ = command.Process.Kill() })
	if err := command.Wait(); !timer.Stop() {
		return nil, errTooSlow
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", compiler, err, &output)
	}
	return os.ReadFile(out)
}
