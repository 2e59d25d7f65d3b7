package gimp

import (
	"bytes"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"testing"

	"github.com/stretchr/testify/require"

	mt "bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
)

// scene is a smooth picture of any size, changed by edit.
func scene(width, height int, edit func(c *color.NRGBA, x, y int)) *image.NRGBA {
	return mt.Paint(width, height, func(x, y int) color.NRGBA {
		u, v := (2*x+1)*60/width, (2*y+1)*60/height
		c := color.NRGBA{uint8(120 + u), uint8(60 + v/2), uint8(40 + u*v/800), 255}
		if edit != nil {
			edit(&c, x, y)
		}
		return c
	})
}

func saver(t *testing.T) func(image.Image) metric.File {
	return func(picture image.Image) metric.File { return mt.File(t, "a.png", mt.PNG(t, picture)) }
}

func TestComparisons(t *testing.T) {
	save := saver(t)
	edited := func(edit func(c *color.NRGBA, x, y int)) metric.File { return save(scene(40, 30, edit)) }
	plain, large := scene(40, 30, nil), save(scene(80, 60, nil))
	gold, broken := save(plain), mt.File(t, "a.png", "no")
	mirror := edited(func(c *color.NRGBA, x, y int) { *c = plain.NRGBAAt(39-x, y) })
	chequered := edited(func(c *color.NRGBA, x, y int) { c.R, c.G = uint8((x+y)%2*255), uint8(x%2*255) })
	cutOut := edited(func(c *color.NRGBA, x, _ int) { c.A = uint8(x / 20 * 255) })
	dark := edited(func(c *color.NRGBA, _, _ int) { c.R, c.G, c.B = c.R/2, c.G/2, c.B/2 })
	vivid := edited(func(c *color.NRGBA, _, _ int) { c.G, c.B = c.G-(c.R-c.G)/10, c.B-(c.R-c.B)/10 })
	black := edited(func(c *color.NRGBA, _, _ int) { *c = color.NRGBA{A: 255} })
	framed := image.NewNRGBA(image.Rect(0, 0, 50, 50))
	draw.Draw(framed, image.Rect(5, 5, 45, 35), plain, image.Point{}, draw.Src)
	indexed := image.NewPaletted(plain.Rect, palette.Plan9)
	draw.Draw(indexed, plain.Rect, plain, image.Point{}, draw.Src)
	var frame bytes.Buffer
	require.NoError(t, gif.Encode(&frame, indexed, nil))
	clip := mt.File(t, "a.gif", frame.Bytes())
	mt.Run(t, Metrics, []mt.Row{
		{Name: "same", Func: "check_structure_sim", Result: gold, Expected: gold, Score: 1},
		{Name: "other", Func: "check_structure_sim", Result: chequered, Expected: gold, Reason: "at least 0.9"},
		{Name: "larger", Func: "check_structure_sim", Result: large, Expected: gold, Reason: "40x30, got 80x60"},
		{Name: "not cut out", Func: "check_structure_sim", Result: gold, Expected: cutOut, Score: 1, Warning: "transparency"},
		{Name: "broken", Func: "check_structure_sim", Result: broken, Expected: gold},
		{Name: "broken", Func: "check_file_exists_and_structure_sim", Result: broken, Expected: gold, Warning: "raises"},
		{Name: "larger", Func: "check_structure_sim_with_threshold", Result: large, Expected: gold, Score: 1},
		{Name: "strict", Func: "check_structure_sim_with_threshold", Result: vivid, Expected: gold, Options: `{"ssim_threshold":1}`},
		{Name: "tiny", Func: "check_structure_sim_with_threshold", Result: gold, Expected: save(scene(6, 4, nil)), Score: 1},
		{Name: "margin", Func: "check_structure_sim_resized", Result: save(framed), Expected: gold, Score: 1},
		{Name: "mirrored", Func: "check_image_mirror", Result: mirror, Expected: gold, Score: 1},
		{Name: "untouched", Func: "check_image_mirror", Result: gold, Expected: gold},
		{Name: "indexed", Func: "check_palette_and_structure_sim", Result: save(indexed), Expected: clip, Score: 1},
		{Name: "untouched", Func: "check_palette_and_structure_sim", Result: gold, Expected: gold, Reason: "got RGB"},
		{Name: "darker", Func: "check_brightness_decrease_and_structure_sim", Result: dark, Expected: gold, Score: 1},
		{Name: "lighter", Func: "check_brightness_decrease_and_structure_sim", Result: gold, Expected: dark},
		{Name: "black", Func: "check_brightness_decrease_and_structure_sim", Result: black, Expected: gold, Warning: "raises"},
		{Name: "raised", Func: "check_saturation_increase_and_structure_sim", Result: vivid, Expected: gold, Score: 1},
		{Name: "untouched", Func: "check_saturation_increase_and_structure_sim", Result: gold, Expected: gold},
		{Name: "raised", Func: "check_contrast_increase_and_structure_sim", Result: vivid, Expected: gold, Score: 1},
		{Name: "only alpha", Func: "check_contrast_increase_and_structure_sim", Result: cutOut, Expected: gold, Score: 1, Warning: "counts alpha"},
		{Name: "alpha dropped", Func: "compare_images", Result: cutOut, Expected: gold, Score: 1},
		{Name: "first frame", Func: "compare_images", Result: clip, Expected: clip, Score: 1, Warning: "first frame"},
		{Name: "below the base", Func: "compare_images", Result: chequered, Expected: gold, Options: `{"reference_base_result":0.5}`},
		{Name: "tiny", Func: "compare_images", Result: save(scene(6, 6, nil)), Expected: gold, Warning: "raises"},
		{Name: "second differs", Func: "compare_image_list", Result: []any{cutOut, vivid}, Expected: []any{gold, gold}, Reason: "at 0,0"},
		{Name: "no gold", Func: "compare_image_list", Result: []any{gold}, Expected: []any{nil}, Warning: "fault of the task"},
		{Name: "broken gold", Func: "compare_image_list", Result: gold, Expected: broken, Err: "the expected file"},
		{Name: "too few", Func: "compare_image_list", Result: []any{gold}, Expected: []any{gold, dark}, Score: 1, Warning: "only 1 of the 2"},
	})
}

