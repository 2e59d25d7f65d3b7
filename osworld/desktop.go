package osworld

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bench/agent"
	"bench/osworld/internal/a11y"
	"bench/osworld/internal/wire"
	"bench/osworld/machine"
)

const (
	// treeLimit bounds a reading of the tree, with any wait for it to settle.
	treeLimit = 2 * time.Minute
	// maxSide bounds the screen that a server may claim.
	maxSide = 16384
)

// A Desktop is the screen, mouse and keyboard of a [Machine]. Its input leaves as
// pyautogui code.
type Desktop struct {
	m         *Machine
	unsettled bool
	withheld  []string
	acted     atomic.Int64 // when the last action was sent, in Unix nanoseconds

	mu sync.Mutex
	// launcher is nil until it is first needed.
	launcher *launcher
	// files has the paths in the machine of those that can be uploaded, by name.
	files map[string]string
	// seen counts observations. The rest is of the latest one.
	seen    int
	screen  *agent.Screen
	read    reading
	windows []wire.Window
	saves   saves
	// pixels are those of the server's frame of that version.
	pixels  *image.RGBA
	version uint64
	// spare, unless it is nil, gives a copy of pixels to patch. It is made while the
	// server is at work.
	spare func() *image.RGBA
}

func (d *Desktop) lastAction() time.Time { return time.Unix(0, d.acted.Load()) }

// Observe implements [agent.Desktop].
func (d *Desktop) Observe(ctx context.Context, want agent.Senses) (*agent.Screen, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.seen, d.screen = d.seen+1, nil
	screen := &agent.Screen{Can: d.can(), Files: slices.Sorted(maps.Keys(d.files))}
	look := d.observeStock
	if d.m.fast() {
		look = d.observeFast
	}
	obs, err := look(ctx, want, screen)
	if err != nil {
		return nil, err
	}
	if want&agent.Terminal != 0 && d.m.system == machine.SystemLinux {
		var reply struct{ Output string }
		if err := d.m.call(ctx, get("/terminal").within(treeLimit), intoJSON(&reply)); err != nil {
			return nil, err
		}
		screen.Terminal = reply.Output
	}
	if want&agent.Tree != 0 && d.m.system == machine.SystemLinux {
		l, err := d.findLauncher(ctx)
		if err != nil {
			return nil, err
		}
		screen.Installed = l.names()
	}
	d.describe(screen, obs, want)
	// The caller may change its screen, as a policy does to hide secrets.
	d.screen = &agent.Screen{App: screen.App, URL: screen.URL, Size: screen.Size}
	if want&agent.Tree != 0 {
		d.screen.Nodes = d.read.Nodes
	}
	return screen, nil
}

func (d *Desktop) describe(screen *agent.Screen, obs wire.Observation, want agent.Senses) {
	view := a11y.Flatten(obs.App, obs.Size)
	screen.Size, screen.Busy, screen.Window, screen.WindowBox = obs.Size, obs.Busy, view.Window, view.WindowBox
	if obs.App != nil {
		screen.App = obs.App.Name
	}
	if front := obs.ActiveWindow(); front != nil {
		screen.App, screen.Window = cmp.Or(screen.App, front.App), cmp.Or(screen.Window, front.Title)
		screen.WindowBox = cmp.Or(screen.WindowBox, front.Box)
	}
	screen.Apps = switchable(obs.Windows, screen)
	d.windows, d.read = obs.Windows, reading{view, obs.App}
	if want&agent.Tree == 0 {
		return
	}
	screen.Notices = append(screen.Notices, d.saves.since(obs.Written)...)
	for i := range view.Nodes {
		view.Nodes[i].Ref = agent.Ref(fmt.Sprintf("%d.%d", d.seen, i))
	}
	readSwatches(d.read, screen.Picture)
	screen.Nodes, screen.URL = slices.Clone(view.Nodes), view.URL
}

// observeFast observes through our server's own route.
func (d *Desktop) observeFast(ctx context.Context, want agent.Senses, screen *agent.Screen) (wire.Observation, error) {
	look := wire.Observe{Settle: !d.unsettled, Tree: want&agent.Tree != 0, Pixels: want&agent.Pixels != 0, Since: d.version}
	obs, err := d.requestObservation(ctx, look)
	if err == nil && look.Pixels {
		screen.Picture = agent.NewPicture(d.pixels)
	}
	if err == nil && want&agent.XML != 0 {
		screen.XML, err = d.m.tree(ctx)
	}
	return obs, err
}

