package vlc

import (
	"testing"

	mt "bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
)

func TestSettings(t *testing.T) {
	j, rc := mt.JSON, func(text string) metric.File { return mt.File(t, "vlcrc", text) }
	dark, hotkey := j(`{"type":"blackish"}`), j(`{"expected_global_key_play_pause":1}`)
	mt.Run(t, Metrics, []mt.Row{
		{
			Name: "last line", Func: "check_qt_max_volume", Result: rc("qt-max-volume=1\nqt-max-volume=200\r\n"),
			Expected: j(`{"expected_qt_max_volume":200}`), Score: 1,
		},
		{Name: "default", Func: "check_qt_bgcone", Result: rc(""), Expected: j(`{"expected_qt_bgcone":0}`), Reason: "want '0', got '1'"},
		{
			Name: "comment", Func: "check_qt_minimal_view", Result: rc("#qt-minimal-view=1"),
			Expected: j(`{"expected_qt_minimal_view":"1"}`), Score: 1, Warning: "commented out",
		},
		{Name: "default", Func: "check_play_and_exit", Result: rc(""), Expected: j(`{"expected_play_and_exit":0}`), Score: 1},
		{Name: "missing", Func: "check_one_instance_when_started_from_file", Expected: j(`{}`), Warning: "raises"},
		{Name: "set", Func: "check_global_key_play_pause", Result: rc("global-key-play-pause=Space"), Expected: hotkey, Score: 1},
		{Name: "equals key", Func: "check_global_key_play_pause", Result: rc("global-key-play-pause=Ctrl+="), Expected: hotkey, Warning: "ends in ="},
		{
			Name: "first line", Func: "is_vlc_recordings_folder", Result: rc("#input-record-path=\ninput-record-path=/a\ninput-record-path=/b"),
			Expected: j(`{"recording_file_path":"/a"}`), Score: 1,
		},
		{Name: "dark", Func: "check_qt_slider_colours", Result: rc("qt-slider-colours=0;0;99;255"), Expected: dark, Score: 1},
		{Name: "light", Func: "check_qt_slider_colours", Result: rc("qt-slider-colours=0;0;100"), Expected: dark},
		{
			Name: "exact", Func: "check_qt_slider_colours", Result: rc("qt-slider-colours=1;2;3"),
			Expected: j(`{"type":"match","expected_qt_slider_colours":"1;2;3"}`), Score: 1,
		},
	})
}

func TestPlayer(t *testing.T) {
	j := mt.JSON
	status := func(state, name, text string) metric.File {
		return mt.File(t, "status.xml", "<root><state>"+state+`</state><information><category name="meta"><info name="`+
			name+`">`+text+"</info></category></information></root>")
	}
	song, stream := j(`{"type":"file_name","file_name":"a.mp4"}`), j(`{"type":"url","url":"https://a.com/v/x.m3u8"}`)
	mt.Run(t, Metrics, []mt.Row{
		{Name: "file", Func: "is_vlc_playing", Result: status("playing", "title", "/v/a.mp4"), Expected: song, Score: 1},
		{Name: "paused", Func: "is_vlc_playing", Result: status("paused", "filename", "a.mp4"), Expected: song, Reason: "paused"},
		{Name: "same place", Func: "is_vlc_playing", Result: status("playing", "url", "http://a.com/v/x.m3u8?t"), Expected: stream, Score: 1},
		{Name: "other site", Func: "is_vlc_playing", Result: status("playing", "url", "https://b.com/v/x.m3u8"), Expected: stream},
		{Name: "name only", Func: "is_vlc_playing", Result: status("playing", "filename", "x.m3u8"), Expected: stream, Score: 1, Warning: "any site"},
		{Name: "closed", Func: "is_vlc_playing", Expected: song, Warning: "raises"},
		{Name: "full", Func: "is_vlc_fullscreen", Result: j(`{"width":4,"height":3}`), Expected: j(`{"width":4,"height":3}`), Score: 1},
		{Name: "short", Func: "is_vlc_fullscreen", Result: j(`{"width":4,"height":2}`), Expected: j(`{"width":4,"height":3}`)},
	})
}

func FuzzConfig(f *testing.F) {
	mt.Fuzz(f, Metrics["check_qt_slider_colours"], mt.JSON(`{"type":"blackish"}`), "#qt-slider-colours=\nqt-slider-colours=1;2;3;4\r\n")
}

func FuzzStatus(f *testing.F) {
	mt.Fuzz(f, Metrics["is_vlc_playing"], mt.JSON(`{"type":"url","url":"http://a/b"}`),
		`<root><state>playing</state><information><category name="meta"><info name="url">s://a/b</info></category></information></root>`)
}
