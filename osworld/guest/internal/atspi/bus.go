// Package atspi reads applications' accessibility trees and events over AT-SPI.
package atspi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/godbus/dbus/v5"

	"bench/osworld/internal/a11y"
)

const (
	rootPath   = "/org/a11y/atspi/accessible/root"
	registry   = "org.a11y.atspi.Registry"
	accessible = "org.a11y.atspi.Accessible."
	component  = "org.a11y.atspi.Component."
)

// An Event is a change in some application's tree.
type Event struct {
	// Source tells apart the elements that events come from.
	Source string
	// Answer is set for a change that is an outcome, unlike one of focus, of the
	// caret or of text being typed.
	Answer bool
	// Loaded is set if a page has finished loading.
	Loaded bool
}

// A Bus is a connection to the accessibility bus. It is safe for concurrent use.
type Bus struct {
	conn    *dbus.Conn
	address string

	mu   sync.Mutex
	apps map[string]*App // by their names on the bus
}

// Open connects through the session bus, and calls onEvent with every event.
func Open(ctx context.Context, onEvent func(Event)) (*Bus, error) {
	b := &Bus{apps: map[string]*App{}}
	if err := b.connect(ctx); err != nil {
		return nil, fmt.Errorf("connecting to AT-SPI: %w", err)
	}
	signals := make(chan *dbus.Signal, 4096)
	b.conn.Signal(signals)
	go func() {
		announced := names{}
		for s := range signals {
			if app := b.app(s.Sender); app != nil {
				app.memory.invalidate(string(s.Path))
			}
			if event, ok := eventOf(s); ok && !announced.repeats(s) {
				onEvent(event)
			}
		}
	}()
	if err := b.subscribe(ctx); err != nil {
		b.Close()
		return nil, fmt.Errorf("listening to AT-SPI: %w", err)
	}
	return b, nil
}

func (b *Bus) connect(ctx context.Context) error {
	session, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return err
	}
	defer session.Close()
	if err := errors.Join(session.Auth(nil), session.Hello()); err != nil {
		return err
	}
	if err := session.Object("org.a11y.Bus", "/org/a11y/bus").CallWithContext(ctx, "org.a11y.Bus.GetAddress", 0).Store(&b.address); err != nil {
		return err
	}
	b.conn, err = dbus.Connect(b.address)
	return err
}

func (b *Bus) subscribe(ctx context.Context) error {
	for _, kind := range []string{"Object", "Window", "Document"} {
		if err := b.conn.AddMatchSignalContext(ctx, dbus.WithMatchInterface("org.a11y.atspi.Event."+kind)); err != nil {
			return err
		}
	}
	for _, event := range strings.Fields(`object:state-changed object:children-changed object:property-change
		object:text-changed object:selection-changed object:active-descendant-changed window document`) {
		register := func(args ...any) error {
			return b.conn.Object(registry, "/org/a11y/atspi/registry").CallWithContext(ctx, registry+".RegisterEvent", 0, args...).Err
		}
		// Older registries take the name alone.
		if err := register(event, []string{}, ""); err != nil && register(event) != nil {
			return err
		}
	}
	return nil
}

func eventOf(s *dbus.Signal) (Event, bool) {
	name, ok := strings.CutPrefix(s.Name, "org.a11y.atspi.Event.")
	if !ok || len(s.Body) == 0 {
		return Event{}, false
	}
	detail, _ := s.Body[0].(string)
	event := Event{Source: s.Sender + string(s.Path), Loaded: name == "Document.LoadComplete"}
	switch name {
	case "Object.StateChanged":
		event.Answer = slices.Contains([]string{"checked", "pressed", "expanded", "selected", "busy"}, detail)
		// Reading a spreadsheet makes and drops an element for each cell.
		return event, detail != "defunct"
	case "Object.ChildrenChanged", "Object.PropertyChange", "Object.SelectionChanged", "Object.ActiveDescendantChanged", "Document.LoadComplete":
		event.Answer = true
	}
	return event, detail != "accessible-parent"
}

func (b *Bus) app(owner string) *App {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.apps[owner]
}

// Alive reports whether the connection still stands.
func (b *Bus) Alive() bool { return b.conn.Connected() }

