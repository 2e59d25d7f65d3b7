package osworld

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/osworld/internal/a11y"
	"bench/osworld/internal/wire"
)

// chooserLimit bounds the wait for a file chooser to open, and for it to close.
const chooserLimit = 15 * time.Second

// OfferFile implements [machine.Uploads]. The file goes to the user's Desktop folder.
func (d *Desktop) OfferFile(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var folder struct {
		Path string `json:"desktop_path"`
	}
	if err := d.m.call(ctx, postJSON("/desktop_path", struct{}{}), intoJSON(&folder)); err != nil {
		return err
	}
	name := filepath.Base(path)
	if err := d.m.Upload(ctx, folder.Path+"/"+name, file); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files[name] = folder.Path + "/" + name
	return nil
}

// upload clicks a control, and types a file's path into the chooser that it opens.
func (d *Desktop) upload(ctx context.Context, target element, a agent.Action) (agent.Effect, error) {
	path, ok := d.files[a.Text]
	if !ok {
		return agent.None, agent.Refuse("there is no file %q to upload", a.Text)
	}
	location := []agent.Action{press(1, "ctrl", "l"), {Kind: agent.Type, Text: path, Replace: true}}
	if _, err := d.dialect().Code(location...); err != nil {
		return agent.None, err
	}
	if !showsChooser(wire.Observation{App: d.read.app, Windows: d.windows}) {
		if effect, err := d.openChooser(ctx, target, a); err != nil {
			return effect, err
		}
	}
	if effect, err := d.input(ctx, location...); err != nil {
		return then(effect, err)
	}
	if _, err := d.readBack(ctx, true); err != nil { // the chooser looks the name up meanwhile
		return agent.Possible, err
	}
	// Chrome makes Cancel the chooser's default button, so Enter will not do.
	if effect, err := d.input(ctx, press(1, "alt", "o")); err != nil {
		return then(effect, err)
	}
	if err := d.awaitChooser(ctx, false, "the file chooser did not take the file"); err != nil {
		return agent.Possible, err
	}
	return agent.Applied, nil
}

func (d *Desktop) openChooser(ctx context.Context, target element, a agent.Action) (effect agent.Effect, err error) {
	click := agent.Action{Kind: agent.Click, At: a.At}
	switch {
	case target.Node == nil && a.At == nil:
		return agent.None, agent.Refuse("upload needs a target")
	case target.Node == nil:
		effect, err = d.input(ctx, click)
	case target.Is(agent.Disabled):
		return agent.None, agent.Refuse("%q is disabled", target.Name)
	default:
		effect, err = d.point(ctx, target, click)
	}
	if err != nil {
		return effect, err
	}
	return agent.Possible, d.awaitChooser(ctx, true, "a click there opened no file chooser")
}

// awaitChooser waits until a chooser is open, or none is, and else refuses for the reason given.
func (d *Desktop) awaitChooser(ctx context.Context, open bool, reason string) error {
	ok, err := clock.Poll(ctx, chooserLimit, 100*time.Millisecond, func() (bool, error) {
		obs, err := d.readBack(ctx, true)
		return err == nil && showsChooser(obs) == open, err
	})
	if err == nil && !ok {
		return agent.Refuse("%s", reason)
	}
	return err
}

// showsChooser reports whether a file chooser has the keyboard. Chrome's is in no tree: it
// shows only in that none of Chrome's windows is active.
func showsChooser(obs wire.Observation) bool {
	if chooserIn(obs.App) != nil {
		return true
	}
	// A page's current link is also called active.
	active := func(e *a11y.Element) bool {
		return e.Is(a11y.Active) && (e.Role == "frame" || e.Role == "window" || a11y.RoleOf(e) == agent.RolePopup)
	}
	if obs.App != nil && (!a11y.IsBrowser(obs.App.Name) || obs.App.Find(active) != nil) {
		return false
	}
	// Only our server lists such a window, and says which one is active.
	if front := obs.ActiveWindow(); front != nil {
		return chooserTitle.MatchString(front.Title)
	}
	return len(obs.Windows) > 0
}

var chooserTitle = regexp.MustCompile(`^(Open|Select|Save) (Files?|Folder( to Upload)?)$`)
