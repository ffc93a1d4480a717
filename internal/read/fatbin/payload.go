package fatbin

import (
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codec is how a payload is compressed.
type Codec string

// The codecs.
const (
	None Codec = "none"
	LZ4  Codec = "lz4"
	Zstd Codec = "zstd"
)

// MaxImageBytes is the largest decompressed image that is read.
const MaxImageBytes = 1 << 30

// Payload is an image as the file holds it.
type Payload struct {
	Stored []byte
	Codec  Codec
	// Size is the bytes after decompression, as the file claims.
	Size uint64
}

// Plain is a payload that is not compressed.
func Plain(data []byte) Payload { return Payload{data, None, uint64(len(data))} }

// The most that each codec can expand its input: a claim beyond it is false.
var greatestRatio = map[Codec]uint64{LZ4: 255, Zstd: 1 << 15}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(MaxImageBytes))
})

// Open gives the image's bytes, decompressing into the buffer, which it grows as needed.
func (p Payload) Open(buffer *[]byte) ([]byte, error) {
	switch {
	case p.Codec == None:
		return p.Stored, nil
	case p.Size > greatestRatio[p.Codec]*uint64(len(p.Stored)):
		return nil, fmt.Errorf("%d compressed bytes cannot hold the %d that the header claims", len(p.Stored), p.Size)
	case p.Size > MaxImageBytes:
		return nil, fmt.Errorf("an image of %d bytes is past the limit of 1 GiB", p.Size)
	}
	// The decoders copy in whole words, and run faster with room to overshoot.
	const slack = 64
	if size := int(p.Size) + slack; cap(*buffer) < size {
		*buffer = make([]byte, size+size/8)
	}
	data, err := p.decompress((*buffer)[:int(p.Size)+slack])
	if err == nil && uint64(len(data)) != p.Size {
		err = errors.New("its size is not what the header claims")
	}
	if err != nil {
		return nil, fmt.Errorf("the %s data is damaged: %w", p.Codec, err)
	}
	return data, nil
}

func (p Payload) decompress(buffer []byte) ([]byte, error) {
	if p.Codec == LZ4 {
		size, err := lz4.UncompressBlock(p.Stored, buffer)
		return buffer[:max(size, 0)], err
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(p.Stored, buffer[:0:len(buffer)])
}
