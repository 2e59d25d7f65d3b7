package osworld_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/agent/perceive"
	"bench/harness/provider/booted"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld"
	"bench/osworld/internal/rigtest"
	"bench/osworld/machine"
	"bench/tasks"
)

// A driver works a sandbox, whose Chromium can show pages that a test writes.
type driver struct {
	*osworld.Machine
	t      *testing.T
	screen *agent.Screen
	pages  sync.Map
	// heard gets the body of every POST to /log.
	heard chan string
}

func startBrowser(t *testing.T) *driver {
	b := &driver{Machine: sandboxtest.Start(t).(*booted.Machine).Machine, t: t, heard: make(chan string, 100)}
	require.NoError(t, b.ServeSite(t.Context(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if delay, err := time.ParseDuration(r.URL.RawQuery); err == nil {
			time.Sleep(delay)
		}
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/log" {
			b.heard <- string(body)
		}
		page, _ := b.pages.Load(r.URL.Path)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, "<!doctype html><title>Test</title><script>log = body => fetch('/log', {method: 'POST', body})</script>", page)
	})))
	_, err := b.Desktop().Observe(t.Context(), 0) // as an episode does before its setup
	require.NoError(t, err)
	b.pages.Store("/", "Start")
	require.NoError(t, b.OpenBrowser(t.Context(), tasks.SiteOrigin))
	b.observe()
	b.node("Start")
	require.Empty(t, b.sh("pgrep 'caja|tint2'; true"), "the desktop's icons are not needed behind a browser")
	return b
}

// run is t.Run, on a new page with this body.
func (b *driver) run(name, body string, test func(t *testing.T)) {
	outer := b.t
	defer func() { b.t = outer }()
	outer.Run(name, func(t *testing.T) {
		b.t = t
		path := "/" + strings.ReplaceAll(name, " ", "-")
		b.pages.Store(path, "<h1>"+name+"</h1>"+body)
		b.do(agent.Action{Kind: agent.Open, Text: tasks.SiteOrigin + path})
		b.await(name)
		require.Equal(t, tasks.SiteOrigin+path, b.screen.URL)
		test(t)
	})
}

func (b *driver) observe() {
	var err error
	b.screen, err = b.Desktop().Observe(b.t.Context(), agent.Tree|agent.Pixels)
	require.NoError(b.t, err)
}

// await observes until a node of that name shows.
func (b *driver) await(name string) {
	deadline := time.Now().Add(time.Minute)
	for b.observe(); b.find(name) == nil && time.Now().Before(deadline); {
		b.do(agent.Action{Kind: agent.Wait})
	}
	b.node(name)
}

// do acts, and observes once.
func (b *driver) do(a agent.Action) {
	b.t.Helper()
	effect, err := b.Desktop().Do(b.t.Context(), a)
	require.NoError(b.t, err)
	require.Equal(b.t, agent.Applied, effect)
	b.observe()
}

func (b *driver) click(name string) {
	b.t.Helper()
	b.do(agent.Action{Kind: agent.Click, Target: b.node(name).Ref})
}

// find prefers a control to its label.
func (b *driver) find(name string) (found *agent.Node) {
	for i, n := range b.screen.Nodes {
		if n.Name == name && (found == nil || !perceive.IsControl(found.Role)) {
			found = &b.screen.Nodes[i]
		}
	}
	return found
}

func (b *driver) node(name string) *agent.Node {
	b.t.Helper()
	n := b.find(name)
	if n == nil {
		b.t.Fatalf("%q is not among %q", name, b.onScreen(b.screen))
	}
	return n
}

func (b *driver) hear() string {
	select {
	case text := <-b.heard:
		return text
	case <-time.After(time.Minute):
		return "nothing"
	}
}

func (b *driver) colorOf(name string) color.Color {
	img, err := b.screen.Picture.Image()
	require.NoError(b.t, err)
	corner := b.node(name).Box.Min
	return img.At(corner.X+3, corner.Y+3)
}

