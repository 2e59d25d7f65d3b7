package gimp

import (
	"bytes"
	"fmt"
	"image"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/pil"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// The least similarity that passes.
const (
	alike         = 0.9
	alikeAnySize  = 0.85
	alikeContrast = 0.65
	alikeMirrored = 0.99
)

func size(p image.Point) string { return fmt.Sprintf("%dx%d", p.X, p.Y) }

func shortSide(m *pil.Image) int { return min(m.Size.X, m.Size.Y) }

// structure wants two pictures of one size to be alike in their colors.
func structure(got, want *pil.Image, least float64) metric.Verdict {
	return structureIn(got, want, least, pil.Window)
}

func structureIn(got, want *pil.Image, least float64, window int) metric.Verdict {
	if got.Size != want.Size {
		return metric.Fail("want a picture of %s, got %s", size(want.Size), size(got.Size))
	}
	if shortSide(got) < window {
		return metric.Fail("want a picture of at least %dx%[1]d, got %s", window, size(got.Size))
	}
	score := pil.SSIM(got.Convert(pil.RGB), want.Convert(pil.RGB), window)
	v := judge.If(score >= least, "want a similarity of at least %v, got %.4f", least, score)
	if v.Score == 1 {
		return warnIfAlphaDiffers(v, got, want)
	}
	return v
}

// warnIfAlphaDiffers warns if a twentieth of two pictures of one size is transparent in only one.
func warnIfAlphaDiffers(v metric.Verdict, got, want *pil.Image) metric.Verdict {
	a, b, differing := got.Convert(pil.LA), want.Convert(pil.LA), 0
	for i := range a.Len() {
		if a.Pixel(i)[1]/128 != b.Pixel(i)[1]/128 {
			differing++
		}
	}
	if differing*20 > a.Len() {
		return v.Warn("the pictures differ in transparency, which OSWorld drops before it compares them")
	}
	return v
}

// both is the first verdict that fails, or else a pass with both reasons.
func both(first, second metric.Verdict) metric.Verdict {
	if first.Score == 0 {
		return first
	} else if second.Score == 1 {
		second.Reason = first.Reason + "; " + second.Reason
	}
	return second
}

func sameStructure(_ metric.Input, got, want *pil.Image) (metric.Verdict, error) {
	return structure(got, want, alike), nil
}

func mirrored(_ metric.Input, got, want *pil.Image) (metric.Verdict, error) {
	return structure(got.Mirror(), want, alikeMirrored), nil
}

func indexed(_ metric.Input, got, want *pil.Image) (metric.Verdict, error) {
	mode := judge.If(got.Mode == pil.P, "want the indexed mode P, got %s", got.Mode)
	return both(mode, structure(got, want, alike)), nil
}

func sameAtAnySize(in metric.Input, got, want *pil.Image) (metric.Verdict, error) {
	options := judge.RulesOf(in.Options).Default("ssim_threshold", alikeAnySize)
	least := options.Number("ssim_threshold")
	largestOdd := (shortSide(want) - 1) | 1
	return structureIn(got.Resize(want.Size, pil.Lanczos), want, least, min(max(largestOdd, 3), pil.Window)), options.Err
}

// sameContent compares what is visible of the result, stretched to the gold's size.
func sameContent(_ metric.Input, got, want *pil.Image) (metric.Verdict, error) {
	if got.Mode.HasAlpha() || got.Keyed {
		visible := got.Visible()
		if visible.Empty() {
			return metric.Fail("want a picture, got one that is wholly transparent"), nil
		}
		got = got.Crop(visible).Convert(pil.RGB)
	}
	return structure(got.Resize(want.Size, pil.Bicubic), want.Convert(pil.RGB), alike), nil
}

// similarity scores two pictures in gray, at the size of the narrower.
func similarity(in metric.Input, got, want *pil.Image) (metric.Verdict, error) {
	common := want.Size
	if got.Size.X < common.X || got.Size.X == common.X && got.Size.Y < common.Y {
		common = got.Size
	}
	if min(common.X, common.Y) < pil.Window {
		return judge.Crash(fmt.Errorf("want a picture of at least %dx%[1]d, got %s", pil.Window, size(common))), nil
	}
	gray := func(m *pil.Image) *pil.Image { return m.Convert(pil.L).Resize(common, pil.Lanczos) }
	score := pil.SSIM(gray(got), gray(want), pil.Window)
	v := judge.Similarity(score, "want a similarity of 1, got %.4f", score)
	options := judge.RulesOf(in.Options)
	if in.Options["reference_base_result"] != nil {
		const margin = 0.01
		base := options.Number("reference_base_result")
		v = metric.Fail("want a similarity of at least %.4g, got %.4f", base+margin, score)
		if score >= base+margin {
			v = judge.Similarity((score-base)/(1-base), "want a similarity of 1, counted from %v, got %.4f", base, score)
		}
	}
	if data, _ := judge.Read(in.Expected, bounded.ReadFile); bytes.HasPrefix(data, []byte("GIF8")) {
		v = v.Warn("OSWorld compares only the first frame of a GIF")
	}
	return v, options.Err
}

func sameImages(in metric.Input) (metric.Verdict, error) {
	results, many := in.Result.([]any)
	golds, _ := in.Expected.([]any)
	if !many {
		results, golds = []any{in.Result}, []any{in.Expected}
	} else if golds == nil {
		return metric.Verdict{}, fmt.Errorf("want a list of expected pictures, got %s", py.Brief(in.Expected))
	}
	count := min(len(results), len(golds))
	v := metric.Pass("want the same pixels in each picture, got them in all %d", count)
	for i := range count {
		one, err := judge.Files(pil.Open, samePixels)(metric.Input{Result: results[i], Expected: golds[i]})
		if one.Score == 0 {
			return one, err
		}
		v.Warnings = append(v.Warnings, one.Warnings...)
	}
	if len(results) < len(golds) {
		v = v.Warn("OSWorld compares only %d of the %d pictures", count, len(golds))
	}
	return v, nil
}

// samePixels compares in the gold's mode: indexes if it has a palette, and nothing
// but alpha if it has that.
func samePixels(in metric.Input, got, want *pil.Image) (metric.Verdict, error) {
	got = got.Resize(want.Size, pil.Lanczos)
	if want.Mode != pil.P {
		got = got.Convert(want.Mode)
	} else if got.Mode.Bands() > 1 {
		return metric.Fail("%s: want an indexed picture, got %s", judge.Name(in.Result), got.Mode).
			Warn("OSWorld would dither this picture to a palette of its own and compare indexes, which almost never agree"), nil
	}
	first := 0
	if want.Mode.HasAlpha() {
		first = want.Mode.Bands() - 1
	}
	for i := range want.Len() {
		if !bytes.Equal(got.Pixel(i)[first:], want.Pixel(i)[first:]) {
			return metric.Fail("%s at %d,%d: want %v, got %v", judge.Name(in.Result), i%want.Size.X, i/want.Size.X, want.Pixel(i), got.Pixel(i)), nil
		}
	}
	v := metric.Pass("want the same pixels, got them")
	if !bytes.Equal(got.Pix, want.Pix) {
		v = v.Warn("%s has other colours, but against a picture with alpha OSWorld compares only alpha", judge.Name(in.Result))
	}
	return v, nil
}