// Close ends the connection, and those to the applications.
func (b *Bus) Close() {
	b.conn.Close()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, app := range b.apps {
		go app.closePipe()
	}
}

// An App is an application on the bus.
type App struct {
	PID   int
	bus   *Bus
	owner string

	mu   sync.Mutex
	name string
	pipe *pipe

	memory memory
}

// Apps returns the applications, without asking any of them: one may be hung.
func (b *Bus) Apps(ctx context.Context) ([]*App, error) {
	var roots []struct {
		Owner string
		Path  dbus.ObjectPath
	}
	if err := b.conn.Object(registry, rootPath).CallWithContext(ctx, accessible+"GetChildren", 0).Store(&roots); err != nil {
		return nil, fmt.Errorf("listing AT-SPI's applications: %w", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	var apps []*App
	for _, root := range roots {
		if b.apps[root.Owner] == nil {
			var pid uint32
			if b.conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetConnectionUnixProcessID", 0, root.Owner).Store(&pid) != nil {
				continue // it has just ended
			}
			b.apps[root.Owner] = &App{PID: int(pid), bus: b, owner: root.Owner}
		}
		apps = append(apps, b.apps[root.Owner])
	}
	for owner, app := range b.apps {
		if !slices.Contains(apps, app) {
			go app.closePipe()
			delete(b.apps, owner)
		}
	}
	return apps, nil
}

// Name returns the application's name, or "" if it does not say in good time.
func (a *App) Name(ctx context.Context) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.name == "" {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = a.bus.conn.Object(a.owner, rootPath).CallWithContext(ctx, "org.freedesktop.DBus.Properties.Get", 0, strings.TrimSuffix(accessible, "."), "Name").Store(&a.name)
		a.name = a.taskName(a.name)
	}
	return a.name
}

// taskName returns the name by which tasks know the application: Chromium, where it
// is installed in Chrome's place, goes by Chrome's.
func (a *App) taskName(name string) string {
	if program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", a.PID)); name == "Chromium" && strings.HasPrefix(program, "/opt/google/chrome/") {
		return "Google Chrome"
	}
	return name
}

func (a *App) closePipe() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pipe != nil {
		a.pipe.conn.Close()
		a.pipe = nil
	}
}

// ErrEnded is the error of a call to an application that has ended since it was listed.
var ErrEnded = errors.New("the application has ended")

var hangUps = []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE}

// withPipe gives talk the pipe to the application: its own bus if it has one, as
// that spares every call two trips through the bus's daemon.
func (a *App) withPipe(ctx context.Context, talk func(*pipe) error) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pipe == nil {
		ask, cancel := context.WithTimeout(ctx, silenceLimit)
		defer cancel()
		var address string
		err = a.bus.conn.Object(a.owner, rootPath).CallWithContext(ask, "org.a11y.atspi.Application.GetApplicationBusAddress", 0).Store(&address)
		if ask.Err() != nil {
			return err
		}
		if a.pipe, err = dialPipe(address, ""); err != nil {
			if a.pipe, err = dialPipe(a.bus.address, a.owner); err != nil {
				return err
			}
		}
	}
	if err = talk(a.pipe); err != nil {
		a.pipe.conn.Close()
		a.pipe = nil
	}
	if slices.ContainsFunc(hangUps, func(hangUp error) bool { return errors.Is(err, hangUp) }) {
		return ErrEnded
	}
	return err
}

// Desktop reads every application at once. One that does not answer is left out.
func (b *Bus) Desktop(ctx context.Context, extent Extent) (*a11y.Element, []*App, error) {
	apps, err := b.Apps(ctx)
	trees := make([]*a11y.Element, len(apps))
	var all sync.WaitGroup
	for i, app := range apps {
		all.Go(func() { trees[i], _ = app.Read(ctx, extent) })
	}
	all.Wait()
	desktop := &a11y.Element{Role: "desktop-frame"}
	var answered []*App
	for i, tree := range trees {
		if tree != nil {
			desktop.Children, answered = append(desktop.Children, tree), append(answered, apps[i])
		}
	}
	return desktop, answered, errors.Join(err, ctx.Err())
}
