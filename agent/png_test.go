package agent_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bench/agent"
)

func TestPNGKeepsEveryPixel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		place := rapid.IntRange(0, 80)
		box := rapid.Custom(func(t *rapid.T) image.Rectangle {
			corner := image.Pt(place.Draw(t, "x"), place.Draw(t, "y"))
			return image.Rectangle{corner, corner.Add(image.Pt(1+place.Draw(t, "width"), 1+place.Draw(t, "height")))}
		})
		whole := image.NewRGBA(image.Rect(0, 0, 200, 200))
		draw.Draw(whole, whole.Rect, image.Black, image.Point{}, draw.Src)
		for _, r := range rapid.SliceOfN(box, 0, 6).Draw(t, "boxes") {
			c := rapid.SliceOfN(rapid.Byte(), 3, 3).Draw(t, "color")
			draw.Draw(whole, r, image.NewUniform(color.RGBA{c[0], c[1], c[2], 255}), image.Point{}, draw.Src)
		}
		part := whole.SubImage(box.Draw(t, "part")).(*image.RGBA)
		// Each picture differs from the one before in a pixel, which may be transparent.
		for _, c := range []color.RGBA{part.RGBAAt(part.Rect.Min.X, part.Rect.Min.Y), {1, 2, 3, 255}, {}} {
			at := image.Pt(place.Draw(t, "x"), place.Draw(t, "y")).Mod(part.Rect)
			part.SetRGBA(at.X, at.Y, c)
			data, err := agent.NewPicture(part).PNG()
			require.NoError(t, err)
			decoded, err := png.Decode(bytes.NewReader(data))
			require.NoError(t, err)
			require.Equal(t, pixelsOf(part), pixelsOf(decoded))
		}
	})
}

func pixelsOf(img image.Image) *image.RGBA {
	pixels := image.NewRGBA(image.Rectangle{Max: img.Bounds().Size()})
	draw.Draw(pixels, pixels.Rect, img, img.Bounds().Min, draw.Src)
	return pixels
}