// onScreen returns the items that the loop would be offered on the screen itself.
func (b *driver) onScreen(s *agent.Screen) (items []string) {
	view, err := new(perceive.Perceiver).Perceive(b.t.Context(), s, time.Time{})
	require.NoError(b.t, err)
	for _, item := range view.Items {
		if !item.Box.Empty() {
			text, _, _ := strings.Cut(item.Text, " - Memory usage") // Chrome adds that to a tab's name at some time
			items = append(items, fmt.Sprint(item.Role, " ", text, " ", item.Value, item.Box, item.State))
		}
	}
	return items
}

const tableRows = `<table><script>for (let i = 0; i < 280; i++) document.write(
	'<tr><td>Item ' + i + '<td><a href="#' + i + '">Link ' + i + '</a><td><button onclick="log(' + i + ')">Buy ' + i + '</button>')</script></table>`

// outcome is a page whose button, in the way given, comes to be green and named Done.
func outcome(onclick string) string {
	return `<style>@keyframes spin {to {rotate: 1turn}} #s {width: 20px; height: 20px; border-top: 4px solid; animation: spin 1s linear infinite}</style>
		<button id=b style="border: 0; padding: 20px; background: #f00; outline: 0" onclick="` + onclick + `">Go</button><div id=s hidden></div>
		<script>done = () => { s.hidden = true; b.textContent = 'Done'; b.style.background = '#0f0' }</script>`
}

func TestChromium(t *testing.T) {
	b := startBrowser(t)
	testInput(b)
	testOrder(b)
	testScreen(b)
	testTree(b)

	t.Run("a file chooser hides the tree that it shuts off", func(t *testing.T) {
		b.t = t
		awaitTree := func(want bool) {
			rigtest.Await(t, "the chooser to open or close", func() bool {
				b.observe()
				return len(b.screen.Nodes) > 0 == want
			})
		}
		b.do(agent.Action{Kind: agent.Key, Keys: []string{"mod", "o"}})
		awaitTree(false)
		assert.Equal(t, "Open File", b.screen.Window)
		b.do(agent.Action{Kind: agent.Key, Keys: []string{"esc"}})
		awaitTree(true)
	})

	t.Run("a bookmark is flushed, and the browser restarts", func(t *testing.T) {
		b.t = t
		b.do(agent.Action{Kind: agent.Key, Keys: []string{"mod", "d"}})
		b.await("Done")
		b.click("Done")
		const bookmarks = "~/.config/google-chrome/Default/Bookmarks"
		require.NoError(t, b.Flush(t.Context(), []string{bookmarks}, 20*time.Second))
		var file bytes.Buffer
		require.NoError(t, b.Download(t.Context(), bookmarks, &file))
		assert.Contains(t, file.String(), tasks.SiteOrigin)

		require.NoError(t, b.Launch(t.Context(), machine.Command{Args: []string{"pkill", "chrome"}}))
		left, err := b.Exec(t.Context(), machine.Command{Line: "pgrep -r DRS chrome"})
		require.NoError(t, err)
		assert.Empty(t, left.Stdout)
		require.NoError(t, b.Launch(t.Context(), machine.Command{Args: []string{"google-chrome"}}))
		width, _, err := b.WindowSize(t.Context(), "google-chrome")
		require.NoError(t, err)
		assert.Positive(t, width)
	})

	for _, address := range []string{"chrome://settings/cookies", "view-source:" + tasks.SiteOrigin + "/", tasks.SiteOrigin + "/"} {
		t.Run("a browser that is not running opens "+address, func(t *testing.T) {
			b.t = t
			require.NoError(t, b.Launch(t.Context(), machine.Command{Args: []string{"pkill", "chrome"}}))
			b.observe()
			b.do(agent.Action{Kind: agent.Open, Text: address})
			rigtest.Await(t, "the page", func() bool {
				b.observe()
				return b.screen.URL != "" && strings.HasSuffix(address, b.screen.URL)
			})
		})
	}
}

