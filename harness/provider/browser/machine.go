package browser

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"

	"bench/agent"
	"bench/agent/browser"
	"bench/agent/devtools"
	"bench/harness/provider"
	"bench/osworld/machine"
)

// versionFact is the key of the browser's version among a row's facts.
const versionFact = "chrome"

// tabbed is a machine that is one browser.
type tabbed struct {
	about   provider.Description
	gate    *gate
	process *process
	port    int // of DevTools, on the host's loopback
	conn    *devtools.Conn
	desktop *browser.Desktop

	closing  sync.Once
	closeErr error
}

func (m *tabbed) start(ctx context.Context, path string, c provider.Config) (err error) {
	if err := m.launch(ctx, path, c); err != nil {
		return err
	}
	m.desktop, err = browser.New(ctx, m.conn, filepath.Join(m.process.dir, "downloads"))
	return err
}

// launch starts the browser, with any extra flags, and connects to it.
func (m *tabbed) launch(ctx context.Context, path string, c provider.Config, extra ...string) (err error) {
	if m.gate, err = openGate(ctx); err != nil {
		return err
	}
	if m.process, err = newProcess(); err != nil {
		return err
	}
	dir := m.process.dir
	if err := writeProfile(dir, c.Live); err != nil {
		return err
	}
	m.port, err = m.process.run(ctx, path, append(extra, flags(dir, m.gate.address(), c)...), thisHost().environment(dir, c.Headed))
	if err != nil {
		return err
	}
	if m.conn, err = (devtools.Endpoint{Port: machine.DevToolsPort, Dial: m.Dial}).Connect(ctx); err != nil {
		return err
	}
	var version struct{ Product string }
	if err := m.conn.Call(ctx, "Browser.getVersion", nil, &version); err != nil {
		return err
	}
	_, number, _ := strings.Cut(version.Product, "/")
	m.about.Facts = map[string]string{versionFact: number}
	return nil
}

func (m *tabbed) Desktop() agent.Desktop { return m.desktop }

func (m *tabbed) Abilities() machine.Abilities { return machine.Abilities{Ports: m, Site: m} }

func (m *tabbed) Describe() provider.Description { return m.about }

// Dial implements [machine.Ports]. Any port but that of DevTools would be one of
// the host's own.
func (m *tabbed) Dial(ctx context.Context, port int) (net.Conn, error) {
	if port != machine.DevToolsPort {
		return nil, &machine.Rejected{Reason: fmt.Sprintf("a bare browser has no port %d", port)}
	}
	if m.process.exited() {
		return nil, errors.New("the browser has exited") // and its port may be another program's by now
	}
	return new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", m.port))
}

// ServeSite implements [machine.Site].
func (m *tabbed) ServeSite(_ context.Context, site http.Handler) error {
	m.gate.site.Store(&site)
	return nil
}

// OpenBrowser implements [machine.Site].
func (m *tabbed) OpenBrowser(ctx context.Context, url string) error {
	return m.desktop.Show(ctx, url)
}

func (m *tabbed) Close() error {
	m.closing.Do(func() {
		if m.conn != nil {
			m.closeErr = m.conn.Close()
		}
		if m.process != nil {
			m.closeErr = errors.Join(m.closeErr, m.process.close())
		}
		if m.gate != nil {
			m.closeErr = errors.Join(m.closeErr, m.gate.server.Close())
		}
	})
	return m.closeErr
}
