package vlc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	"bench/agent/clock"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/internal/place"
	"bench/osworld/internal/shell"
	"bench/osworld/machine"
)

// Getters are this package's getters.
var Getters = getter.Set{
	"default_video_player": getter.Plain(defaultPlayer),
	"vlc_config":           getter.From(getConfig),
	"vlc_playing_info":     getter.From(getStatus),
}

func needs(ability machine.Ability) machine.Needs {
	return machine.Needs{Abilities: []machine.Ability{ability}, Programs: []string{"vlc"}}
}

func getConfig(p getter.Dest) (getter.Getter, error) {
	return getter.Getter{
		Needs: needs(machine.CanFiles),
		Late:  getter.LateIn(place.VLC, "vlcrc", ""),
		Get: func(ctx context.Context, s *getter.State) (any, error) {
			return s.CopyFrom(ctx, place.VLC, "vlcrc", p.Dest)
		},
	}, getter.CheckDest(p.Dest)
}

const (
	// webPassword is that of VLC's web interface in OSWorld's images.
	webPassword = "password"
	statusLimit = 20 * time.Second
	// listenLimit is how long a VLC that is starting gets to open its port.
	listenLimit = 5 * time.Second
)

var errPassword = errors.New("VLC's web interface does not take OSWorld's password")

// getStatus gives the status page of VLC's web interface, as a file.
func getStatus(p getter.Dest) (getter.Getter, error) {
	return getter.Getter{Needs: needs(machine.CanPorts), Get: func(ctx context.Context, s *getter.State) (any, error) {
		file, err := s.Save("VLC's status", p.Dest, func(w io.Writer) error { return status(ctx, s.Machine.Ports, w) })
		if err != nil {
			return nil, blame(ctx, s, err)
		}
		return file, nil
	}}, getter.CheckDest(p.Dest)
}

// blame returns a [*getter.Zero] in place of err if the agent closed VLC, or changed the
// settings of its web interface. A VLC that listens and cannot be reached is the rig's fault.
func blame(ctx context.Context, s *getter.State, err error) error {
	const warning = "VLC's status cannot be read, which is the agent's doing only if the machine starts with VLC's web interface set up"
	if errors.Is(err, errPassword) {
		s.Warn(warning)
		return getter.Zerof("%v", errPassword)
	}
	running, unknown := s.Running(ctx, "vlc")
	if unknown != nil {
		return err
	}
	if len(running) == 0 {
		return getter.Zerof("VLC is not running")
	}
	open, unknown := clock.Poll(ctx, listenLimit, 250*time.Millisecond, func() (bool, error) { return listens(ctx, s.Machine.Commands) })
	if unknown != nil || open {
		return err
	}
	s.Warn(warning)
	return getter.Zerof("VLC's web interface is turned off")
}

// listener matches a listening socket on VLC's port in /proc/net/tcp.
var listener = regexp.MustCompile(fmt.Sprintf(`:%04X 0+:0000 0A `, machine.VLCPort))

// listens reports whether a program of the machine listens on VLC's port.
func listens(ctx context.Context, m machine.Commands) (bool, error) {
	out, err := m.Exec(ctx, machine.Command{Args: []string{"cat", "/proc/net/tcp", "/proc/net/tcp6"}})
	if err == nil && out.Stdout == "" {
		err = errors.New("the machine does not list its sockets")
	}
	return listener.MatchString(out.Stdout), err
}

func status(ctx context.Context, m machine.Ports, w io.Writer) error {
	client := http.Client{Timeout: statusLimit, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return m.Dial(ctx, machine.VLCPort) },
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1/requests/status.xml", nil)
	if err != nil {
		return err
	}
	request.SetBasicAuth("", webPassword)
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("VLC's web interface on port %d is silent; is it turned on? (%s)", machine.VLCPort, err.Error())
	}
	defer response.Body.Close()
	// VLC answers 403 if it has no password.
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		return errPassword
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("VLC's web interface on port %d answered %s", machine.VLCPort, response.Status)
	}
	_, err = io.Copy(w, response.Body)
	return err
}

// Each of videoTypes has two votes for the default player, and lastVideoType has one.
const (
	videoTypes = `3gp 3gpp 3gpp2 avi divx dv fli flv mp2t mp4 mp4v-es mpeg mpeg-system msvideo ogg quicktime vnd.divx
		vnd.mpegurl vnd.rn-realvideo webm x-anim x-avi x-flc x-fli x-flv x-m4v x-matroska x-mpeg x-mpeg-system x-mpeg2
		x-ms-asf x-ms-asf-plugin x-ms-asx x-ms-wm x-ms-wmv x-ms-wmx x-ms-wvx x-msvideo x-nsv x-ogm x-theora x-theora+ogg`
	lastVideoType = "x-ogm+ogg"
)

var askPlayers = machine.Command{Shell: true, Line: `for type in ` + strings.Join(strings.Fields(videoTypes), " ") +
	`; do player=$(xdg-mime query default "video/$type"); echo "$player"; echo "$player"; done; xdg-mime query default video/` + lastVideoType}

// defaultPlayer gives the launcher that opens the most types of video, with a newline.
var defaultPlayer = getter.Getter{Needs: machine.Needs{Abilities: []machine.Ability{machine.CanCommands}, Programs: []string{"vlc", "xdg-mime"}}, Get: func(ctx context.Context, s *getter.State) (any, error) {
	out, err := s.Machine.Commands.Exec(ctx, askPlayers)
	if absent := shell.NotStarted(askPlayers, out, err); absent != nil {
		return nil, absent
	}
	votes, winner := map[string]int{}, "unknown"
	for player := range strings.Lines(out.Stdout) {
		votes[player]++
	}
	for player := range strings.Lines(out.Stdout) { // in order, so that the first wins a tie
		if player != "\n" && votes[player] > votes[winner] {
			winner = player
		}
	}
	return winner, err
}}
