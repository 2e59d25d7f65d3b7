// Package attach uses a machine that somebody else started: any that runs a guest
// server, OSWorld's or ours.
//
// It is not a public package.
package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"bench/harness/provider"
	"bench/harness/provider/booted"
	"bench/harness/provider/desktop"
	"bench/harness/provider/internal/boot"
	"bench/harness/provider/internal/upgrade"
	"bench/osworld/machine"
)

// Kind is --provider attach.
var Kind = provider.Kind{Offer: offer, Open: booted.Opener(Open), Doctor: doctor}

const noReset = "attach cannot reset the machine: what one episode leaves, the next one finds"

func offer(_ context.Context, c provider.Config) (provider.Offer, error) {
	_, err := parse(c.URL)
	return provider.Offer{Abilities: booted.Abilities(), Desktop: true, Open: true, MaxJobs: 1}, err
}

func doctor(ctx context.Context, c provider.Config) []provider.Finding {
	if c.URL == "" {
		return nil
	}
	if _, err := reach(ctx, c.URL); err != nil {
		return []provider.Finding{{Name: "guest server", Detail: err.Error(), Fix: "start the machine, or correct --url"}}
	}
	return []provider.Finding{{Name: "guest server", OK: true, Detail: c.URL}}
}

// Open returns the Booter of the machine at c.URL, if its server answers.
func Open(ctx context.Context, c provider.Config) (provider.Booter, error) {
	ports, err := reach(ctx, c.URL)
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(c.Progress, "warning:", noReset)
	return &booter{ports: ports, config: c}, nil
}

func reach(ctx context.Context, address string) (boot.Forwarded, error) {
	ports, err := parse(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if _, err := boot.Get(ctx, ports, "/platform"); err != nil {
		return nil, fmt.Errorf("no guest server answers at %s: %w; check --url, and that the machine is up", ports[machine.ServerPort], err)
	}
	return ports, nil
}

// parse reads --url. Its query says where the machine's other ports are forwarded,
// as in http://localhost:5001?9222=9223.
func parse(address string) (boot.Forwarded, error) {
	const example = "as in --url http://192.0.2.7:5000"
	if address == "" {
		return nil, errors.New("--provider attach needs the address of a guest server, " + example)
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("--url takes plain HTTP, a host and a port, " + example)
	}
	at := func(port string) string { return net.JoinHostPort(u.Hostname(), port) }
	own := strconv.Itoa(machine.ServerPort)
	server := cmp.Or(u.Port(), own)
	// bench's server requires a secret, so it cannot be mistaken for another machine's.
	ports := boot.Forwarded{machine.ServerPort: at(server), desktop.ServePort: at(strconv.Itoa(desktop.ServePort))}
	// Where the server's port has been moved, 9222 on that host is somebody else's browser.
	if server == own {
		for _, port := range []int{machine.DevToolsPort, machine.VLCPort} {
			ports[port] = at(strconv.Itoa(port))
		}
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, fmt.Errorf("--url: %w", err)
	}
	for name := range query {
		inside, errInside := strconv.ParseUint(name, 10, 16)
		_, errOutside := strconv.ParseUint(query.Get(name), 10, 16)
		if errInside != nil || errOutside != nil {
			return nil, fmt.Errorf("--url: %q is not a port of the machine and the port that leads to it, as in ?9222=9223", name+"="+query.Get(name))
		}
		ports[int(inside)] = at(query.Get(name))
	}
	return ports, nil
}

type booter struct {
	ports  boot.Forwarded
	config provider.Config
}

// Boot implements provider.Booter.
func (b *booter) Boot(ctx context.Context) (provider.Guest, error) {
	route, err := upgrade.Choose(ctx, b.ports, b.config)
	if err != nil {
		return nil, fmt.Errorf("the machine at %s: %w", b.ports[machine.ServerPort], err)
	}
	return &guest{Ports: route.Over(hintedPorts{b.ports}), route: route, direct: b.ports}, nil
}

// hintedPorts adds a hint to the error for a port that --url does not map.
type hintedPorts struct{ boot.Forwarded }

func (e hintedPorts) Dial(ctx context.Context, port int) (net.Conn, error) {
	conn, err := e.Forwarded.Dial(ctx, port)
	if _, known := e.Forwarded[port]; !known {
		err = fmt.Errorf("%w; say which port leads to it, by adding ?%d=PORT to --url", err, port)
	}
	return conn, err
}

type guest struct {
	machine.Ports
	route  upgrade.Route
	direct machine.Ports
}

func (g *guest) Describe() provider.Description {
	return provider.Description{Warnings: append([]string{noReset}, g.route.Warnings...)}
}

func (g *guest) Close() error {
	g.route.Stop(g.direct)
	return nil
}

func (b *booter) Close() error { return nil }
