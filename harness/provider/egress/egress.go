// Package egress is the proxy through which a machine reaches the web. It runs in
// bench, and refuses private, loopback and link-local addresses unless they are allowed.
// It is not a public package.
package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"time"

	"bench/harness/internal/splice"
)

const (
	dialLimit   = 30 * time.Second
	answerLimit = 2 * time.Minute
)

// A Proxy is an HTTP proxy, which also tunnels.
type Proxy struct {
	// Machine, if set, dials a port of the machine that uses the proxy. A loopback
	// address means the machine where that port is open, and the host otherwise.
	Machine func(ctx context.Context, port int) (net.Conn, error)

	guard guard
	// upstream is nil for none. Its password never leaves bench for the machine.
	upstream *url.URL
	dial     dialFunc
	plain    http.Handler
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// New returns a Proxy that may also reach the allowed hosts and ranges, and that
// goes through upstream unless that is empty.
func New(allowed []string, upstream string) (*Proxy, error) {
	g, err := newGuard(allowed)
	if err != nil {
		return nil, err
	}
	p := &Proxy{guard: g, dial: (&net.Dialer{Timeout: dialLimit}).DialContext}
	transport := &http.Transport{DialContext: p.direct, ResponseHeaderTimeout: answerLimit, IdleConnTimeout: 10 * time.Second, DisableCompression: true}
	if upstream != "" {
		u, err := url.Parse(upstream)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Port() == "" {
			return nil, errors.New("--proxy: want http://[USER:PASSWORD@]HOST:PORT, or https://")
		}
		p.upstream, transport.Proxy = u, http.ProxyURL(u)
		transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			return p.dial(ctx, network, address)
		}
	}
	p.plain = forwarder(transport)
	return p, nil
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if conn := p.dialMachine(r); conn != nil {
		defer conn.Close()
		dialed := func(context.Context, string, string) (net.Conn, error) { return conn, nil }
		relay(w, r, forwarder(&http.Transport{DialContext: dialed, DisableKeepAlives: true, DisableCompression: true}), dialed)
		return
	}
	reach := p.direct
	if p.upstream != nil {
		reach = p.tunnel
		// The upstream resolves names for itself, and may know some that we do not.
		if _, err := p.guard.resolve(r.Context(), r.URL.Hostname()); errors.Is(err, errForbidden) {
			refuse(w, r, err)
			return
		}
	}
	relay(w, r, p.plain, reach)
}

// dialMachine returns a connection to the machine's own service that r names, or nil.
func (p *Proxy) dialMachine(r *http.Request) net.Conn {
	port, err := strconv.Atoi(cmp.Or(r.URL.Port(), "80"))
	if p.Machine == nil || err != nil || !isLoopback(r.URL.Hostname()) {
		return nil
	}
	conn, err := p.Machine(r.Context(), port)
	if err != nil {
		return nil
	}
	return conn
}

func forwarder(transport *http.Transport) http.Handler {
	// Without this, ReverseProxy drops the query parameters that it cannot parse.
	keepQuery := func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery }
	return &httputil.ReverseProxy{Rewrite: keepQuery, Transport: transport, FlushInterval: -1, ErrorHandler: refuse}
}

// relay answers a CONNECT with a tunnel through reach, and any other request with plain.
func relay(w http.ResponseWriter, r *http.Request, plain http.Handler, reach dialFunc) {
	if r.Method != http.MethodConnect {
		plain.ServeHTTP(w, r)
		return
	}
	far, err := reach(r.Context(), "tcp", r.URL.Host)
	if err != nil {
		refuse(w, r, err)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		refuse(w, r, err)
		return
	}
	defer near.Close()
	if _, err := io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n"); err == nil {
		splice.Both(bufferedConn{near, buffered.Reader}, far)
	}
}

func refuse(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, errForbidden) {
		status = http.StatusForbidden
	}
	http.Error(w, "bench: "+err.Error(), status)
}

func (p *Proxy) direct(ctx context.Context, network, address string) (conn net.Conn, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := p.guard.resolve(ctx, host)
	for _, addr := range addrs {
		if conn, err = p.dial(ctx, network, net.JoinHostPort(addr.String(), port)); err == nil {
			break
		}
	}
	return conn, err
}

// tunnel asks the upstream proxy for a connection to address.
func (p *Proxy) tunnel(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := p.dial(ctx, network, p.upstream.Host)
	if err != nil {
		return nil, err
	}
	if p.upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: p.upstream.Hostname()})
	}
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user := p.upstream.User; user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := errors.Join(conn.SetDeadline(time.Now().Add(dialLimit)), req.Write(conn)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	reader := bufio.NewReader(conn)
	resp, err := http.ReadResponse(reader, req) //nolint:bodyclose // its body is the tunnel
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("the upstream proxy answered %s", resp.Status)
	}
	if err := errors.Join(err, conn.SetDeadline(time.Time{})); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return bufferedConn{conn, reader}, nil
}

// A bufferedConn is a connection of which some has been read ahead.
type bufferedConn struct {
	net.Conn
	ahead *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.ahead.Read(p) }
