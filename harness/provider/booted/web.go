package booted

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"bench/harness/provider/desktop"
	"bench/harness/provider/egress"
	"bench/osworld/machine"
	"bench/tasks"
)

// openWeb gives a live machine its proxy: always if it has no network of its own,
// and otherwise for a task that asks for the upstream one.
func (m *Machine) openWeb(ctx context.Context, t *tasks.Task) error {
	upstream := ""
	if t.Proxy {
		upstream = m.config.Proxy
	}
	if !m.config.Live || upstream == "" && !m.about.Offline {
		return nil
	}
	proxy, err := egress.New(m.config.AllowNet, upstream)
	if err != nil {
		return err
	}
	if m.guest.Describe().Offline { // a VM's browser reaches its own loopback directly
		proxy.Machine = m.dialForBrowser
	}
	l, err := m.Listen(ctx, desktop.ProxyPort)
	if err != nil {
		return fmt.Errorf("giving the machine its proxy: %w", err)
	}
	m.web = &http.Server{Handler: proxy, ReadHeaderTimeout: time.Minute}
	go func() { _ = m.web.Serve(l) }()
	return nil
}

// dialForBrowser dials any port of the machine but VNC's, which accepts a WebSocket
// from any page.
func (m *Machine) dialForBrowser(ctx context.Context, port int) (net.Conn, error) {
	if port == machine.VNCPort {
		return nil, errors.New("the VNC port is closed to the browser")
	}
	return m.Dial(ctx, port)
}
