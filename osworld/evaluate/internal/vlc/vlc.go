// Package vlc has the getters and metrics on VLC's settings, window and status.
package vlc

import (
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"check_global_key_play_pause":               setting{key: "global-key-play-pause", onlyWhetherSet: true}.metric(),
	"check_one_instance_when_started_from_file": setting{key: "one-instance-when-started-from-file", fallback: "1"}.metric(),
	"check_play_and_exit":                       setting{key: "play-and-exit", fallback: "0"}.metric(),
	"check_qt_bgcone":                           setting{key: "qt-bgcone", fallback: "1"}.metric(),
	"check_qt_max_volume":                       setting{key: "qt-max-volume", fallback: "125"}.metric(),
	"check_qt_minimal_view":                     setting{key: "qt-minimal-view", fallback: "0"}.metric(),
	"check_qt_slider_colours":                   judge.Types(onConfig(sliderColors), "match", "blackish"),
	"is_vlc_fullscreen":                         judge.Positional(fullScreen),
	"is_vlc_playing":                            judge.ZeroUnlessType(judge.Positional(playing), "file_name", "url"),
	"is_vlc_recordings_folder":                  onConfig(recordingsFolder),
}

func fullScreen(in metric.Input) (metric.Verdict, error) {
	if in.Result == nil || in.Expected == nil {
		return metric.Fail("want a window of the screen's size, got %s and %s", py.Brief(in.Result), py.Brief(in.Expected)), nil
	}
	for _, side := range []string{"width", "height"} {
		got, gotErr := py.Item(in.Result, side)
		want, wantErr := py.Item(in.Expected, side)
		if gotErr != nil || wantErr != nil || !py.Equal(got, want) {
			return judge.Want(false, in.Expected, in.Result), nil
		}
	}
	return judge.Want(true, in.Expected, in.Result), nil
}
