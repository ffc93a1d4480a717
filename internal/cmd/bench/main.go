//go:build linux

// Bench runs warpvet beside NVIDIA's tools on real libraries and prints the ratios.
//
//	go build ./cmd/warpvet && go run ./internal/cmd/bench -oracles DIR ./warpvet
//
// DIR is the folder that .ci/install filled.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/nvtools"
	"github.com/warpvet/warpvet/internal/read/input"
	"github.com/warpvet/warpvet/internal/render/doc"
	"github.com/warpvet/warpvet/internal/sass/encoding"
	"github.com/warpvet/warpvet/internal/testenv"
)

type bench struct {
	warpvet, oracles string
	toolkit          nvtools.Toolkit
	runs             int
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.oracles, "oracles", os.Getenv("WARPVET_ORACLES"), "the folder that .ci/install filled")
	flag.IntVar(&b.runs, "runs", 5, "most runs of each command, of which the median counts")
	flag.Parse()
	if flag.NArg() != 1 || b.oracles == "" || b.runs < 1 {
		log.Fatal("usage: bench -oracles DIR PATH-OF-WARPVET")
	}
	b.warpvet, b.toolkit = flag.Arg(0), nvtools.Toolkit(filepath.Join(b.oracles, "cuda-12.9"))
	page, out := &doc.Page{}, bufio.NewWriter(os.Stdout)
	b.compare(page)
	b.scale(page)
	page.WriteMarkdown(out)
	check(out.Flush())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

type cost struct {
	seconds   float64
	megabytes int64
}

// measure gives the median time and the highest peak of resident memory. Output is
// discarded. A command that takes long is run fewer times.
func measure(runs int, command func() *exec.Cmd) cost {
	var times []float64
	var peak int64
	const enough = 8 * time.Second
	for began := time.Now(); len(times) < runs && time.Since(began) < enough; {
		c, start := command(), time.Now()
		if err := c.Run(); err != nil {
			log.Fatalf("%s: %v", c, err)
		}
		times = append(times, time.Since(start).Seconds())
		peak = max(peak, c.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
	}
	slices.Sort(times)
	return cost{times[len(times)/2], peak}
}

func (b bench) ours(args ...string) cost {
	return measure(b.runs, func() *exec.Cmd { return exec.Command(b.warpvet, args...) })
}

func (b bench) library(name string) string { return filepath.Join(b.oracles, testenv.Libraries[name]) }

func (b bench) compare(page *doc.Page) {
	lists := doc.NewTable("library", "cuobjdump -res-usage, s", "list, s", "ratio", "list, MB")
	reports := doc.NewTable("library", "instructions", "nvdisasm -c, per s", "report, s", "ratio", "report, MB", "show, s", "ratio", "show, MB")
	product := 1.0
	for _, name := range slices.Sorted(maps.Keys(testenv.Libraries)) {
		path := b.library(name)
		instructions := b.countInstructions(path)
		theirs := measure(b.runs, func() *exec.Cmd { return b.toolkit.Command("cuobjdump", "-res-usage", path) })
		list := b.ours("list", path)
		product *= theirs.seconds / list.seconds
		lists.Add(name, seconds(theirs), seconds(list), fmt.Sprintf("%.1f", theirs.seconds/list.seconds), list.megabytes)

		rate, report := b.nvdisasmRate(path), b.ours(path)
		show := b.ours("show", path)
		ratio := func(c cost) int { return int(float64(instructions) / c.seconds / rate) }
		reports.Add(name, instructions, int(rate), seconds(report), ratio(report), report.megabytes, seconds(show), ratio(show), show.megabytes)
	}
	page.Table(lists)
	page.Paragraph("Geometric mean of the ratios: %.1f.", math.Pow(product, 1/float64(len(testenv.Libraries))))
	page.Table(reports)
}

func seconds(c cost) string { return fmt.Sprintf("%.3f", c.seconds) }

func (b bench) scale(page *doc.Page) {
	table, path := doc.NewTable("report on", "s", "MB"), b.library("faiss")
	for _, c := range []struct {
		name string
		args []string
	}{
		{"a small cubin", []string{testenv.Fixture("shapes.sm_80.cubin")}},
		{"faiss once", []string{path}},
		{"faiss ten times", slices.Repeat([]string{path}, 10)},
	} {
		result := b.ours(c.args...)
		table.Add(c.name, seconds(result), result.megabytes)
	}
	page.Table(table)
}

// countInstructions also brings the file into the page cache.
func (b bench) countInstructions(path string) int {
	output, err := exec.Command(b.warpvet, path, "--format", "json").Output()
	var report struct {
		Instructions int `json:"instruction_count"`
	}
	check(errors.Join(err, json.Unmarshal(output, &report)))
	return report.Instructions
}

// nvdisasmRate times it on the library's cubins nearest to 200,000 instructions,
// which hides most of its start-up. The whole library would take a quarter of an hour.
func (b bench) nvdisasmRate(path string) float64 {
	const wanted, count = 200_000, 3
	type cubin struct {
		data         []byte
		instructions int
	}
	distance := func(c cubin) int { return max(c.instructions-wanted, wanted-c.instructions) }
	var nearest []cubin
	var buffer []byte
	walker := input.Walker{Damaged: func(err *input.Error) { log.Fatal(err) }, Found: func(image *input.Image) {
		defer image.Release()
		family, known := encoding.FamilyOf(image.Target.SM)
		if image.Kind != model.Cubin || !known {
			return
		}
		module, err := image.Read(&buffer)
		check(err)
		var c cubin
		for _, f := range module.Functions {
			c.instructions += family.Layout.Count(f.CodeBytes)
		}
		if len(nearest) < count || distance(c) < distance(nearest[count-1]) {
			data, err := image.Open(&buffer)
			check(err)
			c.data = bytes.Clone(data)
			nearest = append(nearest, c)
			slices.SortFunc(nearest, func(a, b cubin) int { return cmp.Compare(distance(a), distance(b)) })
			nearest = nearest[:min(len(nearest), count)]
		}
	}}
	walker.Walk(path)
	// A cubin far larger than wanted takes minutes, and one is enough.
	if nearest[0].instructions > count*wanted {
		nearest = nearest[:1]
	}
	instructions, start := 0, time.Now()
	for _, c := range nearest {
		_, err := b.toolkit.RunOn(c.data, "nvdisasm", "-c")
		check(err)
		instructions += c.instructions
	}
	return float64(instructions) / time.Since(start).Seconds()
}
