package agent

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"hash/maphash"
	"image"
	"image/png"
	"runtime"
	"sync"
)

func encodePNG(img image.Image) ([]byte, error) {
	if screen, ok := img.(*image.RGBA); ok && !screen.Rect.Empty() {
		if file := encodeScreen(screen); file != nil {
			return file, nil
		}
	}
	var buf bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&buf, img)
	return buf.Bytes(), err
}

// encodeScreen returns nil unless img is opaque. One screen mostly repeats the last, so it is
// compressed in bands of rows, and a band that was seen lately is not compressed again.
func encodeScreen(img *image.RGBA) []byte {
	const depth, trueColor, bandHeight = 8, 2, 32
	stream, sum := []byte{0x78, 0x01}, uint32(1) // zlib's header, and the checksum of nothing
	for y := img.Rect.Min.Y; y < img.Rect.Max.Y; y += bandHeight {
		b, ok := bandOf(img.SubImage(image.Rect(img.Rect.Min.X, y, img.Rect.Max.X, y+bandHeight)).(*image.RGBA))
		if !ok {
			return nil
		}
		stream, sum = append(stream, b.packed...), joinAdler(sum, b.sum, b.length)
	}
	stream = binary.BigEndian.AppendUint32(append(stream, 1, 0, 0, 0xff, 0xff), sum) // an empty final block

	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(img.Rect.Dx())), uint32(img.Rect.Dy()))
	file := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", append(header, depth, trueColor, 0, 0, 0))
	return appendChunk(appendChunk(file, "IDAT", stream), "IEND", nil)
}

// A band is some rows as blocks of DEFLATE that need nothing before them, with the length
// and the Adler-32 of what they unpack to.
type band struct {
	packed []byte
	length int
	sum    uint32
}

type bandKey struct {
	size image.Point
	hash uint64
}

const maxBandBytes = 8 << 20

var (
	bandSeed = maphash.MakeSeed()
	bands    struct {
		sync.Mutex
		seen  map[bandKey]band
		bytes int
	}
	// compressors are slow to make, and a sync.Pool would lose them between two screens.
	compressors = make(chan *flate.Writer, runtime.NumCPU())
)

func bandOf(rows *image.RGBA) (band, bool) {
	key := bandKey{rows.Rect.Size(), maphash.Bytes(bandSeed, rows.Pix[:rows.PixOffset(rows.Rect.Max.X, rows.Rect.Max.Y-1)])}
	key.hash += uint64(rows.Stride)
	bands.Lock()
	b, ok := bands.seen[key]
	bands.Unlock()
	if ok || !rows.Opaque() {
		return b, ok
	}
	z := takeCompressor()
	b = pack(z, rows)
	select {
	case compressors <- z:
	default:
	}
	bands.Lock()
	defer bands.Unlock()
	if bands.bytes += cap(b.packed); bands.seen == nil || bands.bytes > maxBandBytes {
		bands.seen, bands.bytes = map[bandKey]band{}, cap(b.packed)
	}
	bands.seen[key] = b
	return b, true
}

func takeCompressor() *flate.Writer {
	select {
	case z := <-compressors:
		return z
	default:
		z, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
		return z
	}
}

// pack stores each row but the first as its difference from the row above, which on a screen
// is mostly nothing. Package png spends most of its time trying five filters a row.
func pack(z *flate.Writer, rows *image.RGBA) band {
	const filterNone, filterUp = 0, 2
	var packed bytes.Buffer
	z.Reset(&packed) // a buffer takes every write
	width, sum := rows.Rect.Dx(), adler32.New()
	line, above, filter := make([]byte, 1+3*width), make([]byte, 4*width), byte(filterNone)
	for y := range rows.Rect.Dy() {
		row := rows.Pix[y*rows.Stride:][:4*width]
		clear(line)
		line[0] = filter
		subtract(line[1:], row, above)
		_, _ = z.Write(line)
		_, _ = sum.Write(line)
		above, filter = row, filterUp
	}
	_ = z.Flush()
	return band{packed.Bytes(), rows.Rect.Dy() * len(line), sum.Sum32()}
}

// joinAdler returns the Adler-32 of two pieces, from theirs and the second one's length.
func joinAdler(first, second uint32, length int) uint32 {
	const prime = 65521
	carried := uint64(first&0xffff) + prime - 1
	low := (carried + uint64(second&0xffff)) % prime
	high := (uint64(first>>16) + uint64(second>>16) + carried*uint64(length)) % prime
	return uint32(high<<16 | low)
}

// subtract writes the differences of two RGBA rows into rgb, which holds zeros.
func subtract(rgb, row, above []byte) {
	const span = 32 // pixels that are compared at once
	for x, width := 0, len(row)/4; x < width; x += span {
		end := min(x+span, width)
		a, b, out := row[4*x:4*end], above[4*x:4*end], rgb[3*x:3*end]
		if bytes.Equal(a, b) {
			continue
		}
		for ; len(out) >= 3; a, b, out = a[4:], b[4:], out[3:] {
			out[0], out[1], out[2] = a[0]-b[0], a[1]-b[1], a[2]-b[2]
		}
	}
}

func appendChunk(file []byte, kind string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, kind...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
