package bench

import (
	"errors"
	"slices"

	"github.com/warpvet/warpvet/internal/cuda"
)

const (
	// A batch lasts long enough for the events' own few microseconds not to matter.
	batchNs  = 2e6
	mostRuns = 500
	// After so long a run, the state that the previous candidate left is of no account.
	longRunNs = 50e6
)

// batch is a graph of many runs, which the GPU starts without waiting for the host.
type batch struct {
	runs  int
	graph cuda.Graph
	// overhead is the same graph without the kernels: the restoring of buffers and the flushing of L2. It is 0 if there is neither.
	overhead cuda.Graph
	long     bool
}

func (r *rig) flushBytes() int { return 2 * r.device.L2Bytes }

func (r *rig) discard(b *batch) error {
	return errors.Join(r.device.Discard(b.graph), r.device.Discard(b.overhead))
}

// queueRestore puts things as they should be before one run.
func (r *rig) queueRestore(changed []int) error {
	for _, i := range changed {
		b := r.buffers[i]
		if err := r.device.Copy(b.address, b.pristine, b.Bytes()); err != nil {
			return err
		}
	}
	if r.flush == 0 {
		return nil
	}
	return r.device.Fill(r.flush, 0, r.flushBytes())
}

func (r *rig) record(p *program, changed []int, runs int) (b batch, err error) {
	repeat := func(withKernels bool) (cuda.Graph, error) {
		return r.device.Record(func() (err error) {
			for i := 0; i < runs && err == nil; i++ {
				if err = r.queueRestore(changed); err == nil && withKernels {
					err = r.queue(p)
				}
			}
			return err
		})
	}
	b.runs = runs
	if b.graph, err = repeat(true); err == nil && (r.flush != 0 || len(changed) > 0) {
		b.overhead, err = repeat(false)
	}
	return b, err
}

// replay times a graph. Running it once before warms the caches, and keeps the GPU busy while the host queues the rest.
func (r *rig) replay(graph cuda.Graph, warmUp bool) (float64, error) {
	if graph == 0 {
		return 0, nil
	}
	if warmUp {
		if err := r.device.Replay(graph); err != nil {
			return 0, err
		}
	}
	return r.device.Time(func() error { return r.device.Replay(graph) })
}

// sizeBatch grows a program's batch until it lasts about batchNs.
func (r *rig) sizeBatch(p *program, changed []int) (err error) {
	for _, i := range changed {
		if b := r.buffers[i]; b.pristine == 0 {
			if b.pristine, err = r.device.Allocate(b.Bytes()); err != nil {
				return err
			}
			if err := r.device.Upload(b.pristine, b.first); err != nil {
				return err
			}
		}
	}
	for runs := 1; ; {
		if p.batch, err = r.record(p, changed, runs); err != nil {
			return err
		}
		ns, err := r.replay(p.graph, true)
		if p.long = ns > longRunNs; err != nil || ns >= batchNs*0.8 || runs == mostRuns {
			return err
		}
		if err := r.discard(&p.batch); err != nil {
			return err
		}
		runs = min(int(float64(runs)*batchNs/max(ns, 1))+1, mostRuns)
	}
}

func (r *rig) sample(plan Plan, changed []int) (Sample, error) {
	p, err := r.load(plan)
	if err == nil && p.graph == 0 {
		err = r.sizeBatch(p, changed)
	}
	if err != nil {
		return Sample{}, err
	}
	total, err := r.replay(p.graph, !p.long)
	if err != nil {
		return Sample{}, err
	}
	var sample Sample
	sample.Throttling, sample.ThrottlingKnown = r.device.Throttling()
	overhead, err := r.replay(p.overhead, true)
	sample.Ns = max((total-overhead)/float64(p.runs), 1)
	// The next candidate may only read a buffer that this one changed.
	return sample, errors.Join(err, r.queueRestore(changed))
}

func (r *rig) copyRate() (float64, error) {
	const size, rounds = 256 << 20, 9
	from, _ := r.device.Allocate(2 * size)
	if from == 0 {
		return 0, nil
	}
	queue := func() error { return r.device.Copy(from+size, from, size) }
	var times []float64
	for range rounds {
		if err := queue(); err != nil {
			return 0, err
		}
		ns, err := r.device.Time(queue)
		if err != nil {
			return 0, err
		}
		times = append(times, ns)
	}
	slices.Sort(times)
	return 2 * size / times[rounds/2], r.device.Free(from)
}
