package safety

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bench/tasks/textfile"
)

// ParsePolicy reads a policy's JSON, and trims its entries. A key or an entry that
// could have no effect is an error, since its rule would be off unnoticed.
func ParsePolicy(data []byte) (Policy, error) {
	var p Policy
	if err := textfile.DecodeStrict(data, &p); err != nil {
		return Policy{}, err
	}
	if key := repeatedKey(data); key != "" {
		return Policy{}, fmt.Errorf("%s is given twice, and only the last would count; merge them", key)
	}
	// The block lists come first: an allow list is checked against them.
	for _, list := range []struct {
		key     string
		entries []string
		check   func(string) error
	}{
		{"block_origins", p.BlockOrigins, checkOrigin},
		{"block_apps", p.BlockApps, checkApp},
		{"allow_origins", p.AllowOrigins, p.checkAllowedOrigin},
		{"allow_apps", p.AllowApps, p.checkAllowedApp},
		{"confirm", p.Confirm, checkName},
	} {
		if list.entries != nil && len(list.entries) == 0 && strings.HasPrefix(list.key, "allow_") {
			return Policy{}, fmt.Errorf("%s is empty, which would allow everything; list what is allowed, or remove the key", list.key)
		}
		for i, entry := range list.entries {
			list.entries[i] = strings.TrimFunc(entry, isInvisible)
			if err := list.check(list.entries[i]); err != nil {
				return Policy{}, fmt.Errorf("%s: %q %w", list.key, entry, err)
			}
		}
	}
	return p, nil
}

// isInvisible holds for white space, and for what pasted text brings along, such as
// a zero-width space.
func isInvisible(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

// repeatedKey returns a key that a valid JSON object has twice, or "".
func repeatedKey(object []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, _ = decoder.Token() // the opening brace
	seen := map[json.Token]bool{}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil || decoder.Decode(new(json.RawMessage)) != nil {
			break
		}
		if seen[key] {
			return fmt.Sprint(key)
		}
		seen[key] = true
	}
	return ""
}

// The errors below complete a sentence about the entry.

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("is empty, and would match everything; remove it")
	case strings.Contains(name, "*"):
		return errors.New("has a *, which is no wildcard here; give a part of the name")
	}
	return nil
}

func checkApp(name string) error {
	switch {
	case strings.ContainsAny(name, ",;"):
		return errors.New("is a list; give each application its own entry")
	case strings.Contains(name, "/"), strings.HasSuffix(strings.ToLower(name), ".app"):
		return errors.New("is an address or a file; give a part of the application's name, such as Chrome")
	}
	return checkName(name)
}

func (p Policy) checkAllowedApp(name string) error {
	if err := checkApp(name); err != nil {
		return err
	}
	contained := func(part string) bool { return containsFold(name, part) }
	return p.conflict("block_apps", p.BlockApps, passwordApps, contained)
}

var (
	hostName       = regexp.MustCompile(`^(\*\.)?[\w-]+(\.[\w-]+)*$`)
	browserSchemes = []string{"", "http", "https", "file", "ftp", "about", "chrome", "chrome-extension", "chrome-untrusted", "devtools", "edge", "brave"}
)

func checkOrigin(origin string) error {
	const example = "write one such as https://example.com/docs or *.example.com"
	u := parseAddress(origin)
	if u == nil || !validHost(u) || strings.Contains(u.Path, "//") {
		return errors.New("is not an origin; " + example)
	}
	switch {
	case !slices.Contains(browserSchemes, u.Scheme):
		return errors.New("has a scheme that no browser shows; " + example)
	case u.Port() != "" && !validPort(u.Port()):
		return errors.New("has a port that is not a number from 1 to 65535")
	case strings.Contains(u.Path, "*"):
		return errors.New("has a * in its path, which is a prefix already; leave it out")
	case u.User != nil || strings.ContainsAny(origin, "?#"):
		return errors.New("has a user name, a query or a fragment, none of which is compared; leave it out")
	}
	return nil
}

func validHost(u *url.URL) bool {
	_, err := netip.ParseAddr(u.Hostname())
	return err == nil || hostName.MatchString(hostOf(u)) || u.Scheme == "file" && u.Host == ""
}

func validPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil && port[0] != '0'
}

func (p Policy) checkAllowedOrigin(origin string) error {
	if err := checkOrigin(origin); err != nil {
		return err
	}
	allowed := parseAddress(origin)
	covers := func(entry string) bool {
		blocked := parseAddress(entry)
		return (blocked.Scheme == "" || blocked.Scheme == allowed.Scheme) && (blocked.Port() == "" || blocked.Port() == allowed.Port()) &&
			matchesHost(hostOf(allowed), hostOf(blocked)) && matchesPath(allowed.Path, blocked.Path)
	}
	return p.conflict("block_origins", p.BlockOrigins, passwordOrigins, covers)
}

// conflict fails if an entry of a block list, or a password manager, covers all that
// an allow list's entry matches.
func (p Policy) conflict(key string, blocked, passwordManagers []string, covers func(string) bool) error {
	if i := slices.IndexFunc(blocked, covers); i >= 0 {
		return fmt.Errorf("is always blocked by %q in %s; remove one of them", blocked[i], key)
	}
	if !p.AllowPasswordManagers && slices.ContainsFunc(passwordManagers, covers) {
		return errors.New("is always blocked as a password manager; remove it, or set allow_password_managers")
	}
	return nil
}
