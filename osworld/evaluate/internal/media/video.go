package media

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"math"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/pil"
	"bench/osworld/evaluate/metric"
)

// frameHashes hashes the first frames of a video, turned as its metadata asks.
func frameHashes(ctx context.Context, file any, frames int) (hashes []pil.Hash, err error) {
	err = decode(ctx, file, func(r io.Reader) error {
		for pictures := bufio.NewReader(r); ; {
			if _, err := pictures.Peek(1); errors.Is(err, io.EOF) {
				return nil
			}
			var size image.Point
			if _, err := fmt.Fscanf(pictures, "P6\n%d %d\n255\n", &size.X, &size.Y); err != nil {
				return err
			}
			frame := pil.New(pil.RGB, size)
			if _, err := io.ReadFull(pictures, frame.Pix); err != nil {
				return err
			}
			hashes = append(hashes, frame.Hash())
		}
	}, "-map", "0:v:0", "-vsync", "passthrough", "-frames:v", fmt.Sprint(frames), "-f", "image2pipe", "-c:v", "ppm", "-pix_fmt", "rgb24")
	return hashes, err
}

// sameVideo compares frame by frame. One threshold bounds both the bits by which a
// frame's hash may differ and the number of frames that may exceed that.
func sameVideo(ctx context.Context, in metric.Input) (metric.Verdict, error) {
	options := judge.RulesOf(in.Options).Default("max_frames_to_check", 100).Default("threshold", 5)
	frames, threshold := max(0, int(math.Ceil(options.Number("max_frames_to_check")))), options.Number("threshold")
	got, gotErr := frameHashes(ctx, in.Result, frames)
	want, wantErr := frameHashes(ctx, in.Expected, frames)
	if err := errors.Join(options.Err, gotErr, wantErr); err != nil {
		return metric.Verdict{}, err
	}
	if len(got) != len(want) {
		return metric.Fail("of the first %d frames, want %d, got %d", frames, len(want), len(got)), nil
	} else if len(want) == 0 {
		return metric.Pass("want no frames, got none").Warn(bothUnreadable), nil
	}
	// differing counts frames as if every hash were slack bits further off.
	differing := func(slack int) (count float64) {
		for i := range want {
			if float64(got[i].Distance(want[i])+slack) > threshold {
				count++
			}
		}
		return count
	}
	v := judge.If(differing(0) <= threshold, "want at most %v of %d frames to differ, got %v", threshold, len(want), differing(0))
	if differing(-2) <= threshold && differing(2) > threshold {
		v = v.Warn("the frames are near the limit, where OSWorld's decoder may decide otherwise than ffmpeg")
	}
	return v, nil
}
