package safety_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bench/agent"
	"bench/agent/safety"
)

func TestARuleWithNoEffectIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		`{"block_origin": []}`:                                         "the nearest are block_origins",
		`{"block_apps": "Calculator"}`:                                 "want a list",
		`{"block_apps": ["Mail"], "block_apps": ["Notes"]}`:            "block_apps is given twice",
		`{"allow_origins": []}`:                                        "allow_origins is empty",
		`{"allow_apps": [" "]}`:                                        `allow_apps: " " is empty`,
		`{"confirm": ["deploy*"]}`:                                     `confirm: "deploy*" has a *`,
		`{"block_apps": ["Mail, Notes"]}`:                              "is a list",
		`{"block_apps": ["Mail.app"]}`:                                 "is an address or a file",
		`{"allow_origins": ["a*.b"]}`:                                  "is not an origin",
		`{"block_origins": ["a.test,b.test"]}`:                         `block_origins: "a.test,b.test" is not an origin`,
		`{"block_origins": [".a.test"]}`:                               "is not an origin",
		`{"block_origins": ["https//a.test"]}`:                         "is not an origin",
		`{"block_origins": ["htps://a.test"]}`:                         "has a scheme",
		`{"block_origins": ["a.test:80800"]}`:                          "has a port",
		`{"block_origins": ["a.test/*"]}`:                              "has a * in its path",
		`{"block_origins": ["a.test/?admin"]}`:                         "a query",
		`{"allow_apps": ["Gmail"], "block_apps": ["mail "]}`:           `"Gmail" is always blocked by "mail" in block_apps`,
		`{"allow_origins": ["b.a.test"], "block_origins": ["*.test"]}`: `is always blocked by "*.test"`,
		`{"allow_apps": ["KeePassXC"]}`:                                "set allow_password_managers",
	} {
		_, err := safety.ParsePolicy([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestRulesThatOverlapInPartAreAccepted(t *testing.T) {
	_, err := safety.ParsePolicy([]byte(`{
		"allow_origins": ["*.a.test", "b.test", "http://[::1]:8080", "localhost:3000/app", "file:///srv/my docs", "chrome://settings"],
		"block_origins": ["a.test", "http://b.test", "localhost:3000/app/admin"],
		"allow_apps": ["Chrom", "KeePassXC"], "block_apps": ["Chromium"], "allow_password_managers": true, "confirm": []}`))
	assert.NoError(t, err)
}

func TestPaddedEntriesTakeEffect(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		space := rapid.StringOf(rapid.SampledFrom([]rune(" \t\r\n\u00a0\u200b\ufeff")))
		refusal := func(key, entry string, a agent.Action) error {
			text, err := json.Marshal(map[string][]string{key: {space.Draw(t, "before") + entry + space.Draw(t, "after")}})
			require.NoError(t, err)
			policy, err := safety.ParsePolicy(text)
			require.NoError(t, err)
			_, err = safety.Guard(page(widget(agent.RoleButton, "Go live").With(agent.Focused)), safety.Config{Policy: policy}).Do(t.Context(), a)
			return err
		}
		enter := agent.Action{Kind: agent.Key, Keys: []string{"enter"}}
		assert.ErrorContains(t, refusal("block_apps", "Chrome", enter), "is blocked")
		assert.NoError(t, refusal("allow_apps", "Chrome", enter))
		assert.ErrorContains(t, refusal("confirm", "go  live", enter), "asks for approval")
		assert.ErrorContains(t, refusal("block_origins", "shop.example.", enter), "is blocked")
		assert.ErrorContains(t, refusal("block_origins", "bücher.example", agent.Action{Kind: agent.Open, Text: "https://xn--bcher-kva.example/"}), "is blocked")
	})
}
