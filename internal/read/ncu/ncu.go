// Package ncu reads Nsight Compute's reports, plain or compressed, and its CSV exports.
// Reports are streamed: only one launch and the embedded cubins are in memory at a time.
package ncu

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/warpvet/warpvet/internal/model"
)

var (
	reportMagic = []byte("NVR\x00")
	gzipMagic   = []byte{0x1f, 0x8b}
	zstdMagic   = []byte{0x28, 0xb5, 0x2f, 0xfd}
)

// Handler is told what a file holds, in order.
type Handler struct {
	// Launch gets each launch that is whole, and returns whether to go on.
	Launch func(*model.ProfiledLaunch) bool
	// Damaged is told of each part that could not be read.
	Damaged func(error)
	// Unsupported is told the number of ranges, graphs and command lists that were passed over.
	Unsupported func(count int)
}

// Read reads a report or an export.
func Read(r io.Reader, h Handler) {
	plain, release, err := decompress(r)
	if err != nil {
		h.Damaged(err)
		return
	}
	defer release()
	if startsWith(plain, reportMagic) {
		err = (&reportReader{in: plain, handler: h}).read()
	} else {
		err = readExport(plain, h)
	}
	if err != nil {
		h.Damaged(err)
	}
}

// IsReport reports whether the data starts like a report, compressed or not.
func IsReport(r io.Reader) bool {
	plain, release, err := decompress(r)
	if err != nil {
		return false
	}
	defer release()
	return startsWith(plain, reportMagic)
}

func startsWith(r *bufio.Reader, magic []byte) bool {
	head, _ := r.Peek(len(magic))
	return bytes.Equal(head, magic)
}

func decompress(r io.Reader) (plain *bufio.Reader, release func(), err error) {
	const largestWindow = 128 << 20
	switch in := bufio.NewReader(r); {
	case startsWith(in, gzipMagic):
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return nil, nil, describeCut(err)
		}
		return bufio.NewReader(unzipped), func() {}, nil
	case startsWith(in, zstdMagic):
		decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow))
		if err != nil {
			return nil, nil, err
		}
		return bufio.NewReader(decoder), decoder.Close, nil
	default:
		return in, func() {}, nil
	}
}

var errCut = errors.New("the file is cut short")

func describeCut(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCut
	}
	return err
}

func newLaunch(id int) *model.ProfiledLaunch {
	return &model.ProfiledLaunch{
		ID: id, Metrics: map[model.Metric]float64{}, Pipes: map[string]float64{},
		CountedStalls: map[model.Stall]float64{}, SampledStalls: map[model.Stall]float64{},
	}
}

// A meaning is where a metric's value goes. It is worked out once for each name.
type meaning struct {
	name    model.Metric
	named   bool
	stall   model.Stall
	sampled bool
	pipe    string
}

func meaningOf(name string) meaning {
	m := meaning{name: model.Metric(name)}
	m.named, m.pipe = m.name.IsNamed(), model.PipeOf(m.name)
	m.stall, m.sampled = model.StallOf(m.name)
	return m
}

func (m *meaning) wanted() bool { return m.named || m.stall != "" || m.pipe != "" }

// store leaves out a value that no counter gives, as the profiler's NaN for a failed pass.
func (m *meaning) store(launch *model.ProfiledLaunch, value float64) {
	const smallest = 1e-12
	if !(value >= 0 && value < math.MaxInt64) {
		return
	}
	if value < smallest {
		value = 0
	}
	switch {
	case m.named:
		launch.Metrics[m.name] = value
	case m.sampled:
		launch.SampledStalls[m.stall] = value
	case m.stall != "":
		launch.CountedStalls[m.stall] = value
	case m.pipe != "":
		launch.Pipes[m.pipe] = max(launch.Pipes[m.pipe], value)
	}
}

// shape gives the zero value, which means unknown, for sides that no launch can have.
func shape(x, y, z uint64) model.Block {
	if min(x, y, z) == 0 || x > math.MaxInt32 || max(y, z) > math.MaxUint16 {
		return model.Block{}
	}
	return model.Block{X: int(x), Y: int(y), Z: int(z)}
}
