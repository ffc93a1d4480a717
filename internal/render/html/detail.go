package html

import "github.com/warpvet/warpvet/internal/render/doc"

// Detail is the part of an entry that is unpacked only when it is opened.
type Detail struct {
	Words  *doc.Page `json:"words,omitempty"`
	Charts []Chart   `json:"charts,omitempty"`
	// Aligned is the instructions of two builds, side by side.
	Aligned []AlignedRow `json:"aligned,omitempty"`
	// Listings are alternatives, such as the new and the old build. The offsets of findings lie in the first.
	Listings []*Listing `json:"listings,omitempty"`
}

// AlignedRow is an instruction of either build or of both. The text of a missing one is empty.
type AlignedRow struct {
	OldOffset uint32 `json:"a"`
	Old       string `json:"old,omitempty"`
	NewOffset uint32 `json:"b"`
	New       string `json:"new,omitempty"`
	Renamed   bool   `json:"renamed,omitempty"`
}

// Listing is one function's machine code, and what follows from it.
type Listing struct {
	Label     string    `json:"label,omitempty"`
	Registers int       `json:"registers"`
	Words     *doc.Page `json:"words"`
	Charts    []Chart   `json:"charts,omitempty"`
	// Caveats qualify all of the listing.
	Caveats []string `json:"caveats,omitempty"`

	// These have an element for each instruction. An offset is Steps summed up to it, which compresses better.
	Steps []uint32 `json:"steps"`
	Text  []string `json:"text"`
	Live  []int    `json:"live"`
	Stall []int    `json:"stall"`
	Depth []int    `json:"depth"`
	// Place indexes Places, or is -1.
	Place    []int     `json:"place"`
	Measured *Measured `json:"measured,omitempty"`

	// These are by the index of an instruction; a jump gives that of another.
	Labels  map[int]string `json:"labels"`
	Remarks map[int]string `json:"remarks"`
	Jumps   map[int]int    `json:"jumps"`
	Cold    []Span         `json:"cold,omitempty"`
	Loops   []Span         `json:"loops,omitempty"`
	// Path is the instructions that an estimate of the pace is for.
	Path []Span `json:"path,omitempty"`
	Peak int    `json:"peak"`

	Places []Place      `json:"places,omitempty"`
	Files  []SourceFile `json:"files,omitempty"`
}

// Span is the indexes of a first and a last instruction.
type Span [2]int

// Measured is a profile's counts for each instruction. The samples of a reason are part of Samples.
type Measured struct {
	Executed []uint64 `json:"executed"`
	Lanes    []Number `json:"lanes"`
	Samples  []uint64 `json:"samples"`
	Memory   []uint64 `json:"memory"`
	Fetch    []uint64 `json:"fetch"`
	Barrier  []uint64 `json:"barrier"`
}

// Place is a line of one of the files, and the place that it was inlined into, or -1.
type Place struct {
	File   int `json:"file"`
	Line   int `json:"line"`
	Caller int `json:"caller"`
}

// SourceFile has the lines that became code and some around them. Without the file, it has only the numbers of the former.
type SourceFile struct {
	Path    string   `json:"path"`
	Numbers []int    `json:"numbers"`
	Text    []string `json:"text,omitempty"`
}
