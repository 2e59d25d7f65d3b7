package pdf

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"testing"

	"github.com/stretchr/testify/require"

	mt "bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
)

func TestText(t *testing.T) {
	j, f := mt.JSON, func(pages ...string) metric.File { return mt.File(t, "a.pdf", mt.TextPDF(pages...)) }
	gold, broken := f("ab\ncd"), mt.File(t, "a.pdf", "%PDF-1.7")
	mt.Run(t, Metrics, []mt.Row{
		{Name: "two pages", Func: "compare_pdfs", Result: f("ab", "cd"), Expected: gold, Score: 1},
		{
			Name: "partly", Func: "compare_pdfs", Result: f("ab\nxy"),
			Expected: gold, Score: 0.6, Reason: "line 2: want 'cd', got 'xy'", Warning: "raw similarity",
		},
		{Name: "no text", Func: "compare_pdfs", Result: f(""), Expected: f("", ""), Score: 1, Warning: "without text"},
		{Name: "list", Func: "compare_pdfs", Result: []any{gold, nil, broken}, Expected: []any{gold, gold, gold, gold}, Score: 0.25},
		{Name: "two", Func: "check_pdf_pages", Result: f("", ""), Expected: j(`{"relation":"le","ref_value":1}`), Reason: "want le 1, got 2"},
		{Name: "one", Func: "check_pdf_pages", Result: gold, Expected: j(`{"relation":"eq","ref_value":1}`), Score: 1},
		{Name: "broken", Func: "check_pdf_pages", Result: broken, Expected: j(`{"relation":"eq","ref_value":1}`), Warning: "raises"},
		{Name: "odd relation", Func: "check_pdf_pages", Result: gold, Expected: j(`{"relation":"mod","ref_value":1}`), Err: "relation mod"},
	})
}

func TestPictures(t *testing.T) {
	picture := func(seed int, asJPEG bool) string {
		gray := image.NewGray(image.Rect(0, 0, 32, 32))
		for i := range gray.Pix {
			block := i%32/4 + i/128*8
			gray.SetGray(i%32, i/32, color.Gray{uint8(block * block * seed)})
		}
		entries := "/Subtype/Image/Width 32/Height 32/BitsPerComponent 8/ColorSpace/DeviceGray"
		if !asJPEG {
			return mt.PDFStream(entries, string(gray.Pix))
		}
		var data bytes.Buffer
		require.NoError(t, jpeg.Encode(&data, gray, nil))
		return mt.PDFStream(entries+"/Filter/DCTDecode", data.String())
	}
	f := func(pictures ...string) metric.File {
		names := ""
		for i := range pictures {
			names += fmt.Sprintf("/I%d %d 0 R", i, i+4)
		}
		return mt.File(t, "a.pdf", mt.PDF(append([]string{
			"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>", "<</Type/Page/Resources<</XObject<<" + names + ">>>>>>",
		}, pictures...)...))
	}
	a, b := picture(37, false), picture(101, false)
	mt.Run(t, Metrics, []mt.Row{
		{Name: "as JPEG", Func: "compare_pdf_images", Result: f(picture(37, true)), Expected: f(a), Score: 1},
		{Name: "one of two", Func: "compare_pdf_images", Result: f(a, a), Expected: f(a, b), Score: 0.5, Reason: "picture 2"},
		{Name: "one more", Func: "compare_pdf_images", Result: f(a, b), Expected: f(a), Reason: "want 1 pictures, got 2"},
		{Name: "no gold", Func: "compare_pdf_images", Result: f(a), Reason: "the expected file", Warning: "fault of the task"},
		{Name: "none", Func: "compare_pdf_images", Result: f(), Expected: f(), Score: 1},
	})
}
