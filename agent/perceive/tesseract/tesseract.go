// Package tesseract reads text with the tesseract program.
//
// It is not a public package.
package tesseract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/image/draw"

	"bench/agent"
)

const (
	// timeout is far beyond the second or two that a full screen takes when idle.
	timeout = 90 * time.Second
	// zoom brings a screen's small text up to the size that Tesseract was trained on.
	zoom = 2
	// Beyond this width a screenshot is from a dense display, and large enough.
	maxZoomWidth = 2560
)

// Engine is an [agent.OCR].
type Engine struct{}

// Check returns an error that matches [errors.ErrUnsupported] if the program is missing.
func Check() error {
	if _, err := exec.LookPath("tesseract"); err != nil {
		return fmt.Errorf("OCR is %w without tesseract: install the package tesseract-ocr, or on a Mac run `brew install tesseract`", errUnavailable{})
	}
	return nil
}

type errUnavailable struct{}

func (errUnavailable) Error() string { return "not available" }
func (errUnavailable) Unwrap() error { return errors.ErrUnsupported }

// Read implements [agent.OCR].
func (Engine) Read(ctx context.Context, img image.Image) ([]agent.Line, error) {
	if err := Check(); err != nil {
		return nil, err
	}
	bounds, times := img.Bounds(), zoom
	if bounds.Dx() > maxZoomWidth {
		times = 1
	}
	page := image.NewGray(image.Rectangle{Max: bounds.Size()})
	draw.Draw(page, page.Rect, img, bounds.Min, draw.Src)
	toDarkOnWhite(page)
	large := enlarge(page, times)

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// Mode 11 finds scattered text, and assumes no columns or paragraphs.
	cmd := exec.CommandContext(ctx, "tesseract", "stdin", "stdout", "--psm", "11", "--dpi", "192", "-c", "tessedit_create_tsv=1", "-c", "tessedit_do_invert=0")
	cmd.Stdin = bytes.NewReader(append(fmt.Appendf(nil, "P5 %d %d 255\n", large.Rect.Dx(), large.Rect.Dy()), large.Pix...))
	// Its threads spin, which slows it several times over on a busy machine.
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("tesseract: %w: %s", errors.Join(ctx.Err(), err), strings.TrimSpace(stderr.String()))
	}
	lines := parse(string(out))
	for i, l := range lines {
		lines[i].Box = image.Rectangle{Min: l.Box.Min.Div(times), Max: l.Box.Max.Div(times)}.Add(bounds.Min)
	}
	return lines, nil
}

// enlarge scales by way of RGBA, the only format for which the library has a fast path.
func enlarge(page *image.Gray, times int) *image.Gray {
	scaled := image.NewRGBA(image.Rectangle{Max: page.Rect.Size().Mul(times)})
	draw.ApproxBiLinear.Scale(scaled, scaled.Rect, page, page.Rect, draw.Src, nil)
	large := image.NewGray(scaled.Rect)
	for i := range large.Pix {
		large.Pix[i] = scaled.Pix[4*i]
	}
	return large
}

// parse makes lines of Tesseract's TSV.
func parse(tsv string) []agent.Line {
	var groups [][]agent.Line // the words of each of Tesseract's own lines
	var lastID string
	for row := range strings.Lines(tsv) {
		f := strings.Split(strings.TrimRight(row, "\r\n"), "\t")
		if len(f) != 12 || f[0] != "5" || strings.TrimSpace(f[11]) == "" {
			continue
		}
		var n [5]float64 // left, top, width, height, confidence
		for i := range n {
			n[i], _ = strconv.ParseFloat(f[6+i], 64) // bad input makes an empty box, which is dropped
		}
		if id := strings.Join(f[1:5], "."); id != lastID {
			groups, lastID = append(groups, nil), id
		}
		word := agent.Line{Text: f[11], Confidence: n[4] / 100, Box: image.Rect(int(n[0]), int(n[1]), int(n[0]+n[2]), int(n[1]+n[3]))}
		groups[len(groups)-1] = append(groups[len(groups)-1], word)
	}
	var lines []agent.Line
	for _, words := range groups {
		lines = append(lines, join(withoutBorders(words))...)
	}
	return lines
}

// withoutBorders drops each lone character that is far taller than the words beside it:
// it is a border, read as "|" or "I", and would stretch the line over its neighbors.
func withoutBorders(words []agent.Line) []agent.Line {
	tallest := 0
	for _, word := range words {
		if utf8.RuneCountInString(word.Text) > 1 {
			tallest = max(tallest, word.Box.Dy())
		}
	}
	return slices.DeleteFunc(words, func(word agent.Line) bool { return tallest > 0 && word.Box.Dy() > 2*tallest })
}

// join ends a line at a wide gap, so that neighboring buttons stay apart.
func join(words []agent.Line) []agent.Line {
	var lines []agent.Line
	joined := 0.0
	for i, word := range words {
		if i > 0 {
			if l := &lines[len(lines)-1]; 2*(word.Box.Min.X-l.Box.Max.X) < 3*max(l.Box.Dy(), word.Box.Dy()) {
				l.Text, l.Box = l.Text+" "+word.Text, l.Box.Union(word.Box)
				l.Confidence = (l.Confidence*joined + word.Confidence) / (joined + 1)
				joined++
				continue
			}
		}
		lines, joined = append(lines, word), 1
	}
	return lines
}
