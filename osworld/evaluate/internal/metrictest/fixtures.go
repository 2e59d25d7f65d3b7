package metrictest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Zip returns an archive of members, which are given as name, content, name, content...
func Zip(t testing.TB, members ...string) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i := 0; i < len(members); i += 2 {
		w, err := archive.Create(members[i])
		require.NoError(t, err)
		_, err = w.Write([]byte(members[i+1]))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return data.Bytes()
}

// Paint returns an image with the color that at gives for each pixel.
func Paint(width, height int, at func(x, y int) color.NRGBA) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		picture.SetNRGBA(i%width, i/width, at(i%width, i/width))
	}
	return picture
}

// PNG encodes an image, with alpha only if some pixel needs it.
func PNG(t testing.TB, picture image.Image) []byte {
	t.Helper()
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, picture))
	return data.Bytes()
}

// PDF returns a file of these objects, numbered from 1. The first is the catalog.
func PDF(objects ...string) []byte {
	file, table := []byte("%PDF-1.7\n"), "0000000000 65535 f \n"
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %d\n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, table, len(file))
}

// PDFStream returns a stream object with further entries in its dictionary.
func PDFStream(entries, content string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(content), content)
}

// TextPDF returns a file with a page for each text, which holds no brackets.
func TextPDF(pages ...string) []byte {
	objects, kids := []string{"<</Type/Catalog/Pages 2 0 R>>", ""}, ""
	for _, text := range pages {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/Contents %d 0 R>>", len(objects)+2),
			PDFStream("", "BT /F 10 Tf 12 TL 72 700 Td ("+strings.ReplaceAll(text, "\n", ")' (")+")' ET"))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 612 792]"+
		"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>", kids, len(pages))
	return PDF(objects...)
}
