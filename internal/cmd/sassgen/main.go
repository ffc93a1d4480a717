// Sassgen derives the decoding tables of package sass from compiler output and
// its ordinary listing, and measures them. See docs/decoder.md.
//
//	sassgen -toolkit DIR -newest DIR -work DIR [LIBRARY...]
//	sassgen -toolkit DIR -newest DIR -check N [-liveness] LIBRARY...
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"runtime"

	"github.com/warpvet/warpvet/internal/nvtools"
)

const sampleExtension = ".samples"

// workspace is where samples are kept between runs, and the tools that make them.
type workspace struct {
	dir, out        string
	toolkit, newest nvtools.Toolkit
	jobs            int
}

func main() {
	log.SetFlags(0)
	var w workspace
	flag.StringVar((*string)(&w.toolkit), "toolkit", "", "root of CUDA 12.9, the last with targets below sm_75")
	flag.StringVar((*string)(&w.newest), "newest", "", "root of the newest CUDA toolkit")
	flag.StringVar(&w.dir, "work", "", "folder that keeps samples between runs")
	flag.StringVar(&w.out, "out", "internal/sass", "folder of package sass")
	flag.IntVar(&w.jobs, "j", runtime.NumCPU(), "parallel jobs")
	rounds := flag.Int("rounds", 2, "passes over the libraries; the tables are fitted again after each")
	check := flag.Int("check", 0, "only compare about this many instructions per architecture with cuobjdump")
	live := flag.Bool("liveness", false, "with -check, compare live registers with nvdisasm instead")
	flag.Parse()

	var err error
	switch {
	case w.toolkit == "" || w.newest == "" || w.dir == "" && *check == 0:
		flag.Usage()
		os.Exit(2)
	case *check > 0:
		for _, library := range flag.Args() {
			compare := w.check
			if *live {
				compare = w.checkLiveness
			}
			err = errors.Join(err, compare(library, *check))
		}
	default:
		err = w.regenerate(flag.Args(), *rounds)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (w workspace) regenerate(libraries []string, rounds int) error {
	if err := errors.Join(os.MkdirAll(w.dir, 0o755), w.generate()); err != nil {
		return err
	}
	for round := 1; ; round++ {
		tables, err := w.fit()
		if err != nil || round > rounds || len(libraries) == 0 {
			return err
		}
		for _, library := range libraries {
			if err := w.learnFrom(library, tables, round); err != nil {
				return err
			}
		}
	}
}
