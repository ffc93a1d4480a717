package sass

import (
	"strings"

	"github.com/warpvet/warpvet/internal/sass/encoding"
)

// Traits is a set of properties that let an analysis pass over most instructions with one test.
type Traits uint32

// The traits.
const (
	// Unknown instructions are not in the tables.
	Unknown Traits = 1 << iota
	// UnknownTransfer marks an unknown instruction that may be a branch.
	UnknownTransfer
	// Transfer instructions end a block: branches, calls, returns, exits and traps.
	Transfer
	Load
	Store
	Atomic
	Global
	Shared
	Local
	// Generic accesses find their address space at run time.
	Generic
	ConstantLoad
	Texture
	FP16
	FP32
	FP64
	// Transcendental is the special-function unit.
	Transcendental
	Conversion
	Matrix
	// Collective instructions exchange values within a warp.
	Collective
	// Synchronise covers barriers, fences and reconvergence.
	Synchronise
	// Uniform instructions run once per warp.
	Uniform
	Move
	// SecondIndex instructions read threadIdx.y or threadIdx.z.
	SecondIndex
)

// Has reports whether the set has any of the others.
func (t Traits) Has(others Traits) bool { return t&others != 0 }

var traitsOf = func() map[Op]Traits {
	all := map[Op]Traits{}
	for traits, ops := range map[Traits]string{
		Transfer:        "BRA BRX BRXU JMP JMX JMXU CALL CAL JCAL RET EXIT BPT KILL SYNC BRK CONT",
		Load | Global:   "LDG LDGMC LDGSTS UTMALDG UBLKCP",
		Store | Global:  "STG UTMASTG",
		Atomic | Global: "ATOMG REDG UTMAREDG UBLKRED",
		Load | Shared:   "LDS LDSM",
		Store | Shared:  "STS STSM STAS",
		Atomic | Shared: "ATOMS REDAS",
		Load | Local:    "LDL",
		Store | Local:   "STL",
		Load | Generic:  "LD",
		Store | Generic: "ST",
		Atomic:          "ATOM RED",
		ConstantLoad:    "LDC LDCU ULDC",
		Texture | Load:  "TEX TEXS TLD TLDS TLD4 TLD4S TXD TXQ SULD",
		Texture | Store: "SUST SURED SUATOM",
		FP16:            "HADD2 HADD2_32I HMUL2 HMUL2_32I HFMA2 HFMA2_32I HSET2 HSETP2 HMNMX2 VHMNMX",
		FP32:            "FADD FADD32I FADD2 FMUL FMUL32I FMUL2 FFMA FFMA32I FFMA2 FSET FSETP FSEL FCMP FMNMX FMNMX3 FCHK FSWZADD FHADD FHFMA RRO",
		FP64:            "DADD DMUL DFMA DSET DSETP DMNMX",
		Transcendental:  "MUFU",
		Conversion:      "F2F F2FP F2I F2IP I2F I2FP I2I I2IP FRND",
		Collective:      "SHFL VOTE VOTEU MATCH REDUX CREDUX ELECT",
		Move:            "MOV MOV32I UMOV S2R S2UR CS2R CS2UR R2UR",
		Synchronise:     "BAR BSSY BSYNC BREAK WARPSYNC WARPGROUP ENDCOLLECTIVE MEMBAR FENCE ERRBAR DEPBAR LDGDEPBAR SYNCS SSY PBK PCNT PRET YIELD UCGABAR_ARV UCGABAR_WAIT",
	} {
		for op := range strings.FieldsSeq(ops) {
			all[Op(op)] = traits
		}
	}
	return all
}()

func (f *Form) traits() Traits {
	traits := traitsOf[f.Op]
	if strings.HasSuffix(string(f.Op), "MMA") {
		traits |= Matrix
	}
	if strings.HasPrefix(string(f.Op), "U") || f.guard == encoding.UniformPredicate {
		traits |= Uniform
	}
	if len(f.Operands) == 2 && (f.Operands[1].Text == "SR_TID.Y" || f.Operands[1].Text == "SR_TID.Z") {
		traits |= SecondIndex
	}
	return traits
}

// Category is the group under which an instruction is counted in a mix.
func (in *Instruction) Category() string {
	for _, c := range categories {
		if in.Is(c.traits) {
			return c.name
		}
	}
	switch {
	case in.Op == "NOP":
		return "nop"
	case in.Op == "IMAD" && in.multiplyAlias() == ".MOV":
		return "move"
	}
	return "integer"
}

var categories = []struct {
	traits Traits
	name   string
}{
	{Unknown, "unknown"}, {Transfer, "branch"}, {Texture, "texture"}, {Local, "local"}, {Shared, "shared"},
	{Generic, "generic"}, {Global | Atomic, "global"}, {ConstantLoad, "constant"}, {Matrix, "matrix"},
	{FP64, "fp64"}, {FP32, "fp32"}, {FP16, "fp16"}, {Transcendental, "special"}, {Conversion, "convert"},
	{Collective, "warp"}, {Synchronise, "sync"}, {Move, "move"}, {Uniform, "uniform"},
}
