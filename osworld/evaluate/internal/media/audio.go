package media

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/metric"
)

// longestAudio is the number of seconds that are compared. They fit in bounded.MaxFile.
const longestAudio = 45 * 60

// samples decodes a file as librosa.load does, to mono 32-bit floats at sampleRate.
func samples(ctx context.Context, file any) (data []byte, err error) {
	resample := fmt.Sprintf("aresample=%d:rematrix_maxval=1:filter_size=128:cutoff=0.96", sampleRate)
	err = decode(ctx, file, func(r io.Reader) (err error) {
		data, err = bounded.ReadAll(r)
		return err
	}, "-map", "0:a:0", "-t", fmt.Sprint(longestAudio), "-af", resample, "-ac", "1", "-f", "f32le")
	return data, err
}

// similarAudio aligns the spectra of two recordings in time, and scores the mean
// distance that is left.
func similarAudio(ctx context.Context, in metric.Input) (metric.Verdict, error) {
	if in.Result == nil || in.Expected == nil {
		return metric.Fail("%v", judge.ErrNoFile), nil
	}
	got, gotErr := samples(ctx, in.Result)
	want, wantErr := samples(ctx, in.Expected)
	seconds := func(data []byte) float64 { return float64(len(data)) / 4 / sampleRate }
	lengths := fmt.Sprintf("want %.1f s of sound, got %.1f s", seconds(want), seconds(got))
	switch err := errors.Join(gotErr, wantErr); {
	case err != nil:
		return metric.Verdict{}, err
	case len(got) == 0 && len(want) == 0:
		return metric.Pass("%s", lengths).Warn(bothUnreadable), nil
	case len(got) == 0 || len(want) == 0:
		return metric.Fail("%s", lengths), nil
	case bytes.Equal(got, want):
		return metric.Pass("%s of the same", lengths), nil
	}
	a, b := cepstra(got), cepstra(want)
	if slices.ContainsFunc(slices.Concat(a, b), floats.HasNaN) {
		return metric.Fail("%s with samples that are not numbers", lengths), nil
	}
	path, distance := align(a, b)
	score := math.Exp(-distance / float64(len(path)))
	return judge.Similarity(score, "%s with a similarity of %.4f", lengths, score).
		Warn("the score is close to OSWorld's, which decodes and resamples with librosa"), nil
}
