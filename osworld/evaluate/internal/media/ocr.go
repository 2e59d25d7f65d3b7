package media

import (
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/pil"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

func showsText(ctx context.Context, in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Text("text")
	data, err := judge.Read(in.Result, bounded.ReadFile)
	if rules.Err != nil || err != nil {
		return metric.Fail("%v", err), rules.Err
	}
	picture := decodeXWD(data)
	if picture == nil {
		if picture, err = pil.Decode(data); err != nil {
			return metric.Fail("want a picture, got %s: %v", judge.Name(in.Result), err), nil
		}
	}
	got, err := recognize(ctx, picture, in.Dir)
	return judge.If(strings.Contains(got, want), "want %s in the picture's text, got %s", py.Brief(want), py.Brief(got)).
		Warn("the text was read by Tesseract, and OSWorld's EasyOCR may read it otherwise"), err
}

// recognize returns a picture's words. Tesseract gets a copy that was decoded here,
// as it would take a text file for a list of the host's files to read.
func recognize(ctx context.Context, picture *pil.Image, dir string) (string, error) {
	const largest = 4000 // pixels a side
	gray := picture.Convert(pil.L)
	// A screen's text is too small to be read well, so it is enlarged up to threefold.
	scale := min(3, largest/float64(max(gray.Size.X, gray.Size.Y)))
	gray = gray.Resize(image.Pt(max(1, int(float64(gray.Size.X)*scale)), max(1, int(float64(gray.Size.Y)*scale))), pil.Bicubic)
	if gray.Mean() < 128 {
		gray = gray.Map(func(v uint8) uint8 { return 255 - v })
	}
	path := filepath.Join(dir, "ocr.pgm")
	if err := os.WriteFile(path, append(fmt.Appendf(nil, "P5\n%d %d\n255\n", gray.Size.X, gray.Size.Y), gray.Pix...), 0o600); err != nil {
		return "", err
	}
	defer os.Remove(path)
	var text []byte
	err := runProgram(ctx, func(r io.Reader) (err error) {
		text, err = bounded.ReadAll(r)
		return err
	}, "tesseract", path, "stdout", "-l", "eng", "--psm", "11")
	return strings.Join(py.Split(string(text)), " "), err
}

// decodeXWD reads an X window dump in true color, and gives nil for anything else.
func decodeXWD(data []byte) *pil.Image {
	const headerSize, version, colorSize = 100, 7, 12
	if len(data) < headerSize {
		return nil
	}
	field := func(i int) int { return int(binary.BigEndian.Uint32(data[4*i:])) }
	width, height, bigEndian, pixelSize, rowSize := field(4), field(5), field(7) == 1, field(11)/8, field(12)
	pixels := data[min(field(0)+field(19)*colorSize, len(data)):]
	if field(1) != version || pixelSize != 3 && pixelSize != 4 || min(width, height) == 0 || rowSize < width*pixelSize || height > len(pixels)/rowSize {
		return nil
	}
	picture := pil.New(pil.RGB, image.Pt(width, height))
	for i := range picture.Len() {
		from := pixels[i/width*rowSize+i%width*pixelSize:][:pixelSize]
		if bigEndian {
			copy(picture.Pixel(i), from[pixelSize-3:])
		} else {
			copy(picture.Pixel(i), []byte{from[2], from[1], from[0]})
		}
	}
	return picture
}
