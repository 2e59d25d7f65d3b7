// Package pdf has the metrics on PDF files.
package pdf

import (
	"context"
	"fmt"
	"slices"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/pdfdoc"
	"bench/osworld/evaluate/internal/pil"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"check_pdf_pages":    judge.Refusing(judge.Only(metric.Metric{Score: pageCount}), unknownRelation),
	"compare_pdf_images": judge.Reading(metric.Metric{Score: samePictures}),
	"compare_pdfs":       judge.Only(metric.Metric{Score: similarText}),
}

// read opens the PDF that v names and takes something from it.
func read[T any](ctx context.Context, v any, take func(*pdfdoc.Document, context.Context) (T, error)) (content T, err error) {
	data, err := judge.Read(v, bounded.ReadFile)
	if err != nil {
		return content, err
	}
	document, err := pdfdoc.Parse(ctx, data)
	if err == nil {
		content, err = take(document, ctx)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", judge.Name(v), err)
	}
	return content, err
}

func unknownRelation(rules any, _ map[string]any) []string {
	relation, err := judge.Get[string](rules, "relation")
	if err == nil && !slices.Contains([]string{"eq", "ne", "lt", "le", "gt", "ge"}, relation) {
		return []string{"relation " + relation}
	}
	return nil
}

func pageCount(ctx context.Context, in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	rule := map[string]any{"method": rules.Text("relation"), "ref": rules.Value("ref_value")}
	if rules.Err != nil {
		return metric.Verdict{}, rules.Err
	}
	pages, err := read(ctx, in.Result, func(d *pdfdoc.Document, _ context.Context) (int, error) { return d.Pages(), nil })
	if err != nil {
		return judge.Unusable(err), ctx.Err()
	}
	return judge.Match("pages", int64(pages), rule, true)
}

// text is empty for a missing file, which PyMuPDF opens as a new document.
func text(ctx context.Context, v any) (string, error) {
	if v == nil {
		return "", nil
	}
	all, err := read(ctx, v, (*pdfdoc.Document).Text)
	return py.Strip(all), err
}

// similarText averages over the expected files. A task may put the agent's files
// on either side, so an unreadable one on either scores 0.
func similarText(ctx context.Context, in metric.Input) (metric.Verdict, error) {
	results, golds, err := judge.Pairs(in)
	if err != nil {
		return judge.Crash(err), nil
	} else if len(golds) == 0 {
		return metric.Verdict{}, fmt.Errorf("want PDFs to compare with, got %s", py.Brief(in.Expected))
	}
	parts := make([]metric.Verdict, len(golds))
	for i, gold := range golds {
		parts[i] = metric.Fail("%v", judge.ErrNoFile)
		if i < len(results) {
			parts[i] = similarPair(ctx, results[i], gold)
		}
	}
	return judge.Mean(parts), ctx.Err()
}

func similarPair(ctx context.Context, result, gold any) metric.Verdict {
	got, err := text(ctx, result)
	if err != nil {
		return metric.Fail("%v", err)
	}
	want, err := text(ctx, gold)
	switch {
	case err != nil:
		return metric.Fail("%v", err)
	case got == "" && want == "":
		return metric.Pass("want no text, got none").Warn("OSWorld takes any two PDFs without text for equal")
	case result == nil || gold == nil:
		return metric.Fail("%v", judge.ErrNoFile)
	}
	v := judge.Similarity(py.Ratio(got, want)/100, "%s, %s", judge.Name(result), judge.DiffText(want, got))
	if v.Score != 1 && v.Score != 0 {
		v = v.Warn("the score is close to OSWorld's, which reads the text with MuPDF")
	}
	return v
}

// hashes skips a picture that cannot be decoded, as OSWorld does, and says so.
func hashes(ctx context.Context, v any) (list []pil.Hash, skipped []string, err error) {
	pictures, err := read(ctx, v, (*pdfdoc.Document).Pictures)
	for _, p := range pictures {
		var image *pil.Image
		if p.Err == nil {
			image, p.Err = pil.Decode(p.Data)
		}
		if p.Err != nil {
			skipped = append(skipped, fmt.Sprintf("a picture of %s is left out, though OSWorld may read it: %v", judge.Name(v), p.Err))
		} else {
			list = append(list, image.Hash())
		}
	}
	return list, skipped, err
}

func samePictures(ctx context.Context, in metric.Input) (metric.Verdict, error) {
	const tolerance = 5 // bits
	got, gotSkipped, err := hashes(ctx, in.Result)
	if err != nil {
		return metric.Fail("%v", err), ctx.Err()
	}
	want, wantSkipped, err := hashes(ctx, in.Expected)
	if err != nil {
		return judge.TaskFault("the expected file: %v", err), ctx.Err()
	}
	v := judge.If(len(got) == len(want), "want %d pictures, got %d", len(want), len(got))
	if v.Score == 1 && len(want) > 0 {
		parts := make([]metric.Verdict, len(want))
		for i := range want {
			distance := got[i].Distance(want[i])
			parts[i] = judge.If(distance <= tolerance, "picture %d: want a hash at most %d bits off, got %d", i+1, tolerance, distance)
		}
		v = judge.Mean(parts)
	}
	v.Warnings = slices.Concat(gotSkipped, wantSkipped)
	return v, nil
}
