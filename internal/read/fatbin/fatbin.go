// Package fatbin reads the containers in which nvcc bundles the cubins and PTX of one translation unit.
package fatbin

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/warpvet/warpvet/internal/arch"
	"github.com/warpvet/warpvet/internal/model"
	"github.com/warpvet/warpvet/internal/read/elf64"
)

var le = binary.LittleEndian

// Magic is the first bytes of every fatbin: its number, version 1 and the header's size.
var Magic = []byte{0x50, 0xed, 0x55, 0xba, 1, 0, HeaderSize, 0}

// HeaderSize is the bytes before a fatbin's first entry.
const HeaderSize = 16

const entryHeaderSize = 64

// The flags of an entry.
const (
	flagDebug        = 0x2
	flagLZ4          = 0x2000
	flagZstd         = 0x8000
	flagObfuscated   = 0x10000
	flagArchSpecific = 0x100000
	flagFamily       = 0x200000
)

// Entry is one image of a fatbin.
type Entry struct {
	Kind   model.Kind
	Target arch.Target
	Debug  bool
	// Options is the ptxas options that are stored with PTX.
	Options string
	// Source is the name of the source file, stored only with line information.
	Source string
	// Obfuscated entries cannot be read.
	Obfuscated bool
	Payload
	// Footprint is the bytes that the entry takes in the file, header and padding included.
	Footprint int
}

var kinds = map[uint16]model.Kind{1: model.PTX, 2: model.Cubin, 8: model.LTO}

// Is reports whether data starts like a fatbin.
func Is(data []byte) bool { return bytes.HasPrefix(data, Magic) }

// Parse reads the fatbin that data starts with, and says how long it is. With an
// error it still returns the entries that came before the damage.
func Parse(data []byte) (entries []Entry, size int, err error) {
	if !Is(data) || len(data) < HeaderSize {
		return nil, 0, errors.New("a fatbin header is cut short or damaged")
	}
	body, whole := elf64.Slice(data, HeaderSize, le.Uint64(data[8:]))
	if !whole {
		body = data[HeaderSize:]
		err = fmt.Errorf("a fatbin of %d bytes has only %d: the file is cut short or damaged", le.Uint64(data[8:]), len(body))
	}
	size = HeaderSize + len(body)
	for len(body) > 0 {
		entry, ok := parseEntry(body)
		if !ok {
			if err == nil {
				err = fmt.Errorf("entry %d of a fatbin has a damaged header", len(entries)+1)
			}
			break
		}
		entries, body = append(entries, entry), body[entry.Footprint:]
	}
	return entries, size, err
}

func parseEntry(data []byte) (Entry, bool) {
	if len(data) < entryHeaderSize {
		return Entry{}, false
	}
	headerSize := uint64(le.Uint32(data[4:]))
	stored, ok := elf64.Slice(data, headerSize, le.Uint64(data[8:]))
	if !ok || headerSize < entryHeaderSize {
		return Entry{}, false
	}
	header, flags := data[:headerSize], le.Uint64(data[40:])
	entry := Entry{
		Kind: model.Foreign, Target: arch.Target{SM: arch.SM(le.Uint16(data[28:]))},
		Debug: flags&flagDebug != 0, Obfuscated: flags&flagObfuscated != 0, Source: textAt(header, 32),
		Payload: Plain(stored), Footprint: len(header) + len(stored),
	}
	if kind, ok := kinds[le.Uint16(data)]; ok {
		entry.Kind = kind
	}
	if at := uint64(le.Uint32(data[20:])); entry.Kind == model.PTX && at != 0 {
		entry.Options = textAt(header, at)
	}
	switch {
	case flags&flagArchSpecific != 0:
		entry.Target.Suffix = arch.ArchSpecific
	case flags&flagFamily != 0:
		entry.Target.Suffix = arch.FamilyOnly
	}
	if flags&(flagLZ4|flagZstd) != 0 {
		entry.Codec, entry.Size = LZ4, le.Uint64(data[56:])
		if flags&flagZstd != 0 {
			entry.Codec = Zstd
		}
		entry.Stored, ok = elf64.Slice(stored, 0, uint64(le.Uint32(data[16:])))
	}
	return entry, ok
}

// textAt reads the text that a pair of offset and length points to.
func textAt(header []byte, pairAt uint64) string {
	pair, ok := elf64.Slice(header, pairAt, 8)
	if !ok {
		return ""
	}
	text, _ := elf64.Slice(header, uint64(le.Uint32(pair)), uint64(le.Uint32(pair[4:])))
	return strings.Trim(string(text), " \x00")
}
