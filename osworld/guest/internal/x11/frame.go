package x11

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/draw"
	"math/bits"
	"slices"
	"time"

	"github.com/jezek/xgb/damage"
	"github.com/jezek/xgb/shm"
	"github.com/jezek/xgb/xfixes"
	"github.com/jezek/xgb/xproto"
	"golang.org/x/sys/unix"

	"bench/osworld/internal/wire"
)

// A Frame is a copy of the screen that is kept up to date a tile at a time. A
// Display has one at most.
type Frame struct {
	d   *Display
	img *image.RGBA
	// raw holds the same pixels as the X server gave them, which are quicker to compare.
	raw []byte
	// shared is the memory that the X server writes into, or nil if it cannot.
	shared  []byte
	segment shm.Seg
	// version counts refreshes that found a change, and changed holds each tile's
	// last. It starts from the clock, so that no two frames have one in common.
	version uint64
	changed map[image.Point]uint64
}

// NewFrame returns a Frame that has yet to be refreshed.
func (d *Display) NewFrame() *Frame { return &Frame{d: d, img: &image.RGBA{}} }

// Release frees the shared memory.
func (f *Frame) Release() {
	if f.shared != nil {
		shm.Detach(f.d.conn, f.segment)
		_ = unix.SysvShmDetach(f.shared) // it is attached, so this cannot fail
		f.shared = nil
	}
}

func (f *Frame) resize(size image.Point) {
	f.Release()
	f.img = image.NewRGBA(image.Rectangle{Max: size})
	f.raw = nil
	f.version, f.changed = uint64(time.Now().UnixMicro()), map[image.Point]uint64{}
	if shm.Init(f.d.conn) != nil {
		return
	}
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, len(f.img.Pix), unix.IPC_CREAT|0o600)
	if err != nil {
		return
	}
	// The memory then lasts only as long as someone has it attached.
	defer func() { _, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) }()
	if f.segment, err = shm.NewSegId(f.d.conn); err != nil {
		return
	}
	if f.shared, err = unix.SysvShmAttach(id, 0, 0); err != nil {
		return
	}
	if shm.AttachChecked(f.d.conn, f.segment, uint32(id), false).Check() != nil {
		f.Release()
	}
}

// grab returns the pixels of r, four bytes each with blue first.
func (f *Frame) grab(r image.Rectangle) ([]byte, error) {
	root, x, y, w, h := xproto.Drawable(f.d.root), int16(r.Min.X), int16(r.Min.Y), uint16(r.Dx()), uint16(r.Dy())
	var data []byte
	if f.shared != nil {
		reply, err := shm.GetImage(f.d.conn, root, x, y, w, h, ^uint32(0), xproto.ImageFormatZPixmap, f.segment, 0).Reply()
		if reply == nil {
			return nil, lost(err)
		}
		data = f.shared[:reply.Size]
	} else {
		reply, err := xproto.GetImage(f.d.conn, xproto.ImageFormatZPixmap, root, x, y, w, h, ^uint32(0)).Reply()
		if reply == nil {
			return nil, lost(err)
		}
		data = reply.Data
	}
	if len(data) != 4*r.Dx()*r.Dy() {
		return nil, errors.New("the display must have 24 bits of color in 32-bit pixels")
	}
	return data, nil
}

// Refresh reads the screen where it was drawn on or, with whole set, everywhere.
// It returns the part of each tile that really changed: programs and compositors
// draw far more than they change.
func (f *Frame) Refresh(whole bool) ([]image.Rectangle, error) {
	size, err := f.d.Size()
	if err != nil {
		return nil, err
	}
	f.d.mu.Lock()
	area := f.d.damaged
	f.d.damaged = image.Rectangle{}
	f.d.mu.Unlock()
	if size != f.img.Rect.Max {
		f.resize(size)
		whole = true
	}
	area = area.Intersect(f.img.Rect)
	if whole {
		area = f.img.Rect
	} else if area.Empty() {
		return nil, nil
	}
	damage.Subtract(f.d.conn, f.d.damage, 0, 0)
	data, err := f.grab(area)
	if err != nil {
		return nil, err
	}
	return f.merge(area, data), nil
}

