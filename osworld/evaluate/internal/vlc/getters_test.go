package vlc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/gettertest"
	"bench/osworld/internal/rigtest"
)

func TestWithVLC(t *testing.T) {
	b := gettertest.New(t, sandboxtest.Start(t, "vlc", "xdg-mime"), Getters)
	const status = `"dest": "status.xml"`
	assert.Equal(t, "VLC is not running", b.Zero(t, "vlc_playing_info", status))

	b.Shell(t, `python3 -c "import wave; w = wave.open('tone.wav', 'w'); w.setparams((1, 1, 8000, 0, 'NONE', '')); w.writeframes(bytes(4800000))"`)
	b.Step(t, "launch", `"command": "vlc --aout=dummy --repeat tone.wav", "shell": true`)
	rigtest.Await(t, "VLC to play", func() bool {
		_, err := b.Try(t, "vlc_playing_info", status)
		return err == nil && strings.Contains(b.Text(t, "vlc_playing_info", status), "<state>playing</state>")
	})
	assert.Contains(t, b.Text(t, "vlc_playing_info", status), "tone.wav")

	open, err := listens(t.Context(), b.Machine.Commands)
	require.NoError(t, err)
	assert.True(t, open)

	restart := func(flags string) {
		b.Shell(t, "pkill -9 -x vlc; while pgrep -x vlc; do sleep 0.1; done")
		b.Step(t, "launch", `"command": "vlc `+flags+`", "shell": true`)
	}
	restart("--http-password=other")
	rigtest.Await(t, "VLC to refuse the password", func() bool {
		_, err := b.Try(t, "vlc_playing_info", status)
		return getter.IsZero(err) && strings.Contains(err.Error(), "password")
	})
	restart("--extraintf=none")
	assert.Equal(t, "VLC's web interface is turned off", b.Zero(t, "vlc_playing_info", status))
	assert.Len(t, b.Warnings, 1)

	b.Shell(t, "vlc --reset-config --intf=dummy vlc://quit")
	assert.Contains(t, b.Text(t, "vlc_config", `"dest": "vlcrc"`), "#qt-max-volume=125")

	b.Shell(t, "xdg-mime default google-chrome.desktop video/3gp && xdg-mime default vlc.desktop video/mp4 video/webm")
	assert.Equal(t, "vlc.desktop\n", b.Get(t, "default_video_player", ""))
}
