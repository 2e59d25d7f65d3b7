// Package gimp has the getters and metrics on pictures, and on GIMP's settings.
package gimp

import (
	"fmt"
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/pil"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"check_brightness_decrease_and_structure_sim": judge.Only(onPair(darker), "threshold"),
	"check_config_status":                         judge.Positional(configStatus),
	"check_contrast_increase_and_structure_sim":   judge.Only(onPair(moreContrast)),
	"check_file_exists_and_structure_sim":         judge.Only(onPair(sameStructure)),
	"check_green_background":                      judge.Only(onPair(greenBackground)),
	"check_image_file_size":                       judge.Positional(fileSize),
	"check_image_mirror":                          judge.Only(onPair(mirrored)),
	"check_image_size":                            judge.Positional(pictureSize),
	"check_palette_and_structure_sim":             judge.Only(judge.Catching(onPair(indexed))),
	"check_saturation_increase_and_structure_sim": judge.Only(onPair(moreSaturated)),
	"check_structure_sim":                         judge.Only(judge.Catching(onPair(sameStructure))),
	"check_structure_sim_resized":                 judge.Only(onPair(sameContent)),
	"check_structure_sim_with_threshold":          judge.Reading(judge.Catching(onPair(sameAtAnySize)), "ssim_threshold"),
	"check_textbox_on_leftside":                   judge.Only(onOne(textAtLeft)),
	"check_triangle_position":                     judge.Only(onOne(triangleCentered)),
	"compare_image_list":                          judge.ZeroIfTaskFails(judge.Positional(sameImages), judge.ErrNoFile),
	"compare_images":                              judge.Reading(onPair(similarity), "reference_base_result"),
}

func onOne(check func(metric.Input, *pil.Image) (metric.Verdict, error)) metric.Metric {
	return judge.Plain(func(in metric.Input) (metric.Verdict, error) {
		got, err := judge.Read(in.Result, pil.Open)
		if err != nil {
			return judge.Unusable(err), nil
		}
		return check(in, got)
	})
}

// onPair opens both pictures. A task may put the agent's on either side, so a
// fault in either is a verdict.
func onPair(compare func(in metric.Input, got, want *pil.Image) (metric.Verdict, error)) metric.Metric {
	return onOne(func(in metric.Input, got *pil.Image) (metric.Verdict, error) {
		want, err := judge.Read(in.Expected, pil.Open)
		if err != nil {
			return judge.Unusable(fmt.Errorf("the picture to compare with: %w", err)), nil
		}
		return compare(in, got, want)
	})
}

// configStatus looks for a line of gimprc or sessionrc that starts with the rule's
// key, of one word or two, and ends with its value.
func configStatus(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	key, want := []any{rules.Value("key")}, rules.Value("value")
	if words, ok := key[0].([]any); ok && len(words) == 2 {
		key = words
	}
	text, err := judge.Read(in.Result, bounded.ReadText)
	if rules.Err != nil || err != nil {
		return judge.Unusable(err), rules.Err
	}
	name, got := py.Brief(rules.Value("key")), "nothing"
	for line := range strings.Lines(text) {
		if line[0] == '#' || line == "\n" {
			continue
		}
		words := py.List(py.Split(strings.TrimRight(strings.TrimLeft(py.Strip(line), "("), ")")))
		if len(words) == 0 || len(words) < len(key) && words[0] == key[0] {
			return judge.Crash(fmt.Errorf("%s: want %s, got the line %s before it", name, py.Brief(want), py.Brief(line))), nil
		}
		if py.Equal(words[:min(len(key), len(words))], key) {
			got = py.Brief(words[len(words)-1])
			if words[len(words)-1] == want {
				return metric.Pass("%s: want %s, got %[2]s", name, got), nil
			}
		}
	}
	return metric.Fail("%s: want %s, got %s", name, py.Brief(want), got), nil
}
