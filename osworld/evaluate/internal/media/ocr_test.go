package media

import (
	"encoding/binary"
	"image"
	"image/color"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	mt "bench/osworld/evaluate/internal/metrictest"
)

// terminal draws light text on a dark ground, at the size of a screen's.
func terminal(t *testing.T, text string) *image.NRGBA {
	mono, err := opentype.Parse(gomono.TTF)
	require.NoError(t, err)
	face, err := opentype.NewFace(mono, &opentype.FaceOptions{Size: 15, DPI: 72})
	require.NoError(t, err)
	picture := mt.Paint(300, 40, func(_, _ int) color.NRGBA { return color.NRGBA{48, 10, 36, 255} })
	(&font.Drawer{Dst: picture, Src: image.White, Face: face, Dot: fixed.P(10, 25)}).DrawString(text)
	return picture
}

func windowDump(picture *image.NRGBA) (data []byte) {
	for _, field := range [25]int{0: 100, 1: 7, 4: picture.Rect.Dx(), 5: picture.Rect.Dy(), 11: 32, 12: picture.Stride} {
		data = binary.BigEndian.AppendUint32(data, uint32(field))
	}
	return append(data, picture.Pix...)
}

func TestText(t *testing.T) {
	picture, rule := terminal(t, "Desktop Documents Music"), mt.JSON(`{"type":"text","text":"Documents"}`)
	shot := mt.File(t, "a.png", mt.PNG(t, picture))
	mt.Run(t, Metrics, []mt.Row{
		{Name: "there", Func: "compare_image_text", Result: shot, Expected: rule, Score: 1, Warning: "Tesseract"},
		{Name: "window dump", Func: "compare_image_text", Result: mt.File(t, "a.png", windowDump(picture)), Expected: rule, Score: 1, Warning: "Tesseract"},
		{
			Name: "not there", Func: "compare_image_text", Result: shot,
			Expected: mt.JSON(`{"type":"text","text":"Videos"}`), Reason: "Music", Warning: "Tesseract",
		},
		{
			Name: "a list of files is not followed", Func: "compare_image_text", Result: mt.File(t, "a.png", string(shot)+"\n"),
			Expected: rule, Reason: "want a picture",
		},
	})
}

func FuzzWindowDump(f *testing.F) {
	f.Add(windowDump(image.NewNRGBA(image.Rect(0, 0, 2, 2))))
	f.Fuzz(func(t *testing.T, data []byte) {
		if picture := decodeXWD(data); picture != nil {
			assert.Less(t, len(picture.Pix), len(data))
		}
	})
}
