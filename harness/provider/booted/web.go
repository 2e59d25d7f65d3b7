package booted

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"bench/harness/provider/desktop"
	"bench/harness/provider/egress"
	"bench/tasks"
)

// openWeb gives a live machine its proxy: always if it has no network of its own,
// and else for a task that asks for the upstream one.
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
	l, err := m.Listen(ctx, desktop.ProxyPort)
	if err != nil {
		return fmt.Errorf("giving the machine its proxy: %w", err)
	}
	m.web = &http.Server{Handler: proxy, ReadHeaderTimeout: time.Minute}
	go func() { _ = m.web.Serve(l) }()
	return nil
}
