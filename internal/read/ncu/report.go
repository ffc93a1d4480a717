package ncu

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/warpvet/warpvet/internal/model"
)

// A report is the magic number, a file header and blocks. A block is a header and a payload
// of cubins and then results. Each header, cubin and result is a message after its 32-bit length.
type reportReader struct {
	in      *bufio.Reader
	handler Handler
	// position counts the bytes read, after decompression.
	position int64
	buffer   []byte
	// names is the string table, which results index and blocks extend. Some reports name the
	// metrics that their rules derive only after the launch, so namesUsed can run ahead of it.
	names     []meaning
	namesUsed uint64
	sources   map[sourceKey]*source
	launches  int
	stopped   bool
}

type sourceKey struct{ process, reference uint64 }

type source struct {
	binary *model.ProfiledBinary
	// entries are the addresses of the functions that had been loaded, by symbol.
	entries map[string]uint64
}

type blockHeader struct {
	sources, results, others, payloadBytes, process uint64
}

const (
	lengthBytes = 4
	// largestMessage is the most that protocol buffers allow.
	largestMessage = 1<<31 - 1
)

func (r *reportReader) read() error {
	const versionField, knownVersion = 1, 7
	r.sources = map[sourceKey]*source{}
	skipped, _ := r.in.Discard(len(reportMagic))
	r.position = int64(skipped)
	header, err := r.message(largestMessage)
	if err != nil {
		return fmt.Errorf("in the file header: %w", err)
	}
	if header.find(versionField); header.bits != knownVersion {
		return fmt.Errorf("the report's format is version %d, and only version %d can be read", header.bits, knownVersion)
	}
	for !r.stopped {
		if _, err := r.in.Peek(1); errors.Is(err, io.EOF) {
			break
		}
		start := r.position
		if err := r.block(); err != nil {
			return fmt.Errorf("in the block at byte %d, where launch %d was next: %w", start, r.launches, err)
		}
	}
	if !r.stopped && r.namesUsed > uint64(len(r.names)) {
		return errors.New("a metric's name is missing from the string table")
	}
	return nil
}

// message reads the next message, which is valid until the one after it.
func (r *reportReader) message(limit int64) (message, error) {
	const firstStep = 1 << 20
	var length [lengthBytes]byte
	if _, err := io.ReadFull(r.in, length[:]); err != nil {
		return message{}, describeCut(err)
	}
	size := int64(binary.LittleEndian.Uint32(length[:]))
	if size+lengthBytes > limit {
		return message{}, fmt.Errorf("a length of %d bytes is more than there is room for", size)
	}
	// The buffer grows with the data that arrives, not with what the length claims.
	for r.buffer = r.buffer[:0]; len(r.buffer) < int(size); {
		have := len(r.buffer)
		step := min(int(size)-have, max(3*have, firstStep))
		r.buffer = slices.Grow(r.buffer, step)[:have+step]
		if _, err := io.ReadFull(r.in, r.buffer[have:]); err != nil {
			return message{}, describeCut(err)
		}
	}
	r.position += lengthBytes + size
	return message{rest: r.buffer, broken: new(bool)}, nil
}

func (r *reportReader) block() error {
	header, err := r.blockHeader()
	if err != nil {
		return err
	}
	end := r.position + int64(header.payloadBytes)
	for range header.sources {
		m, err := r.message(min(end-r.position, largestMessage))
		if err != nil {
			return err
		}
		if r.addSource(m, header.process); *m.broken {
			r.handler.Damaged(fmt.Errorf("in the code that ends at byte %d: %w", r.position, errMalformed))
		}
	}
	for range header.results {
		m, err := r.message(min(end-r.position, largestMessage))
		if err != nil {
			return err
		}
		launch, err := r.launch(m, header.process)
		if r.launches++; err != nil {
			r.handler.Damaged(fmt.Errorf("in launch %d, which ends at byte %d: %w", launch.ID, r.position, err))
		} else if r.stopped = !r.handler.Launch(launch); r.stopped {
			return nil
		}
	}
	if header.others == 0 && r.position != end {
		return errors.New("the payload is not the size that its header gives")
	}
	if header.others > 0 {
		r.launches += int(header.others)
		r.handler.Unsupported(int(header.others))
	}
	_, err = io.CopyN(io.Discard, r.in, end-r.position)
	r.position = end
	return describeCut(err)
}

func (r *reportReader) blockHeader() (header blockHeader, err error) {
	const (
		sources, results, stringTable, payloadBytes, process = 1, 2, 4, 5, 6
		ranges, commandLists, graphs                         = 7, 8, 9
		processID                                            = 1
	)
	m, err := r.message(largestMessage)
	if err != nil {
		return header, err
	}
	if len(m.rest) == 0 {
		return header, errors.New("the block's header is empty")
	}
	for m.next() {
		switch count := uint64(uint32(m.bits)); m.number {
		case sources:
			header.sources = count
		case results:
			header.results = count
		case ranges, commandLists, graphs:
			header.others += count
		case payloadBytes:
			header.payloadBytes = count
		case stringTable:
			r.addNames(m.inner())
		case process:
			info := m.inner()
			info.find(processID)
			header.process = info.bits
		}
	}
	if *m.broken || (header.sources+header.results+header.others)*lengthBytes > header.payloadBytes {
		return header, errMalformed
	}
	return header, nil
}

func (r *reportReader) addNames(table message) {
	const entry = 1
	for table.find(entry) {
		r.names = append(r.names, meaningOf(string(table.bytes)))
	}
}

func (r *reportReader) addSource(m message, process uint64) {
	const (
		reference, cubin, relocations = 1, 4, 9
		function, symbol, address     = 1, 1, 2
	)
	key, s := sourceKey{process: process}, &source{entries: map[string]uint64{}}
	for m.next() {
		switch m.number {
		case reference:
			key.reference = m.bits
		case cubin:
			s.binary = r.intern(m.bytes)
		case relocations:
			for list := m.inner(); list.find(function); {
				entry := list.inner()
				entry.find(symbol)
				if name := string(entry.bytes); entry.find(address) {
					s.entries[name] = entry.bits
				}
			}
		}
	}
	switch known := r.sources[key]; {
	case *m.broken:
	case known != nil && s.binary == nil:
		// Functions that are loaded later are announced without the cubin.
		maps.Copy(known.entries, s.entries)
	default:
		r.sources[key] = s
	}
}

// intern keeps one copy of a cubin, which a report can repeat for each kernel and process.
func (r *reportReader) intern(data []byte) *model.ProfiledBinary {
	if len(data) == 0 {
		return nil
	}
	for _, known := range r.sources {
		if known.binary != nil && bytes.Equal(known.binary.Data, data) {
			return known.binary
		}
	}
	return &model.ProfiledBinary{Data: bytes.Clone(data)}
}
