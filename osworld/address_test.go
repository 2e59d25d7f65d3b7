package osworld_test

import (
	"encoding/json"
	"fmt"
	"image"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/osworld"
	"bench/osworld/internal/a11y"
	"bench/osworld/internal/wire"
)

func TestEnterWaitsForASilentBrowsersAddressBar(t *testing.T) {
	const address = "chrome://settings/cookies"
	showing := func(e a11y.Element) *a11y.Element {
		return &a11y.Element{Name: "Google Chrome", Children: []*a11y.Element{&e}}
	}
	bar := func(text string) *a11y.Element {
		return showing(a11y.Element{Role: "entry", Name: a11y.AddressBar, Text: text, State: a11y.Focused})
	}
	for name, c := range map[string]struct {
		trees []*a11y.Element
		want  string
	}{
		"it lost the keys":    {[]*a11y.Element{nil, bar(""), bar(address)}, "type type type enter"},
		"it has no windows":   {[]*a11y.Element{{Name: "Google Chrome"}, bar(address)}, "type type enter"},
		"it never answers":    {[]*a11y.Element{nil, nil, nil}, "type type type enter"},
		"its window has none": {[]*a11y.Element{showing(a11y.Element{Role: "frame"})}, "type enter"},
	} {
		t.Run(name, func(t *testing.T) {
			sent, trees := make(chan string, 10), make(chan *a11y.Element, 10)
			for _, tree := range append([]*a11y.Element{bar("")}, c.trees...) {
				trees <- tree
			}
			close(trees)
			m := connect(t, "Linux", true, osworld.Options{}, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == wire.ObserveRoute {
					assert.NoError(t, json.NewEncoder(w).Encode(wire.Observation{Size: image.Pt(9, 9), App: <-trees}))
					return
				}
				var act wire.Act
				assert.NoError(t, json.NewDecoder(r.Body).Decode(&act))
				if strings.Contains(act.Code, address) {
					sent <- "type"
				} else if strings.Contains(act.Code, "enter") {
					sent <- "enter"
				}
				fmt.Fprint(w, `{"returncode": 0}`)
			})
			_, err := m.Desktop().Observe(t.Context(), 0)
			require.NoError(t, err)
			_, err = m.Desktop().Do(t.Context(), agent.Action{Kind: agent.Open, Text: address})
			require.NoError(t, err)
			close(sent)
			var got []string
			for input := range sent {
				got = append(got, input)
			}
			assert.Equal(t, c.want, strings.Join(got, " "))
		})
	}
}
