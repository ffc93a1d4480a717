package arch

import "math"

// Launch is what one block of a kernel asks of an SM.
type Launch struct {
	Threads, Registers int
	// SharedBytes is static plus dynamic, without the driver's reserve.
	SharedBytes int
	Barriers    int
}

// Resource is something that bounds the resident blocks.
type Resource string

// The resources, in the order in which they are reported.
const (
	Warps        Resource = "warps"
	Registers    Resource = "registers"
	SharedMemory Resource = "shared"
	Blocks       Resource = "blocks"
	Barriers     Resource = "barriers"
	// LaunchBound forbids a block larger than the kernel was compiled for.
	LaunchBound Resource = "launch bound"
)

// Occupancy is how much of a launch fits on one SM. No blocks means that it cannot launch.
type Occupancy struct {
	Blocks, Warps int
	// LimitedBy lists every resource that allows no further block.
	LimitedBy []Resource
}

// Occupancy assumes the largest shared-memory carve-out, as the driver's calculator does.
func (l *Limits) Occupancy(launch Launch) Occupancy { return l.OccupancyWith(launch, l.SharedPerSM) }

// OccupancyWith is the occupancy under a preferred carve-out, in bytes.
func (l *Limits) OccupancyWith(launch Launch, carveout int) Occupancy {
	bounds := l.bounds(launch, carveout)
	blocks := min(bounds[0], bounds[1], bounds[2], bounds[3], bounds[4])
	result := Occupancy{Blocks: blocks, Warps: blocks * warpsOf(launch.Threads)}
	for i, resource := range []Resource{Warps, Registers, SharedMemory, Blocks, Barriers} {
		if bounds[i] == blocks {
			result.LimitedBy = append(result.LimitedBy, resource)
		}
	}
	return result
}

// ResidentBlocks is Occupancy.Blocks alone.
func (l *Limits) ResidentBlocks(launch Launch) int {
	bounds := l.bounds(launch, l.SharedPerSM)
	return min(bounds[0], bounds[1], bounds[2], bounds[3], bounds[4])
}

const unlimited = math.MaxInt

func (l *Limits) bounds(launch Launch, carveout int) [5]int {
	byWarps, byBarriers := l.WarpsPerSM/warpsOf(launch.Threads), unlimited
	if launch.Threads > l.ThreadsPerBlock {
		byWarps = 0
	}
	if l.BarriersPerSM > 0 && launch.Barriers > 0 {
		byBarriers = l.BarriersPerSM / launch.Barriers
	}
	return [5]int{byWarps, l.blocksByRegisters(launch, l.Partitions), l.blocksByShared(launch, carveout), l.BlocksPerSM, byBarriers}
}

func warpsOf(threads int) int { return max(1, (threads+WarpSize-1)/WarpSize) }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func (l *Limits) blocksByRegisters(launch Launch, partitions int) int {
	warps := warpsOf(launch.Threads)
	switch {
	case launch.Registers == 0:
		return unlimited
	case launch.Registers > l.RegistersPerThread:
		return 0
	case l.SM < 20:
		return l.RegistersPerSM / roundUp(roundUp(warps, partitions)*WarpSize*launch.Registers, l.RegisterUnit)
	case partitions == 2 && l.SM == 60 && l.blocksByRegisters(launch, 4) == 0:
		// 6.0 refuses what the other Pascal parts could not launch.
		return 0
	}
	perWarp := roundUp(launch.Registers*WarpSize, l.RegisterUnit)
	if perWarp*roundUp(warps, partitions) > l.RegistersPerBlock {
		return 0
	}
	return l.RegistersPerSM / partitions / perWarp * partitions / warps
}

func (l *Limits) sharedPerBlock(launch Launch) int {
	return roundUp(launch.SharedBytes+l.SharedReserved, l.SharedUnit)
}

func (l *Limits) blocksByShared(launch Launch, carveout int) int {
	switch perBlock := l.sharedPerBlock(launch); {
	case perBlock == 0:
		return unlimited
	case perBlock > l.SharedPerBlock+l.SharedReserved:
		return 0
	default:
		return l.SharedFor(launch, carveout) / perBlock
	}
}

// SharedFor is the shared memory that the driver sets aside, given a preference in
// bytes. It rounds up to a size that the SM has, and to one in which a block fits.
func (l *Limits) SharedFor(launch Launch, preferred int) int {
	needed := l.sharedPerBlock(launch)
	for _, size := range l.Carveouts {
		switch {
		case size*KiB < preferred:
		case size*KiB >= needed:
			return min(size*KiB, l.SharedPerSM)
		case l.SM < 70:
			return l.SharedPerSM
		}
	}
	return l.SharedPerSM
}

// RegisterStep is the most registers with which one more block fits, or false if fewer do not help.
func (l *Limits) RegisterStep(launch Launch) (Launch, bool) {
	blocks := l.ResidentBlocks(launch)
	for launch.Registers > 1 {
		if launch.Registers--; l.ResidentBlocks(launch) > blocks {
			return launch, true
		}
	}
	return launch, false
}

// SharedStep is the most shared memory with which one more block fits, or false if less does not help.
func (l *Limits) SharedStep(launch Launch) (Launch, bool) {
	blocks := l.ResidentBlocks(launch)
	launch.SharedBytes = min(l.SharedPerSM/(blocks+1)/l.SharedUnit*l.SharedUnit-l.SharedReserved, l.SharedPerBlock)
	return launch, launch.SharedBytes >= 0 && l.ResidentBlocks(launch) > blocks
}

// RegisterHeadroom is the most registers that cost no resident block.
func (l *Limits) RegisterHeadroom(launch Launch) int {
	blocks := l.ResidentBlocks(launch)
	for launch.Registers < l.RegistersPerThread {
		if launch.Registers++; l.ResidentBlocks(launch) < blocks {
			return launch.Registers - 1
		}
	}
	return launch.Registers
}

// BestBlock is the largest block, of at most launch.Threads, that keeps the most
// warps resident. It is 0 if none can launch.
func (l *Limits) BestBlock(launch Launch) int {
	best, most := 0, 0
	for launch.Threads = min(launch.Threads, l.ThreadsPerBlock); launch.Threads > 0; launch.Threads = (launch.Threads - 1) / WarpSize * WarpSize {
		if threads := l.ResidentBlocks(launch) * launch.Threads; threads > most {
			best, most = launch.Threads, threads
		}
	}
	return best
}

// LargestBlock is the most threads that a block of so many registers can have.
func (l *Limits) LargestBlock(registers int) int {
	threads := l.ThreadsPerBlock
	for threads > 0 && l.ResidentBlocks(Launch{Threads: threads, Registers: registers}) == 0 {
		threads -= WarpSize
	}
	return threads
}
