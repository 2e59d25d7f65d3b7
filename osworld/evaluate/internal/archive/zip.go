package archive

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/pdfdoc"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// sameZip wants the same members with the same bytes, or for PDFs nearly the same text.
func sameZip(ctx context.Context, in metric.Input) (metric.Verdict, error) {
	return judge.Files(bounded.OpenZip, func(_ metric.Input, got, want *bounded.Zip) (metric.Verdict, error) {
		names := func(z *bounded.Zip) []string { return slices.Compact(slices.Sorted(slices.Values(z.Names()))) }
		if !slices.Equal(names(want), names(got)) {
			return judge.Want(false, names(want), names(got)), nil
		}
		all := metric.Pass("want %s, got them with the same content", py.Brief(names(want)))
		for _, name := range names(want) {
			v, err := sameMember(ctx, name, got, want)
			if v.Score == 0 {
				return v, err
			}
			all.Warnings = append(all.Warnings, v.Warnings...)
		}
		return all, nil
	})(in)
}

func sameMember(ctx context.Context, name string, gotZip, wantZip *bounded.Zip) (metric.Verdict, error) {
	const least = 0.95
	got, err := gotZip.Read(name)
	if err != nil {
		return judge.Crash(err), nil
	}
	want, err := wantZip.Read(name)
	if same := bytes.Equal(got, want); err != nil || same || !strings.HasSuffix(py.Lower(name), ".pdf") {
		return judge.If(err == nil && same, "%s: want the expected %d bytes, got %d others", py.Brief(name), len(want), len(got)), err
	}
	gotText, err := pdfText(ctx, got)
	if err != nil {
		return judge.Crash(fmt.Errorf("%s: %w", py.Brief(name), err)), ctx.Err()
	}
	wantText, err := pdfText(ctx, want)
	if err != nil {
		return metric.Verdict{}, fmt.Errorf("the expected %s: %w", py.Brief(name), err)
	}
	ratio := py.SequenceRatio([]rune(gotText), []rune(wantText))
	v := judge.If(ratio >= least, "%s: want a similarity of at least %v, got %.4f", py.Brief(name), least, ratio)
	if ratio < 1 && ratio > 0.8 {
		v = v.Warn("the similarity of %s is only close to OSWorld's, which reads the text with PyPDF2", py.Brief(name))
	}
	return v, nil
}

func pdfText(ctx context.Context, data []byte) (string, error) {
	document, err := pdfdoc.Parse(ctx, data)
	if err != nil {
		return "", err
	}
	return document.Text(ctx)
}