func TestLayout(t *testing.T) {
	j, save := mt.JSON, saver(t)
	white, black, green := color.NRGBA{255, 255, 255, 255}, color.NRGBA{A: 255}, color.NRGBA{G: 200, A: 255}
	// square draws a 10x10 square at x,15 on a ground 40 high, with a speck in the last row.
	square := func(width, x int, ground, ink color.NRGBA) metric.File {
		return save(mt.Paint(width, 40, func(i, k int) color.NRGBA {
			if image.Pt(i, k).In(image.Rect(x, 15, x+10, 25)) {
				return ink
			} else if i == 39 && k == 39 && ground.A > 0 {
				return color.NRGBA{G: 255, A: 255}
			}
			return ground
		}))
	}
	centered, left, onGlass := square(40, 15, white, black), square(40, 1, white, black), square(40, 15, color.NRGBA{}, black)
	rc := mt.File(t, "gimprc", "# (theme \"Light\")\n\n  (undo-levels 100)\n(grid style dots)\n)\n")
	mt.Run(t, Metrics, []mt.Row{
		{Name: "centred", Func: "check_triangle_position", Result: centered, Score: 1},
		{Name: "aside", Func: "check_triangle_position", Result: left},
		{Name: "two colours", Func: "check_triangle_position", Result: onGlass, Score: 1, Warning: "second rarest"},
		{Name: "left", Func: "check_textbox_on_leftside", Result: left, Score: 1},
		{Name: "centred", Func: "check_textbox_on_leftside", Result: centered, Reason: "x=15"},
		{Name: "all dark", Func: "check_textbox_on_leftside", Result: onGlass, Score: 1, Warning: "any dark pixel"},
		{Name: "green", Func: "check_green_background", Result: square(40, 15, green, black), Expected: centered, Score: 1},
		{Name: "untouched", Func: "check_green_background", Result: centered, Expected: centered},
		{Name: "painted over", Func: "check_green_background", Result: square(40, 15, green, green), Expected: centered, Score: 1, Warning: "object"},
		{Name: "wide", Func: "check_green_background", Result: square(50, 15, green, black), Expected: square(50, 15, white, black), Warning: "raises"},
		{Name: "canvas", Func: "check_image_size", Result: onGlass, Expected: j(`{"width":40,"height":10}`), Reason: "got 40x40"},
		{Name: "content", Func: "check_image_size", Result: onGlass, Expected: j(`{"height":10,"ignore_transparent":true}`), Score: 1},
		{Name: "too big", Func: "check_image_file_size", Result: left, Expected: j(`{"max_size":10}`)},
		{Name: "empty", Func: "check_image_file_size", Result: mt.File(t, "a.jpeg", ""), Expected: j(`{"max_size":10}`), Score: 1, Warning: "not a picture"},
		{Name: "set", Func: "check_config_status", Result: rc, Expected: j(`{"key":"undo-levels","value":"100"}`), Score: 1},
		{Name: "two words", Func: "check_config_status", Result: rc, Expected: j(`{"key":["grid","style"],"value":"dots"}`), Score: 1},
		{Name: "lone bracket", Func: "check_config_status", Result: rc, Expected: j(`{"key":"theme","value":"\"Light\""}`), Warning: "raises"},
	})
}

func TestTheSizeOfAPictureThatIsCutShort(t *testing.T) {
	var photo bytes.Buffer
	require.NoError(t, jpeg.Encode(&photo, scene(40, 30, nil), nil))
	glass := mt.PNG(t, scene(40, 30, func(c *color.NRGBA, _, _ int) { c.A = 200 }))
	cut := func(data []byte) metric.File { return mt.File(t, "a", data[:len(data)-30]) }
	canvas, content := mt.JSON(`{"width":40}`), mt.JSON(`{"width":40,"ignore_transparent":true}`)
	mt.Run(t, Metrics, []mt.Row{
		{Name: "jpeg", Func: "check_image_size", Result: cut(photo.Bytes()), Expected: content, Score: 1, Warning: "only its header"},
		{Name: "png", Func: "check_image_size", Result: cut(glass), Expected: canvas, Score: 1, Warning: "only its header"},
		{Name: "other size", Func: "check_image_size", Result: cut(glass), Expected: mt.JSON(`{"width":41}`), Reason: "got 40x30"},
		{Name: "pixels needed", Func: "check_image_size", Result: cut(glass), Expected: content, Warning: "raises"},
		{Name: "no start of pixels", Func: "check_image_size", Result: mt.File(t, "a", glass[:33]), Expected: canvas, Warning: "raises"},
	})
}

func FuzzConfig(f *testing.F) {
	mt.Fuzz(f, Metrics["check_config_status"], mt.JSON(`{"key":["a","b"],"value":"c"}`), "# a\n\n(a b d)\n(a)\n)")
}
