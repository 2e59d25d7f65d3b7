package chrome

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/evaluate/internal/gettertest"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/internal/browse"
	"bench/osworld/internal/rigtest"
	"bench/osworld/machine"
	"bench/tasks"
)

// inPage runs a script in one of Chrome's own pages. It may await find(test) for an element.
func inPage(t *testing.T, b *gettertest.Fixture, url, script string) (result any) {
	t.Helper()
	conn, err := browse.Connect(t.Context(), b.Rig.Rig, browse.StartLimit)
	require.NoError(t, err)
	defer conn.Close()
	tab, err := browse.NewTab(t.Context(), conn)
	require.NoError(t, err)
	require.NoError(t, tab.Load(t.Context(), url))
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	require.NoError(t, tab.Evaluate(ctx, &result, `async () => {
		const all = root => [...root.querySelectorAll("*")].flatMap(e => [e, ...(e.shadowRoot ? all(e.shadowRoot) : [])]);
		const find = async test => all(document).find(test) ?? new Promise(resolve => setTimeout(() => resolve(find(test)), 50));
		`+script+"}"))
	return result
}

func column(t *testing.T, rows any, keys ...any) []string {
	t.Helper()
	texts, err := judge.Column(rows, keys...)
	require.NoError(t, err)
	return texts
}

func TestWithChromium(t *testing.T) {
	m := sandboxtest.Start(t, "google-chrome", "socat")
	b := gettertest.New(t, m, Getters)
	require.NoError(t, m.Abilities().Site.ServeSite(t.Context(), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "basket", Value: "mug", MaxAge: 3600})
		fmt.Fprint(w, "<title>Shop</title>")
	})))
	assert.Equal(t, "false", b.Get(t, "enable_do_not_track", ""))
	assert.Equal(t, "Google", b.Get(t, "default_search_engine", ""))
	assert.Equal(t, []any{}, b.Get(t, "bookmarks", ""))

	b.Step(t, "update_browse_history", `"history": [{"url": "https://old.example/", "title": "It's old", "visit_time_from_now_in_seconds": 3600}]`)
	b.StartChrome(t)
	b.Step(t, "chrome_open_tabs", `"urls_to_open": ["`+tasks.SiteOrigin+`/shop"]`)
	assert.Equal(t, "It's old", inPage(t, b, "chrome://history", `return (await find(e => e.href == "https://old.example/")).title`), "Chrome shows the history that setup made")
	inPage(t, b, "chrome://bookmarks", `await chrome.bookmarks.create({parentId: "1", title: "Favorites"})`)
	inPage(t, b, "chrome://settings/manageProfile", `
		chrome.send("setProfileName", ["Thomas"]);
		for (const [key, value] of Object.entries({"enable_do_not_track": true, "webkit.webprefs.default_font_size": 24,
			"session.restore_on_startup": 1, "safebrowsing.enhanced": true}))
			if (!await chrome.settingsPrivate.setPref(key, value)) throw key;`)

	for _, mode := range []string{"dark", "light"} {
		inPage(t, b, "chrome://settings/appearance", `
			const option = await find(e => e.matches("option") && e.text.trim().toLowerCase() == "`+mode+`");
			option.selected = true;
			option.parentElement.dispatchEvent(new Event("change"));`)
		if got := b.Get(t, "chrome_appearance_mode_ui", ""); len(b.State.Doubts) > 0 {
			assert.Equal(t, "dark", mode, "only dark is ever mistaken")
		} else {
			assert.Equal(t, mode, got)
		}
	}

	rigtest.Await(t, "the bookmark", func() bool { return strings.Contains(fmt.Sprint(b.Get(t, "bookmarks", "")), "name:Favorites") })
	// pkill also ends the process that holds the cookies, before it has written them.
	assert.NotEmpty(t, b.Get(t, "cookie_data", `"dest": "Cookies"`), "the getter waits for a cookie that setup alone has set")
	b.Step(t, "launch", `"command": ["pkill", "chrome"]`)

	assert.Equal(t, "true", b.Get(t, "enable_do_not_track", ""))
	assert.Equal(t, "true", b.Get(t, "enable_safe_browsing", ""))
	assert.Equal(t, "false", b.Get(t, "new_startup_page", ""))
	assert.Equal(t, "Thomas", b.Get(t, "profile_name", ""))
	assert.Equal(t, int64(24), at(b.Get(t, "chrome_font_size", ""), "default_font_size"))
	assert.Equal(t, "light", b.Get(t, "chrome_appearance_mode_ui", ""), "from the profile, now that Chrome is closed")
	assert.Subset(t, column(t, b.Get(t, "history", `"dest": "History?"`), 0), []string{"https://old.example/", tasks.SiteOrigin + "/shop"})
	assert.Equal(t, []string{"site.localhost"}, column(t, b.Get(t, "cookie_data", `"dest": "Cookies"`), 1))
	assert.NotEmpty(t, column(t, b.Get(t, "find_unpacked_extension_path", "")), "Chrome has extensions of its own")
	assert.Contains(t, fmt.Sprint(b.Get(t, "find_installed_extension_name", "")), "PDF Viewer")

	b.Shell(t, `mkdir -p Desktop/folder.desktop && echo Name=Game > "Desktop/it's.desktop" && touch Desktop/notes.txt`)
	assert.Equal(t, map[string]any{"it's.desktop": "Name=Game\n"}, b.Get(t, "shortcuts_on_desktop", ""))
}

func TestPreferences(t *testing.T) {
	for _, c := range []struct {
		getter, preferences string
		want                any
		doubted             bool
	}{
		{"default_search_engine", `{"default_search_provider_data": {"template_url_data": {"short_name": "Bing"}}}`, "Bing", false},
		{"data_delete_automacally", `{"profile": {}}`, "false", false},
		{"data_delete_automacally", `{"profile": {"default_content_setting_values": {}}}`, "true", true},
		{"data_delete_automacally", `{"profile": {"default_content_setting_values": {"cookies": 4}}}`, "true", false},
		{"new_startup_page", `{}`, "true", true},
		{"new_startup_page", `{"session": {"restore_on_startup": 5}}`, "true", false},
		{"enable_safe_browsing", `{"safebrowsing": {"enabled": false, "enhanced": false}}`, "false", false},
		{"profile_name", `{"profile": 3}`, nil, false},
		{"find_installed_extension_name", `{"extensions": {"settings": {"a": {"manifest": {"name": "A"}}, "b": {"path": "/b"}}}}`, "Google", false},
	} {
		// The second path is that of OSWorld's image for ARM.
		for system, path := range map[string]string{
			machine.SystemWindows: "~/AppData/Local/Google/Chrome/User Data/Default/Preferences",
			machine.SystemLinux:   "~/snap/chromium/common/chromium/Default/Preferences",
		} {
			b := gettertest.New(t, &rigtest.Fake{Content: map[string]string{path: c.preferences}}, Getters)
			b.System = system
			assert.Equal(t, c.want, b.Get(t, c.getter, ""), c.preferences)
			assert.Equal(t, c.doubted, len(b.State.Doubts) > 0, c.preferences)
		}
	}
}
