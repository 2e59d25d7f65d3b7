package a11y

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheAddressBarsSchemeIsPutBack(t *testing.T) {
	for _, c := range []struct {
		text, icon string
		state      State
		want       string
	}{
		{"example.com/a?b", "View site information", 0, "https://example.com/a?b"},
		{"example.com/a", "Not secure", 0, "http://example.com/a"},
		{"site.localhost:8400?a=1", "View site information", 0, "http://site.localhost:8400/?a=1"},
		{"/home/user/a.html", "File", 0, "file:///home/user/a.html"},
		{"chrome://settings", "Chrome", 0, "chrome://settings"},
		{"about:blank", "View site information", 0, "about:blank"},
		{"example.com", "Search icon", Focused, "example.com"},
		{"", "Search icon", 0, ""},
	} {
		bar := shown("entry", AddressBar, 100, 40, 500, 30)
		bar.Text, bar.State = c.text, bar.State|c.state
		window := shown("frame", "Page", 0, 0, 800, 600, shown("push-button", c.icon, 70, 40, 30, 30), bar)
		assert.Equal(t, c.want, Flatten(&Element{Name: "Google Chrome", Children: []*Element{window}}, size).URL)
	}
}
