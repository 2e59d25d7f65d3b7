// Package slides has the getters and metrics on presentations. They see a .pptx file as
// python-pptx does.
package slides

import (
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"check_image_stretch_and_center":             judge.Positional(judge.Settled(stretched)),
	"check_page_number_colors":                   judge.Positional(judge.Settled(pageNumberColor)),
	"check_slide_orientation_Portrait":           judge.Positional(judge.Settled(portrait)),
	"check_transition":                           judge.Positional(judge.Settled(transition)),
	"evaluate_presentation_fill_to_rgb_distance": judge.Positional(judge.Settled(backgroundDistance)),

	// One task has a comment under the name _note.
	"compare_pptx_files": judge.Reading(judge.Plain(judge.Settled(compareDecks)), append(py.Keys(switches), "approximately_tolerance", "_note")...),
}
