package chrome

import (
	"net/netip"
	"regexp"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"bench/osworld/evaluate/internal/py"
)

var hasScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)

func parse(url string) py.URL {
	if !hasScheme.MatchString(url) {
		url = "http://" + url
	}
	return py.ParseURL(url)
}

// sameURL compares addresses as OSWorld does: without user, port, public suffix,
// a lone "www" or a path of just "/".
func sameURL(a, b string) bool { return normalize(a) == normalize(b) }

// sameSite reports whether two addresses agree in the host and port, but for "www".
func sameSite(a, b string) bool {
	site := func(url string) string { return strings.TrimPrefix(py.Lower(parse(url).Netloc), "www.") }
	return site(a) == site(b)
}

func normalize(url string) string {
	u := parse(url)
	labels := withoutSuffix(hostname(py.Lower(u.Netloc)))
	if len(labels) == 2 && (labels[0] == "www" || labels[0] == "") {
		labels = labels[1:]
	}
	u.Netloc = strings.Join(labels, ".")
	if u.Path == "/" {
		u.Path = ""
	}
	return u.String()
}

var otherDots = strings.NewReplacer("\u3002", ".", "\uff0e", ".", "\uff61", ".")

func hostname(netloc string) string {
	host := netloc[strings.LastIndex(netloc, "@")+1:]
	if end := strings.Index(host, "]"); strings.HasPrefix(host, "[") && end > 0 {
		return host[:end+1]
	}
	host, _, _ = strings.Cut(host, ":")
	return strings.TrimRight(otherDots.Replace(py.Strip(host)), ".")
}

// withoutSuffix returns the labels of host before its public suffix. As for
// tldextract, only ICANN's suffixes count, and an unlisted ending is none.
func withoutSuffix(host string) []string {
	if _, err := netip.ParseAddr(host); err == nil {
		return []string{host}
	}
	labels := strings.Split(host, ".")
	for i := range labels {
		ending, _ := idna.Punycode.ToASCII(strings.Join(labels[i:], "."))
		if suffix, icann := publicsuffix.PublicSuffix(ending); icann && suffix == ending {
			return labels[:i]
		}
	}
	return labels
}