func (f *Frame) merge(area image.Rectangle, data []byte) []image.Rectangle {
	first := f.raw == nil
	if first {
		f.raw = make([]byte, len(f.img.Pix))
	}
	across := f.img.Rect.Dx()/wire.TileSide + 1
	parts := make([]image.Rectangle, across*(f.img.Rect.Dy()/wire.TileSide+1)) // by tile
	for y, size := area.Min.Y, 4*area.Dx(); y < area.Max.Y; y, data = y+1, data[size:] {
		start := f.img.PixOffset(area.Min.X, y)
		row, raw, pix := data[:size], f.raw[start:][:size], f.img.Pix[start:][:size]
		if !first && bytes.Equal(raw, row) {
			continue
		}
		for x := area.Min.X; x < area.Max.X; x = (x/wire.TileSide + 1) * wire.TileSide {
			tile := image.Pt(x, y).Div(wire.TileSide)
			from, to := 4*(x-area.Min.X), 4*(min((tile.X+1)*wire.TileSide, area.Max.X)-area.Min.X)
			if !first && bytes.Equal(raw[from:to], row[from:to]) {
				continue
			}
			if left, right := convert(pix[from:to], row[from:to]); left < right {
				part := &parts[tile.Y*across+tile.X]
				*part = part.Union(image.Rect(x+left, y, x+right, y+1))
			}
		}
		copy(raw, row)
	}
	if parts = slices.DeleteFunc(parts, image.Rectangle.Empty); len(parts) > 0 {
		f.version++
	}
	for _, part := range parts {
		f.changed[part.Min.Div(wire.TileSide)] = f.version
	}
	return parts
}

// convert writes the X server's pixels over pix, and returns the span of those that
// this changed.
func convert(pix, raw []byte) (left, right int) {
	for i := 0; len(raw) >= 4 && len(pix) >= 4; i, pix, raw = i+1, pix[4:], raw[4:] {
		p := 0xff000000 | bits.ReverseBytes32(binary.LittleEndian.Uint32(raw))>>8
		if p == binary.LittleEndian.Uint32(pix) {
			continue
		}
		if right == 0 {
			left = i
		}
		right = i + 1
		binary.LittleEndian.PutUint32(pix, p)
	}
	return left, right
}

// Size returns the screen's size at the last refresh.
func (f *Frame) Size() image.Point { return f.img.Rect.Max }

// Blank reports whether r is on the screen, and all one color.
func (f *Frame) Blank(r image.Rectangle) bool {
	if r.Empty() || !r.In(f.img.Rect) {
		return false
	}
	row := func(y int) []byte { return f.img.Pix[f.img.PixOffset(r.Min.X, y):][:4*r.Dx()] }
	top := row(r.Min.Y)
	for y := r.Min.Y + 1; y < r.Max.Y; y++ {
		if !bytes.Equal(row(y), top) {
			return false
		}
	}
	return bytes.Equal(top[4:], top[:len(top)-4])
}

// Tiles encodes the tiles that have changed since an earlier version, which are all
// of them for a version that this frame never had.
func (f *Frame) Tiles(since uint64) (version uint64, count int, data []byte) {
	var tiles []image.Point
	for tile, at := range f.changed {
		if at > since || since > f.version {
			tiles = append(tiles, tile)
		}
	}
	data = make([]byte, 0, len(tiles)*wire.MaxTileBytes)
	for _, tile := range tiles {
		data = wire.AppendTile(data, f.img, tile)
	}
	return f.version, len(tiles), data
}

// Copy returns a copy of the frame.
func (f *Frame) Copy() *image.RGBA {
	return &image.RGBA{Pix: slices.Clone(f.img.Pix), Stride: f.img.Stride, Rect: f.img.Rect}
}

// WithCursor returns a copy of the frame with the mouse's cursor drawn in.
func (f *Frame) WithCursor() image.Image {
	img := f.Copy()
	c, _ := xfixes.GetCursorImage(f.d.conn).Reply()
	if c == nil { // there is none until a program sets one
		return img
	}
	cursor := image.NewRGBA(rect(c.X-int16(c.Xhot), c.Y-int16(c.Yhot), c.Width, c.Height))
	for i, argb := range c.CursorImage {
		binary.BigEndian.PutUint32(cursor.Pix[4*i:], argb<<8|argb>>24)
	}
	draw.Draw(img, cursor.Rect, cursor, cursor.Rect.Min, draw.Over)
	return img
}
