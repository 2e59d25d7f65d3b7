// Package boot has helpers for back ends that wait for a machine to start, and
// report why it did not.
package boot

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"

	"bench/osworld/machine"
)

// maxBody is far more than a screenshot takes.
const maxBody = 64 << 20

// Get asks the guest server for route, once. A status other than 200 is an error.
func Get(ctx context.Context, ports machine.Ports, route string) ([]byte, error) {
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return ports.Dial(ctx, machine.ServerPort)
		},
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost"+route, nil)
	if err != nil {
		return nil, err
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("GET %s: %w", route, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", route, resp.Status)
	}
	return io.ReadAll(io.LimitReader(resp.Body, maxBody))
}
