package backends

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"bench/agent/internal/service"
)

// A Vendor holds the defaults of a vendor's API. Its variables are those of the
// vendor's own SDKs.
type Vendor struct {
	prefix  string // of _API_KEY, _BASE_URL and _DEFAULT_MODEL
	url     string
	timeout time.Duration
	// model is the default model, if there is one.
	model string
	// routes are the endings to cut from an address, in order, since the client adds them.
	routes []string
	// keyForLoopback sends the vendor's key to a server on this computer that has no
	// key of its own, as the vendor's SDK does.
	keyForLoopback bool
}

// The vendors.
var (
	OpenAI    = Vendor{prefix: "OPENAI", url: "https://api.openai.com/v1", timeout: service.ChatTimeout}
	Anthropic = Vendor{prefix: "ANTHROPIC", url: "https://api.anthropic.com", timeout: service.ChatTimeout, routes: []string{"/v1"}}
	typeSafe  = Vendor{
		prefix: "TYPESAFE", url: "https://api.typesafe.ai", timeout: 10 * time.Second,
		model: "jev-latest", routes: []string{"/systemone", "/v1"}, keyForLoopback: true,
	}
)

// A spec is VENDOR[:MODEL][@URL].
type spec struct {
	vendor, model, url string
	hasURL             bool
}

func parse(text string) (s spec) {
	// A model's name may itself hold an @, so a URL is first looked for by its scheme.
	at := strings.Index(text, "@http")
	if at < 0 {
		at = strings.Index(text, "@")
	}
	if at >= 0 {
		text, s.url, s.hasURL = text[:at], text[at+1:], true
	}
	s.vendor, s.model, _ = strings.Cut(text, ":")
	return s
}

// String leaves out the URL, which may wrongly hold a password.
func (s spec) String() string { return strings.TrimSuffix(s.vendor+":"+s.model, ":") }

// Endpoint returns the model that NAME[:MODEL][@URL] names, with its address and key.
// The vendor's key goes only to the vendor's address; any other address has a
// variable of its own, and may need no key.
func (v Vendor) Endpoint(value string, o Options) (*service.Endpoint, error) {
	s := parse(value)
	e := &service.Endpoint{Model: s.model, KeyVariable: v.prefix + "_API_KEY"}
	if v.model != "" {
		e.Model = cmp.Or(s.model, o.get(v.prefix+"_DEFAULT_MODEL"), v.model)
	}
	if e.Model == "" {
		return nil, fmt.Errorf("name a model, as in %s:MODEL", s.vendor)
	}
	home, err := parseURL(cmp.Or(o.get(v.prefix+"_BASE_URL"), v.url))
	if err != nil {
		return nil, fmt.Errorf("%s_BASE_URL: %w", v.prefix, err)
	}
	base := home
	if s.hasURL {
		if base, err = parseURL(s.url); err != nil {
			return nil, err
		}
	}
	atHome := base.Scheme == home.Scheme && strings.EqualFold(base.Host, home.Host)
	own := keyVariable(base.Host)
	borrows := v.keyForLoopback && isLoopback(base.Hostname()) && o.get(own) == ""
	if !atHome && !borrows {
		e.KeyVariable = own
	}
	e.Name, e.URL, e.Key = s.vendor+" at "+base.Host, strings.TrimRight(base.String(), "/"), o.get(e.KeyVariable)
	for _, route := range v.routes {
		e.URL = strings.TrimSuffix(e.URL, route)
	}
	switch {
	case e.Key == "" && atHome:
		return nil, fmt.Errorf("there is no key: set %s, in the environment or in .env", e.KeyVariable)
	case strings.ContainsFunc(e.Key, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsPrint(r) || r == ' ' }):
		return nil, fmt.Errorf("%s holds a space or a character that no key has: copy the key again", e.KeyVariable)
	}
	if e.Limits, err = service.ReadLimits(o.get, v.timeout); err != nil {
		return nil, err
	}
	return e, nil
}

// parseURL does not repeat a bad address, since it may hold a key.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("the address must look like https://HOST[:PORT][/PATH], or the same with http")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return nil, fmt.Errorf("the address is recorded with the results, so it may hold no password or query: put a key in %s", keyVariable(u.Host))
	}
	return u, nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

var notInAName = regexp.MustCompile(`[^A-Z0-9_]`)

// keyVariable names the variable for a host's key. A hyphen is doubled, so that
// a-b.example does not get the key of a.b.example.
func keyVariable(host string) string {
	return "BENCH_" + notInAName.ReplaceAllString(strings.ReplaceAll(strings.ToUpper(host), "-", "__"), "_") + "_API_KEY"
}
