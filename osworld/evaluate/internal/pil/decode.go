package pil

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"path/filepath"

	"bench/osworld/evaluate/internal/bounded"
)

// Open reads an image file, whatever its name says that it is.
func Open(path string) (*Image, error) {
	data, err := bounded.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return m, nil
}

// Decode gives an image the mode that Image.open would. It takes the first frame of
// an animation and ignores EXIF rotation. CMYK becomes RGB, and 16-bit gray is
// clipped to L.
func Decode(data []byte) (*Image, error) {
	if bytes.HasPrefix(data, []byte("GIF8")) {
		return decodeGIF(data)
	}
	src, format, err := bounded.DecodeImage(data)
	if err != nil {
		return nil, err
	}
	if src.Bounds().Empty() {
		return nil, fmt.Errorf("the %s image has no pixels", format)
	}
	mode, keyed := modeOf(src), false
	if format == "png" {
		mode, keyed = pngMode(data)
	} else if rgba, ok := src.(*image.NRGBA); ok && format != "tiff" && rgba.Opaque() {
		mode = RGB // Go gives some BMP and WebP images an alpha that their files lack
	}
	if paletted, ok := src.(*image.Paletted); ok {
		m := fromPaletted(paletted, src.Bounds(), 0)
		m.Keyed = keyed
		if format == "bmp" && isGrayRamp(paletted.Palette) {
			m.Mode = L
		}
		return m, nil
	}
	m, at := New(mode, src.Bounds().Size()), colorReader(src, format)
	m.Keyed = keyed
	for i := range m.Len() {
		c := at(i%m.Size.X, i/m.Size.X)
		if m.set(i, c); keyed && c.A == 0 {
			m.key = &color.NRGBA{c.R, c.G, c.B, 255}
		}
	}
	return m, nil
}

// A Header is what Image.open knows before it reads any pixel.
type Header struct {
	Size         image.Point
	Alpha, Keyed bool
}

// ParseHeader reads a PNG or JPEG image as far as the start of its pixels.
func ParseHeader(data []byte) (h Header, ok bool) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	start, known := map[string]string{"png": "IDAT", "jpeg": "\xff\xda"}[format]
	if err != nil || !known || !bytes.Contains(data, []byte(start)) {
		return h, false
	}
	h.Size = image.Pt(config.Width, config.Height)
	if format == "png" {
		mode, keyed := pngMode(data)
		h.Alpha, h.Keyed = mode.HasAlpha(), keyed
	}
	return h, true
}

func modeOf(src image.Image) Mode {
	switch src.(type) {
	case *image.Gray, *image.Gray16:
		return L
	case *image.NRGBA, *image.NRGBA64, *image.NYCbCrA:
		return RGBA
	}
	return RGB
}

// pngMode reads the header of a valid PNG, and looks for its transparency chunk.
func pngMode(data []byte) (mode Mode, keyed bool) {
	const signature, depthAt, typeAt, framing = 8, 24, 25, 12
	mode = map[byte]Mode{0: L, 2: RGB, 3: P, 4: LA, 6: RGBA}[data[typeAt]]
	if mode == L && data[depthAt] == 1 {
		mode = Bilevel
	} else if mode == LA && data[depthAt] == 16 {
		mode = RGBA
	}
	for at := signature; at+framing <= len(data); at += framing + int(binary.BigEndian.Uint32(data[at:])) {
		keyed = keyed || string(data[at+4:at+8]) == "tRNS"
	}
	return mode, keyed
}

// colorReader returns colors that are not premultiplied, so that they survive
// under transparency.
func colorReader(src image.Image, format string) func(x, y int) color.NRGBA {
	switch src := src.(type) {
	case *image.NRGBA:
		return src.NRGBAAt
	case *image.YCbCr:
		return func(x, y int) color.NRGBA { return fromYCbCr(src, x, y, format == "webp") }
	case *image.NYCbCrA:
		return func(x, y int) color.NRGBA {
			c := fromYCbCr(&src.YCbCr, x, y, true)
			c.A = src.A[src.AOffset(x, y)]
			return c
		}
	}
	return func(x, y int) color.NRGBA { return straight(src.At(x, y)) }
}

func straight(c color.Color) color.NRGBA {
	switch c := c.(type) {
	case color.Gray16:
		y := uint8(min(c.Y, 255))
		return color.NRGBA{y, y, y, 255}
	case color.NRGBA64:
		return color.NRGBA{uint8(c.R >> 8), uint8(c.G >> 8), uint8(c.B >> 8), uint8(c.A >> 8)}
	}
	return color.NRGBAModel.Convert(c).(color.NRGBA)
}

