package pil

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mt "bench/osworld/evaluate/internal/metrictest"
)

func sample() *image.NRGBA {
	return mt.Paint(5, 4, func(x, y int) color.NRGBA {
		return color.NRGBA{uint8(x * 60), uint8(y * 80), uint8(x * y * 37), uint8(255 - x*60)}
	})
}

// The expected values are what Pillow 9.4 and SciPy gave for the same pixels.
func TestRoundsAsPillow(t *testing.T) {
	m, err := Decode(mt.PNG(t, sample()))
	require.NoError(t, err)
	require.Equal(t, RGBA, m.Mode)
	assert.Equal(t, []uint8{0, 18, 36, 54, 72, 47, 69, 91, 113, 136, 94, 120, 147, 173, 170, 141, 171, 202, 203, 234}, m.Convert(L).Pix)
	assert.Equal(t, []uint8{44, 43, 14, 207, 182, 44, 68, 63, 44, 197, 67, 207, 182, 194, 198, 63}, m.Resize(image.Pt(2, 2), Lanczos).Pix)
	assert.Equal(t, []uint8{0, 120, 0, 30, 120, 27, 77, 120, 73, 120, 120, 111, 163, 120, 114, 210, 120, 104, 243, 120, 93}, m.Convert(RGB).Resize(image.Pt(7, 1), Bicubic).Pix)
	hue, saturation, _ := m.HSV()
	assert.Equal(t, []uint8{0, 0, 0, 0, 0, 85, 62, 5, 241, 236, 85, 90, 114, 183, 25, 85, 97, 121, 58, 42}, hue.Pix)
	assert.Equal(t, []uint8{0, 255, 255, 255, 255, 255, 137, 97, 141, 170, 255, 159, 63, 71, 212, 255, 191, 127, 173, 55}, saturation.Pix)
	assert.Equal(t, Hash(0x8f736d5290acec70), m.Hash())
}

func TestSSIMOfFlatImages(t *testing.T) {
	black := New(L, image.Pt(9, 8))
	gray := black.Map(func(uint8) uint8 { return 10 })
	assert.Equal(t, 1.0, SSIM(gray, gray, Window))
	assert.InDelta(t, 6.5025/106.5025, SSIM(black, gray, Window), 1e-12)
}

func keyedGIF(t testing.TB) []byte {
	frame := image.NewPaletted(image.Rect(0, 0, 2, 1), color.Palette{color.White, color.Transparent})
	frame.Pix[1] = 1
	var data bytes.Buffer
	require.NoError(t, gif.Encode(&data, frame, nil))
	return data.Bytes()
}

func TestAGIFKeepsTheColorUnderItsTransparency(t *testing.T) {
	data := keyedGIF(t)
	data[16] = 200 // the red of the palette's second entry
	m, err := Decode(data)
	require.NoError(t, err)
	assert.Equal(t, P, m.Mode)
	assert.Equal(t, []uint8{255, 255, 255, 255, 200, 0, 0, 0}, m.Convert(RGBA).Pix)
	assert.Equal(t, image.Rect(0, 0, 1, 1), m.Visible())
}

func FuzzDecode(f *testing.F) {
	var photo bytes.Buffer
	require.NoError(f, jpeg.Encode(&photo, sample(), nil))
	f.Add(photo.Bytes())
	f.Add(keyedGIF(f))
	f.Add(mt.PNG(f, sample()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if config, _, _ := image.DecodeConfig(bytes.NewReader(data)); config.Width*config.Height > 1<<16 {
			return // too slow to fuzz
		}
		if m, err := Decode(data); err == nil {
			assert.Len(t, m.Resize(image.Pt(3, 2), Lanczos).Convert(RGB).Pix, 18)
		}
		if h, ok := ParseHeader(data); ok {
			assert.GreaterOrEqual(t, min(h.Size.X, h.Size.Y), 0)
		}
	})
}

func BenchmarkSSIMOfAScreen(b *testing.B) {
	m := New(RGB, image.Pt(1920, 1080))
	for b.Loop() {
		SSIM(m, m, Window)
	}
}