func testInput(b *driver) {
	b.run("any text", `<textarea aria-label=Field>old</textarea><button onclick="log(document.querySelector('textarea').value)">Send</button>`, func(t *testing.T) {
		text := `<a href="x">1<2</a>`
		for r := ' '; r <= '~'; r++ {
			text += string(r)
		}
		text += "\nČ é 日本 😀 АБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩ αβγδεζηθικλμνξοπρ Č"
		b.do(agent.Action{Kind: agent.Type, Target: b.node("Field").Ref, Text: text, Replace: true})
		b.do(agent.Action{Kind: agent.Type, Target: b.node("Field").Ref, Text: "end"})
		b.click("Send")
		assert.Equal(t, text+"end", b.hear())
	})
	b.run("keys", `<script>onkeydown = e => e.ctrlKey || e.key.length == 1 || ['Delete', 'Enter'].includes(e.key) || log(e.key)</script>`, func(t *testing.T) {
		for _, name := range []string{"super", "cmd", "win", "meta"} {
			_, err := b.Desktop().Do(t.Context(), agent.Action{Kind: agent.Key, Keys: []string{name}})
			require.NoError(t, err)
			assert.Equal(t, "Meta", b.hear(), name)
		}
		effect, err := b.Desktop().Do(t.Context(), agent.Action{Kind: agent.Key, Keys: []string{"nosuchkey"}})
		assert.ErrorIs(t, err, agent.ErrRefused)
		assert.Equal(t, agent.None, effect)
	})
	b.run("offset window", `<button onclick="open('/small', '', 'left=700,top=400,width=400,height=300')">Open</button>`, func(t *testing.T) {
		b.pages.Store("/small", `<script>document.title = 'Small'; n = 0</script><button onclick="log(++n)">Target</button>
			<button onclick="open('/other', '', 'left=100,top=100,width=300,height=200')">Another</button>`)
		b.pages.Store("/other", `<script>document.title = 'Other'</script>Elsewhere`)
		b.click("Open")
		b.await("Target")
		require.True(t, b.node("Target").Box.In(image.Rect(700, 400, 1100, 800)))
		b.click("Another")
		b.await("Elsewhere")
		require.Contains(t, b.screen.Window, "Other")
		b.click("Target")
		assert.Equal(t, "1", b.hear())
		assert.Empty(t, b.heard)
		for _, name := range []string{"other", "small"} {
			require.NoError(t, b.CloseWindow(t.Context(), machine.Window{Name: name}))
		}
		require.NoError(t, b.ActivateWindow(t.Context(), machine.Window{Name: "Test - Google Chrome", Strict: true}))
		b.observe()
	})
}

func testScreen(b *driver) {
	for name, onclick := range map[string]string{
		"timer":   "setTimeout(done, 300)",
		"network": "fetch('/slow?900ms').then(done)",
		"spinner": "s.hidden = false; setTimeout(done, 1200)",
	} {
		b.run(name, outcome(onclick), func(t *testing.T) {
			assert.Equal(t, color.RGBA{R: 255, A: 255}, b.colorOf("Go"))
			b.click("Go")
			assert.Equal(t, color.RGBA{G: 255, A: 255}, b.colorOf("Done"))
		})
	}
	b.run("endless", outcome("s.hidden = false; b.onclick = () => b.textContent = 'Done'"), func(t *testing.T) {
		b.click("Go")
		assert.True(t, b.screen.Busy, "the wait has a cap")
		b.click("Go")
		b.node("Done")
		assert.False(t, b.screen.Busy, "the animation is not waited for again")
	})
}

