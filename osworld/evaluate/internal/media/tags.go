package media

import (
	"fmt"
	"regexp"
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// tagFrames gives the frames behind each of mutagen's simple names, in ID3 2.4, 2.3
// and 2.2. The first that a file has counts.
var tagFrames = map[string][]string{
	"album": {"TALB", "TAL"}, "albumartist": {"TPE2", "TP2"}, "artist": {"TPE1", "TP1"}, "bpm": {"TBPM", "TBP"},
	"composer": {"TCOM", "TCM"}, "conductor": {"TPE3", "TP3"}, "copyright": {"TCOP", "TCR"}, "date": {"TDRC", "TYER", "TYE"},
	"discnumber": {"TPOS", "TPA"}, "encodedby": {"TENC", "TEN"}, "genre": {"TCON", "TCO"}, "language": {"TLAN", "TLA"},
	"lyricist": {"TEXT", "TXT"}, "organization": {"TPUB", "TPB"}, "title": {"TIT2", "TT2"}, "tracknumber": {"TRCK", "TRK"},
}

func unknownTags(rules any, _ map[string]any) (unknown []string) {
	fields, _ := rules.(map[string]any)
	for _, key := range py.Keys(fields) {
		if tagFrames[py.Lower(key)] == nil {
			unknown = append(unknown, "tag "+key)
		}
	}
	return unknown
}

var numberedGenre = regexp.MustCompile(`^\(?\d+(\)|$)`)

func tags(in metric.Input) (metric.Verdict, error) {
	rules, err := judge.Get[map[string]any](in.Expected)
	if err != nil {
		return metric.Verdict{}, err
	}
	data, err := judge.Read(in.Result, bounded.ReadFile)
	if err != nil {
		return judge.Unusable(err), nil
	}
	frames, err := parseID3(data)
	if err != nil {
		return judge.Crash(fmt.Errorf("%s: %w", judge.Name(in.Result), err)), nil
	}
	reasons := []string{}
	for _, key := range py.Keys(rules) {
		value := strings.Join(frames.values(py.Lower(key)), ",")
		v, err := judge.Match(key, value, rules[key], true)
		if v.Score == 0 {
			if py.Lower(key) == "genre" && numberedGenre.MatchString(value) {
				v = v.Warn("the genre is stored as a number, for which OSWorld would compare a name")
			}
			return v, err
		}
		reasons = append(reasons, v.Reason)
	}
	return metric.Pass("%s: %s", judge.Name(in.Result), strings.Join(reasons, "; ")), nil
}
