// Package model holds what readers produce and analyses consume: modules,
// functions, source locations and findings.
package model

import (
	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/ptx"
)

// Kind is the form in which a module holds its code.
type Kind string

// The kinds of module.
const (
	Cubin Kind = "cubin"
	PTX   Kind = "ptx"
	LTO   Kind = "lto"
	// BuildLog modules have resource figures and no code.
	BuildLog Kind = "log"
	Foreign  Kind = "unknown"
)

// Origin is where a module was found.
type Origin struct {
	// File is the path on disk, as the user gave it or below a directory they gave.
	File string
	// Member is the path within archives, outermost first, joined by "!".
	Member string
	// Unit numbers the fatbins of a file or member from 1; each is about one translation unit.
	Unit int
}

func (o Origin) String() string {
	if o.Member == "" {
		return o.File
	}
	return o.File + "!" + o.Member
}

// Module is the device code of one translation unit for one target. Its code and
// details point into a buffer that is reused once the module has been analysed.
type Module struct {
	Origin
	Kind   Kind
	Target arch.Target
	// Toolkit is a version such as "12.9", or empty if not recorded.
	Toolkit string
	// Options is the ptxas command line, where recorded.
	Options string
	// Debug is true for -G, and not for -lineinfo.
	Debug bool
	// Unlinked code (-rdc) has provisional register and stack figures.
	Unlinked bool
	// MarksSpills is true if the compiler was one that fills Function.Spills.
	MarksSpills bool
	// Functions has one entry per code section.
	Functions []*Function
	// Unread has each kernel and code section that is not among Functions.
	Unread  []Unread
	Details Details

	bySymbol map[string]*Function
}

// Unread is code that a reader found and cannot present as a function.
type Unread struct {
	// Name is a kernel's symbol or a section's name.
	Name, Reason string
}

// Find is the module's function with a symbol, or nil.
func (m *Module) Find(symbol string) *Function {
	if m.bySymbol == nil {
		m.bySymbol = make(map[string]*Function, len(m.Functions))
		for _, f := range m.Functions {
			m.bySymbol[f.Symbol] = f
		}
	}
	return m.bySymbol[symbol]
}

// CallsOf is the Calls of a function of the module, or nil.
func (m *Module) CallsOf(symbol string) []string {
	if f := m.Find(symbol); f != nil {
		return f.Calls
	}
	return nil
}

// Details is the parts of a cubin that are read only on demand.
type Details interface {
	// Annotate fills in a function's Spills and BranchTargets.
	Annotate(*Function)
	// LaneMasks maps the offsets of a function's __syncwarp and other _sync operations to the register that holds the mask, or to -1.
	// The compiler lists them even where it has left no more than a NOP.
	LaneMasks(*Function) map[uint32]int
	// Lines maps a function's code to its source; it is empty without line information.
	Lines(*Function) LineTable
	// PTXLines maps a function's code to lines of the PTX text, which is given from line 1.
	PTXLines(*Function) (LineTable, []string)
	// References names the symbols that instructions refer to, by instruction offset.
	References(*Function) map[uint32]string
	// Imports names the symbols whose addresses lie in abi.AddressBank, by offset.
	Imports() map[uint32]string
	// DebugBytes is the size of the debug and line sections.
	DebugBytes() int
	// Program is what a loader needs.
	Program() (*Program, error)
}

// Function is a kernel or a separately compiled device function.
type Function struct {
	Symbol string
	Kernel bool
	Resources
	// Calls names the functions that the binary says it calls, its own parts included.
	Calls []string

	// FrameBytes is the stack that the function takes itself.
	FrameBytes int

	Code []byte
	// Tables is abi.CompilerBank, where the compiler keeps the literals and jump tables of this code.
	Tables []byte
	// Parts are the device functions placed inside this code section, in order.
	Parts []Part
	// Spills and BranchTargets are empty until Details.Annotate.
	// Spills are the offsets of marked spill instructions; a huge kernel's list is cut short.
	Spills []uint32
	// BranchTargets lists where indirect branches can go, in the order of the branches.
	BranchTargets []BranchTarget
	// Body is set in place of Code in a PTX module.
	Body *ptx.Function
}

// Resources is what a function takes of an SM, and what is recorded about its launch.
type Resources struct {
	Registers int
	// StackBytes includes callees. It is 0 if StackUnknown, and is recorded only for a kernel that is linked.
	StackBytes   int
	StackUnknown bool
	// SharedBytes is static shared memory, without the driver's reserve.
	SharedBytes int
	// ConstantBytes is the function's own banks: parameters, the driver's area and compiler tables.
	ConstantBytes int
	CodeBytes     int
	Barriers      int
	// VirtualResources is what a block reserves for its use of tensor memory.
	VirtualResources int
	// RegisterCap is the limit that the compiler worked under, 0 if none.
	RegisterCap int
	// MaxThreads is the launch bound, 0 if none.
	MaxThreads int
	// RequiredBlock is the only shape that the kernel may be launched with, if any.
	RequiredBlock Block
	// DynamicSharedBytes is known only from a Triton kernel's metadata.
	DynamicSharedBytes int
	// ParameterBase is where the parameters start in abi.ParameterBank.
	ParameterBase int
	Parameters    []Parameter
}

// Parameter is the place of one kernel argument.
type Parameter struct {
	Offset int `json:"offset"`
	Bytes  int `json:"bytes"`
}

// ParameterBytes is the size of the parameter list.
func (r *Resources) ParameterBytes() int {
	size := 0
	for _, p := range r.Parameters {
		size = max(size, p.Offset+p.Bytes)
	}
	return size
}

// Part is a device function inside another function's code section.
type Part struct {
	Symbol string
	Offset uint32
}

// A BranchTarget is the offset of an indirect branch, and one that it can go to.
type BranchTarget struct{ Branch, Target uint32 }
