package agent

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
)

func encodePNG(img image.Image) ([]byte, error) {
	if screen, ok := img.(*image.RGBA); ok && !screen.Rect.Empty() && screen.Opaque() {
		return encodeScreen(screen), nil
	}
	var buf bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&buf, img)
	return buf.Bytes(), err
}

// encodeScreen stores each row as its difference from the row above, which on a screen
// is mostly nothing. Package png spends most of its time trying five filters a row.
func encodeScreen(img *image.RGBA) []byte {
	const depth, trueColor, filterUp = 8, 2, 2
	width, height := img.Rect.Dx(), img.Rect.Dy()
	var packed bytes.Buffer
	z, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed) // the level is valid, and a buffer takes every write
	line, above := make([]byte, 1+3*width), make([]byte, 4*width)
	for y := range height {
		row := img.Pix[y*img.Stride:][:4*width]
		clear(line)
		line[0] = filterUp
		subtract(line[1:], row, above)
		_, _ = z.Write(line)
		above = row
	}
	_ = z.Close()

	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(width)), uint32(height))
	file := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", append(header, depth, trueColor, 0, 0, 0))
	return appendChunk(appendChunk(file, "IDAT", packed.Bytes()), "IEND", nil)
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
