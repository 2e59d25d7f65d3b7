package media

import (
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	mt "bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
)

// generate has ffmpeg write a file from one of its own sources.
func generate(t *testing.T, name, source string, args ...string) metric.File {
	mt.Need(t, "ffmpeg")
	path := filepath.Join(t.TempDir(), name)
	args = append(append([]string{"-v", "error", "-f", "lavfi", "-i", source}, args...), path)
	out, err := exec.CommandContext(t.Context(), "ffmpeg", args...).CombinedOutput()
	require.NoError(t, err, string(out))
	return metric.File(path)
}

func TestVideo(t *testing.T) {
	t.Parallel()
	const clip = "testsrc=s=64x48:r=10:d=1"
	gold, short := generate(t, "a.mkv", clip, "-c:v", "ffv1"), generate(t, "a.mkv", clip, "-c:v", "ffv1", "-frames:v", "9")
	playlist := mt.File(t, "a.mp4", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n"+string(gold)+"\n#EXT-X-ENDLIST\n")
	mt.Run(t, Metrics, []mt.Row{
		{Name: "other container", Func: "compare_videos", Result: generate(t, "a.avi", clip, "-c:v", "ffv1"), Expected: gold, Score: 1, Reason: "of 10 frames"},
		{Name: "upside down", Func: "compare_videos", Result: generate(t, "a.mp4", clip+",vflip"), Expected: gold, Reason: "got 10"},
		{Name: "short", Func: "compare_videos", Result: short, Expected: gold, Reason: "want 10, got 9"},
		{Name: "only the start", Func: "compare_videos", Result: short, Expected: gold, Score: 1, Options: `{"max_frames_to_check":9}`},
		{Name: "a playlist is not followed", Func: "compare_videos", Result: playlist, Expected: gold, Reason: "got 0"},
		{Name: "neither", Func: "compare_videos", Expected: playlist, Score: 1, Warning: "cannot decode"},
	})
}

func TestAudio(t *testing.T) {
	t.Parallel()
	const sweep = "aevalsrc=sin(3000*t*t)/2+random(0)/20:d=2"
	gold, broken := generate(t, "a.wav", sweep), mt.File(t, "a.mp3", "no")
	mt.Run(t, Metrics, []mt.Row{
		{Name: "same", Func: "compare_audios", Result: gold, Expected: gold, Score: 1},
		{Name: "broken", Func: "compare_audios", Result: broken, Expected: gold, Reason: "want 2.0 s of sound, got 0.0 s"},
		{Name: "neither", Func: "compare_audios", Result: broken, Expected: broken, Score: 1, Warning: "cannot decode"},
	})
	score := func(file metric.File) float64 {
		v, err := similarAudio(t.Context(), metric.Input{Result: file, Expected: gold})
		require.NoError(t, err)
		assert.NotEmpty(t, v.Warnings)
		return v.Score
	}
	assert.Greater(t, score(generate(t, "a.flac", sweep, "-ar", "48000", "-ac", "2")), 0.99)
	assert.Less(t, score(generate(t, "a.wav", "sine=4000:d=1")), 0.7)
}

func TestWithoutFFmpegThereIsNoScore(t *testing.T) {
	t.Setenv("PATH", "")
	file := mt.File(t, "a.mp4", "")
	_, err := sameVideo(t.Context(), metric.Input{Result: file, Expected: file})
	assert.ErrorContains(t, err, "needs ffmpeg")
}

func TestAlignFindsAStretchedCopy(t *testing.T) {
	var original, stretched [][]float64
	for i := range 41 {
		frame := []float64{math.Cos(float64(i) / 15), math.Sin(float64(i) / 15)}
		original, stretched = append(original, frame), append(stretched, frame, frame, frame)
	}
	path, distance := align(original, stretched)
	assert.Len(t, path, len(stretched))
	assert.InDelta(t, 0, distance, 1e-9)
}

func TestEachMelFilterHasAnAreaOfOne(t *testing.T) {
	for band, f := range melFilters() {
		assert.InDelta(t, 1, floats.Sum(f.weights)*sampleRate/frameSize, 0.05, band)
	}
}

// id3 builds a tag of version 2.3 or 2.4 from pairs of a frame's id and short content.
func id3(version byte, frames ...string) string {
	body := ""
	for i := 0; i < len(frames); i += 2 {
		body += frames[i] + string([]byte{0, 0, 0, byte(len(frames[i+1])), 0, 0}) + frames[i+1]
	}
	return "ID3" + string([]byte{version, 0, 0, 0, 0, 0, byte(len(body))}) + body
}

func id3v1(title, artist string) string {
	return "TAG" + title + strings.Repeat(" ", 30-len(title)) + artist + strings.Repeat("\x00", 94-len(artist)) + "\xff"
}

func TestTags(t *testing.T) {
	f := func(data string) metric.File { return mt.File(t, "a.mp3", data) }
	song := mt.JSON(`{"title":{"method":"eq","ref":"Té"},"artist":{"method":"re","ref":"^A(,B)?$"}}`)
	mt.Run(t, Metrics, []mt.Row{
		{
			Name: "utf-8, two artists", Func: "check_mp3_meta", Result: f(id3(4, "TIT2", "\x03Té\x00", "TPE1", "\x03A\x00B")),
			Expected: song, Score: 1, Reason: "got 'A,B'",
		},
		{Name: "utf-16", Func: "check_mp3_meta", Result: f(id3(3, "TIT2", "\x01\xff\xfeT\x00\xe9\x00\x00\x00", "TPE1", "\x00A")), Expected: song, Score: 1},
		{
			Name: "version 2.2", Func: "check_mp3_meta", Result: f("ID3\x02\x00\x00\x00\x00\x00\x11TT2\x00\x00\x03\x00T\xe9TP1\x00\x00\x02\x00A"),
			Expected: song, Score: 1,
		},
		{Name: "version 1 fills gaps", Func: "check_mp3_meta", Result: f(id3(4, "TPE1", "\x00A") + id3v1("T\xe9", "X")), Expected: song, Score: 1},
		{Name: "no title", Func: "check_mp3_meta", Result: f(id3v1("", "A")), Expected: song, Reason: "title: want eq 'Té', got ''"},
		{Name: "no tag", Func: "check_mp3_meta", Result: f("sound"), Expected: song, Warning: "raises"},
		{Name: "odd tag", Func: "check_mp3_meta", Result: f(id3v1("T", "A")), Expected: mt.JSON(`{"mood":{}}`), Err: "tag mood"},
	})
}

func FuzzID3(f *testing.F) {
	f.Add([]byte(id3(4, "TIT2", "\x01\xff\xfea\x00") + id3v1("a", "b")))
	f.Fuzz(func(t *testing.T, data []byte) {
		frames, err := parseID3(data)
		assert.NotEqual(t, frames == nil, err == nil)
	})
}
