// Package media has the metrics on audio, video, their tags, and text in pictures.
package media

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/metric"
	"bench/osworld/machine"
)

var needsFFmpeg = machine.Needs{HostPrograms: []string{"ffmpeg"}}

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"check_mp3_meta": judge.Refusing(judge.Positional(tags), unknownTags),
	"compare_audios": judge.Only(metric.Metric{Score: similarAudio, Needs: needsFFmpeg}),
	"compare_image_text": judge.ZeroUnlessType(judge.Only(metric.Metric{
		Score: showsText,
		Needs: machine.Needs{HostPrograms: []string{"tesseract"}},
	}), "text"),
	"compare_videos": judge.Only(metric.Metric{Score: sameVideo, Needs: needsFFmpeg}, "max_frames_to_check", "threshold"),
}

const bothUnreadable = "OSWorld takes two files that it cannot decode for equal"

// containers are the formats that ffmpeg may read. Playlists are not among them,
// since one from a guest could name any file of the host.
const containers = "aac,ac3,aiff,amr,apng,asf,au,avi,caf,flac,flv,gif,h264,hevc,ivf,m4v,matroska,mov,mp3,mpeg,mpegts,mpegvideo,ogg,w64,wav,wv,yuv4mpegpipe"

// decode streams a file through ffmpeg. One that is missing or cannot be decoded
// gives no output, and no error.
func decode(ctx context.Context, file any, read func(io.Reader) error, output ...string) error {
	path, err := judge.Path(file)
	if err != nil {
		return nil
	}
	input := []string{
		"-nostdin", "-v", "error", "-protocol_whitelist", "file", "-format_whitelist", containers,
		"-max_pixels", fmt.Sprint(bounded.MaxPixels), "-i", "file:" + path,
	}
	err = runProgram(ctx, read, "ffmpeg", slices.Concat(input, output, []string{"pipe:1"})...)
	if errors.Is(err, errExitStatus) {
		// Two empty sides score 1, so first make sure that the fault is the file's.
		silence := []string{"-nostdin", "-v", "error", "-f", "lavfi", "-i", "color=d=1:s=16x16[out0];anullsrc=d=1[out1]"}
		return runProgram(ctx, discard, "ffmpeg", slices.Concat(silence, output, []string{"pipe:1"})...)
	}
	return err
}

func discard(r io.Reader) error {
	_, err := io.Copy(io.Discard, r)
	return err
}