// fromYCbCr interpolates the chroma as libjpeg does, where Go would repeat it.
// WebP's samples span the narrower range of video.
func fromYCbCr(src *image.YCbCr, x, y int, video bool) color.NRGBA {
	halfWide := src.SubsampleRatio == image.YCbCrSubsampleRatio422 || src.SubsampleRatio == image.YCbCrSubsampleRatio420
	halfHigh := src.SubsampleRatio == image.YCbCrSubsampleRatio440 || src.SubsampleRatio == image.YCbCrSubsampleRatio420
	otherX, otherY, bias := x, y, 4+y%2*4
	if halfHigh {
		otherY = min(max(y+y%2*2-1, 0), src.Rect.Dy()-1)
	}
	if halfWide {
		otherX, bias = min(max(x+x%2*2-1, 0), src.Rect.Dx()-1), 4+x%2*4
	}
	if halfWide && halfHigh {
		bias = 8 - x%2
	}
	near, beside, above, corner := src.COffset(x, y), src.COffset(otherX, y), src.COffset(x, otherY), src.COffset(otherX, otherY)
	chroma := func(p []uint8) float64 {
		return float64((9*int(p[near])+3*int(p[beside])+3*int(p[above])+int(p[corner])+bias)>>4 - 128)
	}
	luma, blue, red := float64(src.Y[src.YOffset(x, y)]), chroma(src.Cb), chroma(src.Cr)
	if video {
		luma, blue, red = (luma-16)*255/219, blue*255/224, red*255/224
	}
	round := func(v float64) uint8 { return uint8(min(max(v+0.5, 0), 255)) }
	return color.NRGBA{round(luma + 1.402*red), round(luma - 0.34414*blue - 0.71414*red), round(luma + 1.772*blue), 255}
}

// fromPaletted lays src on a canvas that is filled with one index.
func fromPaletted(src *image.Paletted, canvas image.Rectangle, fill uint8) *Image {
	m := New(P, canvas.Size())
	m.palette = new([256]color.NRGBA)
	for i := range m.palette {
		m.palette[i].A = 255
		if i < len(src.Palette) {
			m.palette[i] = straight(src.Palette[i])
		}
	}
	for i := range m.Pix {
		p := image.Pt(i%m.Size.X, i/m.Size.X)
		m.Pix[i] = fill
		if p.In(src.Rect) {
			m.Pix[i] = src.ColorIndexAt(p.X, p.Y)
		}
	}
	return m
}

// isGrayRamp reports whether each index is its own gray, for which Pillow drops a palette.
func isGrayRamp(palette color.Palette) bool {
	for i, c := range palette {
		if y := uint8(i); straight(c) != (color.NRGBA{y, y, y, 255}) {
			return false
		}
	}
	return true
}

func decodeGIF(data []byte) (*Image, error) {
	opaque, transparent, keyed := withoutGIFTransparency(data)
	src, _, err := bounded.DecodeImage(opaque)
	if err != nil {
		return nil, err
	}
	frame := src.(*image.Paletted)
	canvas := image.Rect(0, 0, int(binary.LittleEndian.Uint16(data[6:])), int(binary.LittleEndian.Uint16(data[8:])))
	if canvas.Empty() {
		return nil, fmt.Errorf("the GIF's size is %v", canvas.Size())
	}
	m := fromPaletted(frame, canvas, transparent)
	if isGrayRamp(frame.Palette) {
		m.Mode = L
	}
	m.Keyed = keyed
	if keyed {
		key := m.palette[transparent]
		m.key, m.palette[transparent].A = &key, 0
	}
	return m, nil
}

// withoutGIFTransparency clears the first frame's transparent index and returns it,
// because Go's decoder would forget that entry's color.
func withoutGIFTransparency(data []byte) (opaque []byte, index uint8, keyed bool) {
	const header, extension, control = 13, 0x21, 0xf9
	opaque, at := bytes.Clone(data), header
	if len(data) > header && data[10]&0x80 != 0 {
		at += 3 << (data[10]&7 + 1)
	}
	for at+6 < len(data) && data[at] == extension {
		if data[at+1] == control && data[at+3]&1 != 0 {
			opaque[at+3], index, keyed = data[at+3]&^1, data[at+6], true
		}
		for at += 2; at < len(data) && data[at] != 0; {
			at += int(data[at]) + 1
		}
		at++
	}
	return opaque, index, keyed
}
