package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

var (
	errForbidden = errors.New("is not a public address; --allow-net admits it")
	hostName     = regexp.MustCompile(`^[a-z0-9_]([a-z0-9._-]*[a-z0-9])?$`)

	// reserved are the ranges, besides those that netip knows, that do not lead to
	// the public internet, or that embed an address which might not.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"), netip.MustParsePrefix("::/96"),
		netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("2001::/32"), netip.MustParsePrefix("2002::/16"),
		netip.MustParsePrefix("fec0::/10"),
	}
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// A guard decides which addresses a machine may reach.
type guard struct {
	names  []string
	ranges []netip.Prefix
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

func newGuard(allowed []string) (guard, error) {
	g := guard{lookup: net.DefaultResolver.LookupNetIP}
	for _, entry := range allowed {
		entry = strings.ToLower(strings.TrimSpace(entry))
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			g.ranges = append(g.ranges, prefix)
		} else if addr, err := netip.ParseAddr(entry); err == nil {
			g.ranges = append(g.ranges, netip.PrefixFrom(addr, addr.BitLen()))
		} else if hostName.MatchString(entry) {
			g.names = append(g.names, entry)
		} else {
			return g, fmt.Errorf("--allow-net %q: want a host's name, an address, or a range such as 10.0.0.0/8", entry)
		}
	}
	return g, nil
}

// resolve returns the addresses of host, if every one of them may be reached.
// The caller dials those, since a second lookup could answer otherwise.
func (g guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	addr, err := netip.ParseAddr(host)
	addrs := []netip.Addr{addr}
	if strings.HasSuffix(canonical(host), ".localhost") { // as in a browser; not every resolver knows these
		addrs[0] = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	} else if err != nil {
		if addrs, err = g.lookup(ctx, "ip", host); err != nil {
			return nil, err
		}
	}
	named := slices.Contains(g.names, canonical(host))
	for i, addr := range addrs {
		addrs[i] = addr.Unmap().WithZone("")
		if !named && !public(addrs[i]) && !within(g.ranges, addrs[i]) {
			return nil, fmt.Errorf("%s %w", host, errForbidden)
		}
	}
	return addrs, nil
}

func canonical(host string) string { return strings.ToLower(strings.TrimSuffix(host, ".")) }

func isLoopback(host string) bool {
	return strings.HasSuffix("."+canonical(host), ".localhost") || net.ParseIP(host).IsLoopback()
}

func public(addr netip.Addr) bool {
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !within(reserved, addr)
}

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}
