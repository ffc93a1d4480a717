package cubin

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/read/elf64"
)

// firstSpillMarks is the first toolkit known to mark spill instructions.
const firstSpillMarks = 126

func (r *reader) setToolkit(version uint32) {
	r.module.Toolkit = fmt.Sprintf("%d.%d", version/10, version%10)
	r.module.MarksSpills = r.module.MarksSpills || version >= firstSpillMarks
}

// readHeader finds the target and the toolkit, which the two ABIs keep in different places.
func (r *reader) readHeader() error {
	const (
		archSpecificABI7 = 0x800
		archSpecificABI8 = 0x8
		compatSpecific   = 9
	)
	flags, target := r.file.Flags, &r.module.Target
	if r.file.ABIVersion < 8 {
		target.SM = arch.SM(flags & 0xff)
		if target.SM == 90 && flags&archSpecificABI7 != 0 {
			target.Suffix = arch.ArchSpecific
		}
		if r.file.Version > 1 {
			r.setToolkit(r.file.Version)
		}
		return nil
	}
	target.SM = arch.SM(flags >> 8 & 0xff)
	if flags&archSpecificABI8 != 0 {
		target.Suffix = arch.ArchSpecific
	}
	if compat := r.file.Find(".nv.compat"); compat != nil {
		err := r.eachRecord(compat, func(rec record) {
			if rec.id == compatSpecific && rec.value == 1 {
				target.Suffix = arch.ArchSpecific
			}
		})
		if err != nil {
			return fmt.Errorf("section .nv.compat: %w", err)
		}
	}
	if notes := r.file.Find(".note.nv.tkinfo"); notes != nil {
		data, err := r.file.Data(notes)
		if err != nil {
			return err
		}
		r.readToolNotes(data)
	}
	return nil
}

var (
	releaseNumber = regexp.MustCompile(`release (\d{1,3})\.(\d)`)
	familyTarget  = regexp.MustCompile(`-arch[ =]sm_\d+f\b`)
)

// readToolNotes takes the version and command line of ptxas, or of the linker if ptxas left none.
func (r *reader) readToolNotes(data []byte) {
	const (
		noteHeaderSize = 12
		stringsAt      = 24
	)
	for len(data) >= noteHeaderSize {
		ownerSize, size := (uint64(le.Uint32(data))+3)&^3, (uint64(le.Uint32(data[4:]))+3)&^3
		note, ok := elf64.Slice(data, noteHeaderSize+ownerSize, size)
		if !ok || len(note) < stringsAt {
			return
		}
		data = data[noteHeaderSize+ownerSize+size:]
		field := func(index int) []byte { return elf64.CString(note[stringsAt:], le.Uint32(note[4*index:])) }
		if string(field(2)) != "ptxas" && r.module.Options != "" {
			continue
		}
		r.module.Options = strings.TrimSpace(r.intern(field(5)))
		var major, minor uint32
		if _, err := fmt.Sscanf(string(releaseNumber.Find(field(3))), "release %d.%d", &major, &minor); err == nil {
			r.setToolkit(10*major + minor)
		}
		if familyTarget.MatchString(r.module.Options) {
			r.module.Target.Suffix = arch.FamilyOnly
		}
	}
}
