package mac_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness"
	"bench/harness/provider"
	"bench/harness/provider/catalog"
	"bench/harness/provider/mac"
	"bench/macos/macostest"
	"bench/osworld/machine"
	"bench/tasks"
)

var element = macostest.NewElement

// A fakeHost is a fake Mac at which somebody has work open. All of that must still be
// there, and nothing else, when the test ends.
type fakeHost struct {
	*macostest.Fake
	t      *testing.T
	kind   provider.Kind
	chrome func(context.Context) (mac.Chrome, error)
	out    string
	temp   string
}

func newFakeHost(t *testing.T) *fakeHost {
	d := &fakeHost{Fake: macostest.New(t), t: t, out: t.TempDir(), temp: t.TempDir()}
	d.kind = mac.KindOver(d.Mac(), func(ctx context.Context) (mac.Chrome, error) { return d.chrome(ctx) }, filepath.Join(d.out, "lock"))
	t.Setenv("TMPDIR", d.temp)
	d.Installed = map[string]func([]string) *macostest.App{"Calculator": calculator(), "TextEdit": d.textEdit, "Finder": d.finder}
	for _, name := range []string{"Finder", "Google Chrome", "TextEdit"} {
		d.Start(macostest.NewApp(name, "The user's own"))
	}
	before := d.windows()
	t.Cleanup(func() {
		assert.ElementsMatch(t, before, d.windows())
		left, _ := os.ReadDir(d.temp)
		assert.Empty(t, left)
	})
	return d
}

func (d *fakeHost) windows() (all []string) {
	for _, app := range d.Apps {
		for _, w := range app.Windows {
			all = append(all, app.Name+": "+w.Attributes["AXTitle"].(string))
		}
	}
	return all
}

// context makes the desk the Mac of the macos provider.
func (d *fakeHost) context() context.Context {
	return catalog.WithSubstitute(d.t.Context(), "macos", d.kind)
}

func (d *fakeHost) options(selectors ...string) harness.Options {
	list, err := (&tasks.Library{}).Select(d.t.Context(), selectors...)
	require.NoError(d.t, err)
	return harness.Options{
		Tasks: list, Provider: "macos", Act: true, Out: filepath.Join(d.out, "run"),
	}
}

// calculator keeps its display from one instance to the next.
func calculator() func([]string) *macostest.App {
	display := element("AXStaticText", "0")
	return func([]string) *macostest.App {
		app, typed := macostest.NewApp("Calculator", "Calculator", display), ""
		app.OnKey = func(key string) bool {
			switch typed += key; key {
			case "esc":
				typed = ""
			case "=":
				left, right, _ := strings.Cut(strings.TrimSuffix(typed, "="), "*")
				a, _ := strconv.Atoi(left)
				b, _ := strconv.Atoi(right)
				typed = strconv.Itoa(a * b)
			}
			display.With("AXValue", "\u200e"+typed)
			return true
		}
		return app
	}
}

func (d *fakeHost) textEdit(files []string) *macostest.App {
	text, err := os.ReadFile(files[0])
	assert.NoError(d.t, err)
	area := element("AXTextArea", "").With("AXValue", string(text))
	app := macostest.NewApp("TextEdit", filepath.Base(files[0]), area)
	app.Focus = area
	app.OnKey = func(key string) bool {
		return key == "cmd+s" && assert.NoError(d.t, os.WriteFile(files[0], []byte(area.Value()), 0o600))
	}
	return app
}

func (d *fakeHost) finder(folders []string) *macostest.App {
	entries, err := os.ReadDir(folders[0])
	assert.NoError(d.t, err)
	var icons []*macostest.Element
	for _, entry := range entries {
		icons = append(icons, element("AXImage", entry.Name()))
	}
	app := macostest.NewApp("Finder", filepath.Base(folders[0]), icons...)
	app.Windows[0].With("AXCloseButton", element("AXButton", "").OnPress(func() {
		for _, running := range d.Apps {
			if running.Windows[0] == app.Windows[0] {
				running.Windows = running.Windows[1:]
			}
		}
	}))
	app.OnKey = func(key string) bool {
		for _, icon := range icons {
			if file := filepath.Join(folders[0], icon.Attributes["AXTitle"].(string)); key == "cmd+d" && d.Pointer.In(icon.Frame) {
				assert.NoError(d.t, os.Link(file, file+" copy"))
			}
		}
		return true
	}
	return app
}

// A fakeChrome is an application of the desk that stands for a browser.
type fakeChrome struct {
	machine.Ports
	fakeHost *fakeHost
	app      *macostest.App
	site     http.Handler
	show     func(url string)
}

func (d *fakeHost) useChrome(build func(*fakeChrome) *macostest.App) {
	d.t.Setenv("BENCH_CHROME", "/bin/sh") // it is looked for, and never run
	d.chrome = func(context.Context) (mac.Chrome, error) {
		c := &fakeChrome{fakeHost: d, show: func(string) {}}
		c.app = d.Start(build(c))
		return c, nil
	}
}

func (c *fakeChrome) PID() int { return c.app.PID }

func (c *fakeChrome) ServeSite(_ context.Context, site http.Handler) error {
	c.site = site
	return nil
}

func (c *fakeChrome) Show(_ context.Context, url string) error {
	c.show(url)
	return nil
}

func (c *fakeChrome) Close() error {
	c.fakeHost.Quit(c.app.PID)
	return nil
}

func conformancePage(c *fakeChrome) *macostest.App {
	page := macostest.NewPage()
	c.show = page.Show
	return page.App
}

func bookingPage(c *fakeChrome) *macostest.App {
	name, guests, terrace := element("AXTextField", "Your name"), element("AXPopUpButton", "Guests"), macostest.NewCheckbox("On the terrace")
	reserve := element("AXButton", "Reserve").OnPress(func() {
		form := url.Values{"name": {name.Value()}, "guests": {guests.Value()}}
		if terrace.Attributes["AXValue"] == 1.0 {
			form.Set("terrace", "on")
		}
		c.site.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/reserve?"+form.Encode(), nil))
	})
	app := macostest.NewApp("Google Chrome", "Tables", element("AXWebArea", "Tables", name, guests, terrace, reserve))
	app.PopUp(guests, "One", "Two", "Three", "Four", "Five")
	return app
}
