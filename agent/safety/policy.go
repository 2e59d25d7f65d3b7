package safety

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"bench/agent/perceive"
)

// A Policy says where an agent may be. Its zero value is the default policy.
type Policy struct {
	// An origin is "https://example.com:8443", or less: what is left out matches
	// anything. "*.example.com" is that domain and all below it, and a path is a
	// prefix. With AllowOrigins set, every other origin is blocked.
	AllowOrigins []string `json:"allow_origins,omitempty"`
	BlockOrigins []string `json:"block_origins,omitempty"`
	// An application is a part of its name, in any case.
	AllowApps []string `json:"allow_apps,omitempty"`
	BlockApps []string `json:"block_apps,omitempty"`
	// AllowPasswordManagers lifts the block on them.
	AllowPasswordManagers bool `json:"allow_password_managers,omitempty"`
	// Confirm holds more words that make a control need approval.
	Confirm []string `json:"confirm,omitempty"`
}

var (
	passwordApps = []string{
		"1password", "bitwarden", "dashlane", "enpass", "keepass", "keeper", "keychain", "kwallet",
		"lastpass", "nordpass", "passwords", "proton pass", "seahorse",
	}
	passwordOrigins = []string{
		"chrome://password-manager", "chrome://settings/passwords", "passwords.google.com", "*.1password.com",
		"vault.bitwarden.com", "vault.bitwarden.eu", "app.dashlane.com", "*.lastpass.com", "pass.proton.me",
	}
	// emptyPages are where a browser starts, and are on every allow list.
	emptyPages = []string{"about:blank", "chrome://newtab", "chrome://new-tab-page"}
)

// blocksApp says why an application is out of bounds, or "".
func (p Policy) blocksApp(app string) string {
	names := func(part string) bool { return containsFold(app, part) }
	switch {
	case !p.AllowPasswordManagers && slices.ContainsFunc(passwordApps, names):
		return fmt.Sprintf("%q is a password manager", app)
	case slices.ContainsFunc(p.BlockApps, names):
		return fmt.Sprintf("the application %q is blocked", app)
	case len(p.AllowApps) > 0 && !slices.ContainsFunc(p.AllowApps, names):
		return fmt.Sprintf("the application %q is not on the allow list", app)
	}
	return ""
}

// containsFold is [strings.Contains] in any case, and with any white space.
func containsFold(text, part string) bool {
	return strings.Contains(perceive.Fold(text), perceive.Fold(part))
}

// blocksURL says why an address is out of bounds, or "".
func (p Policy) blocksURL(address string) string {
	if address == "" {
		return ""
	}
	u := parseAddress(address)
	if u == nil {
		if len(p.AllowOrigins)+len(p.BlockOrigins) > 0 {
			return "the address cannot be read, so it cannot be checked"
		}
		return ""
	}
	matches := func(origin string) bool { return within(u, parseAddress(origin)) }
	origin := strings.TrimPrefix(u.Scheme+"://"+u.Host, "://")
	switch {
	case !p.AllowPasswordManagers && slices.ContainsFunc(passwordOrigins, matches):
		return origin + " is a password manager"
	case slices.ContainsFunc(p.BlockOrigins, matches):
		return origin + " is blocked"
	case len(p.AllowOrigins) > 0 && !slices.ContainsFunc(slices.Concat(p.AllowOrigins, emptyPages), matches):
		return origin + " is not on the allow list"
	}
	return ""
}

// parseAddress reads a URL as a browser would, or as its address bar shows it,
// without a scheme. It returns nil for anything else.
func parseAddress(address string) *url.URL {
	address = strings.ToLower(strings.ReplaceAll(strings.TrimSpace(address), `\`, "/"))
	for _, wrapper := range []string{"view-source:", "blob:", "filesystem:"} {
		address = strings.TrimPrefix(address, wrapper)
	}
	switch scheme, rest, _ := strings.Cut(address, ":"); scheme {
	case "http", "https", "chrome", "about":
		address = scheme + "://" + strings.TrimLeft(rest, "/")
	case "javascript", "data", "mailto", "tel":
		return &url.URL{Scheme: scheme}
	default:
		if !strings.HasPrefix(rest, "//") {
			address = "//" + address
		}
	}
	address, _, _ = strings.Cut(address, "#")
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	return u
}

// hostOf returns a URL's host in the one form in which hosts are compared.
func hostOf(u *url.URL) string {
	host := strings.TrimSuffix(u.Hostname(), ".")
	if ascii, err := idna.ToASCII(host); err == nil {
		return ascii
	}
	return host
}

func matchesHost(host, pattern string) bool {
	domain, wild := strings.CutPrefix(pattern, "*.")
	return host == domain || wild && strings.HasSuffix(host, "."+domain)
}

func matchesPath(path, prefix string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(prefix, "/")+"/")
}

// within reports whether the address u matches a policy's origin.
func within(u, pattern *url.URL) bool {
	// An address bar hides "http://", "https://" and "www.".
	host := matchesHost(hostOf(u), hostOf(pattern)) || u.Scheme == "" && "www."+hostOf(u) == hostOf(pattern)
	scheme := pattern.Scheme == "" || pattern.Scheme == u.Scheme || u.Scheme == "" && strings.HasPrefix(pattern.Scheme, "http")
	return scheme && host && (pattern.Port() == "" || pattern.Port() == portOf(u)) && matchesPath(u.Path, pattern.Path)
}

func portOf(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "http":
		return "80"
	default:
		return "443"
	}
}
