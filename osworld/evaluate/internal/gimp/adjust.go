package gimp

import (
	"errors"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/pil"
	"bench/osworld/evaluate/metric"
)

// darker wants a lower mean brightness, and the same picture once both are scaled
// to one brightness.
func darker(in metric.Input, got, want *pil.Image) (metric.Verdict, error) {
	const usualLimit = 0.03
	options := judge.RulesOf(in.Options).Default("threshold", usualLimit)
	limit := options.Number("threshold")
	gotLight, wantLight := got.Convert(pil.L).Mean(), want.Convert(pil.L).Mean()
	if gotLight == 0 || wantLight == 0 {
		return judge.Crash(errors.New("want a picture, got one that is wholly black")), options.Err
	}
	levelled := func(m *pil.Image, light float64) *pil.Image {
		factor := 128 / light
		return m.Map(func(v uint8) uint8 { return uint8(min(float64(v)*factor, 255)) }).Resize(want.Size, pil.Lanczos).Convert(pil.RGB)
	}
	difference := pil.MSE(levelled(got, gotLight), levelled(want, wantLight))
	v := both(
		judge.If(gotLight < wantLight, "want a brightness below %.2f, got %.2f", wantLight, gotLight),
		judge.If(difference < limit, "want a mean squared difference below %v, got %.4f", limit, difference),
	)
	if v.Score == 1 && difference >= usualLimit {
		v = v.Warn("the task's limit of %v is loose enough to pass an unrelated picture", limit)
	} else if v.Score == 0 && gotLight < wantLight && (got.Mode == pil.P || want.Mode == pil.P) {
		v = v.Warn("OSWorld scales an indexed picture's palette indexes and not its colours, so right work fails")
	}
	return v, options.Err
}

func moreSaturated(_ metric.Input, got, want *pil.Image) (metric.Verdict, error) {
	gotHue, gotSaturation, gotValue := got.HSV()
	wantHue, wantSaturation, wantValue := want.HSV()
	before, after := wantSaturation.Mean(), gotSaturation.Mean()
	hue, value := structure(gotHue, wantHue, alike), structure(gotValue, wantValue, alike)
	hue.Reason, value.Reason = "hue: "+hue.Reason, "value: "+value.Reason
	return both(judge.If(after > before, "want a saturation above %.2f, got %.2f", before, after), both(hue, value)), nil
}

// moreContrast takes the deviation of all bytes, whatever they mean, for contrast.
func moreContrast(_ metric.Input, got, want *pil.Image) (metric.Verdict, error) {
	before, after := want.Deviation(), got.Deviation()
	v := both(judge.If(after > before, "want a contrast above %.2f, got %.2f", before, after), structure(got, want, alikeContrast))
	if inColor := got.Convert(pil.RGB).Deviation() > want.Convert(pil.RGB).Deviation(); inColor != (after > before) {
		v = v.Warn("OSWorld counts alpha and palette indexes as contrast, and here they outweigh the colours")
	}
	return v, nil
}