func testTree(b *driver) {
	const form = `<label>Size <select onchange="log(value)"><option>Small<option disabled>Gone<option> Large <option>Huge</select></label>
		<label><input type=checkbox> Gift</label> <input type=password aria-label=Secret value=hunter2>
		<input type=email placeholder=Mail> <button disabled>Never</button>`
	b.run("form", form+tableRows, func(t *testing.T) {
		stale := b.node("Gift").Ref
		b.click("Gift")
		assert.True(t, b.node("Gift").Is(agent.Checked))
		_, err := b.Desktop().Do(t.Context(), agent.Action{Kind: agent.Click, Target: stale})
		assert.ErrorIs(t, err, agent.ErrStale)
		assert.True(t, b.node("Never").Is(agent.Disabled))
		assert.True(t, b.node("Secret").Is(agent.Password))
		assert.Empty(t, b.node("Secret").Value)
		assert.Equal(t, "email", b.node("Mail").Purpose)

		b.do(agent.Action{Kind: agent.Select, Target: b.node("Size").Ref, Text: "large"})
		assert.Equal(t, "Large", b.hear())
		assert.Equal(t, "Large", b.node("Size").Value)

		official, err := osworld.Connect(t.Context(), b, osworld.Options{Pace: machine.Official})
		require.NoError(t, err)
		defer official.Close()
		fromXML, err := official.Desktop().Observe(t.Context(), agent.Tree)
		require.NoError(t, err)
		assert.Equal(t, b.onScreen(fromXML), b.onScreen(b.screen))
		assert.Less(t, len(b.screen.Nodes), len(fromXML.Nodes)/2, "what is scrolled away is bounded")

		require.True(t, b.node("Buy 70").Is(agent.Offscreen))
		b.do(agent.Action{Kind: agent.Reveal, Target: b.node("Buy 70").Ref})
		b.click("Buy 70")
		assert.Equal(t, "70", b.hear())

		b.do(agent.Action{Kind: agent.Scroll, At: &image.Point{900, 600}, Wheel: image.Pt(0, 10)})
		i := slices.IndexFunc(b.screen.Nodes, func(n agent.Node) bool { return strings.HasPrefix(n.Name, "Buy") && n.Box.Min.Y > 500 })
		require.Positive(t, i)
		name := b.screen.Nodes[i].Name
		b.click(name)
		assert.Equal(t, name, "Buy "+b.hear(), "boxes follow a scroll")
	})
	const changes = `<button onclick="a.textContent = 'Renamed'; b.remove(); c.checked = true; list.innerHTML = '<button>Added</button>'">Change</button>
		<div style="margin-top: 3000px"><button id=a>Named</button><button id=b>Removed</button>
		<input id=c type=checkbox aria-label=Ticked><div role=group id=list>Empty</div></div>`
	b.run("scrolled away", changes, func(t *testing.T) {
		require.True(t, b.node("Removed").Is(agent.Offscreen))
		b.click("Change")
		assert.True(t, b.node("Renamed").Is(agent.Offscreen))
		assert.True(t, b.node("Added").Is(agent.Offscreen))
		assert.True(t, b.node("Ticked").Is(agent.Checked))
		assert.Nil(t, b.find("Removed"))
	})
	// The page is read while the dot fades. What happens then moves no pixel: the rows look alike.
	const fades = `<button aria-pressed=false onclick="ariaPressed = true; dot.style.opacity = 0.1">Fade</button>
		<span id=dot style="display: inline-block; width: 20px; height: 20px; background: #000; transition: opacity 0.3s linear" ontransitionend="
			rows.firstElementChild.remove(); rows.insertAdjacentHTML('beforeend', row('D')); far.ariaLabel = 'After'"></span>
		<div style="margin-top: 200px"><div id=rows></div></div>
		<div style="margin-top: 200px" role=group aria-label=Far><button id=far aria-label=Before>x</button></div>
		<script>row = name => '<div role=group style="height: 40px"><button aria-label="Delete ' + name + '">x</button></div>'
			rows.innerHTML = ['A', 'B', 'C'].map(row).join('')</script>`
	b.run("read during a transition", fades, func(t *testing.T) {
		second := b.node("Delete B").Box
		b.click("Fade")
		if b.find("Delete D") == nil { // a loaded machine can stall the transition
			b.await("Delete D")
		}
		assert.Nil(t, b.find("Delete A"))
		assert.Equal(t, second, b.node("Delete C").Box)
		b.node("After")
	})
}
