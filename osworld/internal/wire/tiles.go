package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"io"
)

// TileSide is the width and height of a tile, in pixels. A screen travels as the
// tiles that changed: each is its column and row (16 bits each), a byte that says
// whether it is all one color, and then that color or every pixel, as RGBA.
const TileSide = 32

// MaxTileBytes is the length of a whole tile that is not all one color.
const MaxTileBytes = 5 + 4*TileSide*TileSide

// Tile returns the part of a screen that the tile at a column and row covers.
func Tile(at image.Point, screen image.Rectangle) image.Rectangle {
	return image.Rect(0, 0, TileSide, TileSide).Add(at.Mul(TileSide)).Intersect(screen)
}

// AppendTile appends one tile of img to data.
func AppendTile(data []byte, img *image.RGBA, at image.Point) []byte {
	data = binary.LittleEndian.AppendUint16(data, uint16(at.X))
	data = binary.LittleEndian.AppendUint16(data, uint16(at.Y))
	data = append(data, 0)
	start, r := len(data), Tile(at, img.Rect)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		data = append(data, img.Pix[img.PixOffset(r.Min.X, y):][:4*r.Dx()]...)
	}
	if bytes.Equal(data[start:len(data)-4], data[start+4:]) {
		data[start-1] = 1
		return data[:start+4]
	}
	return data
}

// ReadTile reads one tile into img.
func ReadTile(from io.Reader, img *image.RGBA) error {
	var head [5]byte
	if _, err := io.ReadFull(from, head[:]); err != nil {
		return err
	}
	at := image.Pt(int(binary.LittleEndian.Uint16(head[:])), int(binary.LittleEndian.Uint16(head[2:])))
	r := Tile(at, img.Rect)
	if r.Empty() {
		return fmt.Errorf("the tile %v is not on the screen", at)
	}
	if head[4] == 1 {
		if _, err := io.ReadFull(from, head[:4]); err != nil {
			return err
		}
		from = bytes.NewReader(bytes.Repeat(head[:4], r.Dx()*r.Dy()))
	}
	for y := r.Min.Y; y < r.Max.Y; y++ {
		if _, err := io.ReadFull(from, img.Pix[img.PixOffset(r.Min.X, y):][:4*r.Dx()]); err != nil {
			return err
		}
	}
	return nil
}