func (d *Desktop) requestObservation(ctx context.Context, look wire.Observe) (obs wire.Observation, err error) {
	if img := d.pixels; look.Pixels && img != nil && d.spare == nil {
		d.spare = sync.OnceValue(func() *image.RGBA { return &image.RGBA{Pix: slices.Clone(img.Pix), Stride: img.Stride, Rect: img.Rect} })
		go d.spare()
	}
	err = d.m.call(ctx, postJSON(wire.ObserveRoute, look).within(treeLimit), func(body io.Reader) error {
		r := bufio.NewReaderSize(io.LimitReader(body, maxReply), 64<<10)
		line, err := r.ReadBytes('\n')
		if err == nil {
			err = json.Unmarshal(line, &obs)
		}
		if err != nil {
			return fmt.Errorf("the reply %q is not an observation: %w", excerpt(string(line)), err)
		}
		if err := checkObservation(obs); err != nil || !look.Pixels {
			return err
		}
		return d.patch(r, obs)
	})
	return obs, err
}

func checkObservation(obs wire.Observation) error {
	if min(obs.Size.X, obs.Size.Y) < 1 || max(obs.Size.X, obs.Size.Y) > maxSide {
		return fmt.Errorf("the screen claims to be %dx%d", obs.Size.X, obs.Size.Y)
	}
	hasNull := func(e *a11y.Element) bool { return slices.Contains(e.Children, nil) }
	if obs.App != nil && (obs.App.Find(hasNull) != nil || obs.App.Bars.Find(hasNull) != nil) {
		return errors.New("the tree has a null in it")
	}
	return nil
}

// patch makes the new pixels from the old ones, which a Picture may still hold.
func (d *Desktop) patch(tiles io.Reader, obs wire.Observation) error {
	img := d.pixels
	if img == nil || img.Rect.Max != obs.Size {
		img, d.spare = image.NewRGBA(image.Rectangle{Max: obs.Size}), nil
	} else if obs.Tiles > 0 {
		img, d.spare = d.spare(), nil
	}
	for range obs.Tiles {
		if err := wire.ReadTile(tiles, img); err != nil {
			return fmt.Errorf("reading the pixels: %w", err)
		}
	}
	d.pixels, d.version = img, obs.Frame
	return nil
}

// observeStock observes through OSWorld's routes. It reads the tree only if that is
// wanted, so that otherwise the application and its window are not known.
func (d *Desktop) observeStock(ctx context.Context, want agent.Senses, screen *agent.Screen) (obs wire.Observation, err error) {
	if want == 0 && d.m.native { // a screenshot would start the desktop's icons
		var size struct{ Width, Height int }
		err = d.m.call(ctx, postJSON("/screen_size", struct{}{}), intoJSON(&size))
		obs.Size = image.Pt(size.Width, size.Height)
		return obs, cmp.Or(err, checkObservation(obs))
	}
	var shot []byte
	if shot, obs.Busy, err = d.stillShot(ctx); err != nil {
		return obs, err
	}
	picture, err := agent.DecodePicture(shot)
	if err != nil {
		return obs, fmt.Errorf("guest server, /screenshot: %w", err)
	}
	config, _, _ := image.DecodeConfig(bytes.NewReader(shot)) // DecodePicture has just read it
	obs.Size = image.Pt(config.Width, config.Height)
	if want&agent.Pixels != 0 {
		screen.Picture = picture
	}
	if want&(agent.Tree|agent.XML) == 0 {
		return obs, nil
	}
	text, err := d.m.tree(ctx)
	if err != nil {
		return obs, err
	}
	if want&agent.XML != 0 {
		screen.XML = text
	}
	desktop, err := a11y.ParseXML(text)
	if err != nil {
		return obs, fmt.Errorf("guest server, /accessibility: %w", err)
	}
	obs.App = a11y.WithShell(a11y.Front(desktop), desktop.Children)
	for _, app := range desktop.Children {
		for _, w := range app.Children {
			if w.Role == "frame" && w.Name != "" {
				obs.Windows = append(obs.Windows, wire.Window{App: app.Name, Title: w.Name})
			}
		}
	}
	a11y.GuessLabels(obs.App, !d.m.native) // ours gives a page's descriptions
	if d.m.system == machine.SystemLinux && obs.App != nil && a11y.IsBrowser(obs.App.Name) && showsChooser(obs) && chooserIn(obs.App) == nil {
		obs.App.Children = nil // only the pixels show what can be used
	}
	return obs, nil
}

func (m *Machine) tree(ctx context.Context) (string, error) {
	var reply struct{ AT string }
	err := m.call(ctx, get("/accessibility").within(treeLimit), intoJSON(&reply))
	if err == nil && reply.AT == "" {
		err = errors.New("guest server, /accessibility: the reply has no tree")
	}
	return reply.AT, err
}
