package macos_test

import (
	"image"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/agent/perceive"
	"bench/macos/internal/native"
	"bench/macos/macostest"
)

func TestARetinaPixelIsHalfAPointOfTheFrontDisplay(t *testing.T) {
	second := image.Rect(-1920, -200, 0, 880)
	app := macostest.NewApp("Game", "Board")
	app.Windows[0].Place(second)
	on(t, app, func(r *fixture) {
		r.Displays, r.Scale = append(r.Displays, second), 2
		// The middle of this box is pixel 3000,2000.
		r.Texts = []macostest.Text{{Words: "Start", Confidence: 1, Box: native.Rect{X: 2900.0 / 3840, Y: 140.0 / 2160, Width: 200.0 / 3840, Height: 40.0 / 2160}}}
		screen, err := r.desktop.Observe(r.Context(), agent.Pixels|agent.Tree)
		require.NoError(r, err)
		img, err := screen.Picture.Image()
		require.NoError(r, err)
		assert.Equal(r, image.Pt(3840, 2160), img.Bounds().Size())
		assert.Equal(r, image.Pt(1920, 1080), screen.Size)

		view, err := (&perceive.Perceiver{OCR: r.Mac(), Always: true}).Perceive(r.Context(), screen, time.Now())
		require.NoError(r, err)
		require.Len(r, view.Items, 1)
		at := perceive.Center(view.Items[0].Box)
		assert.Equal(r, image.Pt(1500, 1000), at)
		r.do(agent.Action{Kind: agent.Click, At: &at})
		assert.Equal(r, image.Pt(-420, 800), r.Pointer)
		r.refuse(agent.Action{Kind: agent.Click, At: &image.Point{3000, 2000}}, "not on the screen")
	})
}

func TestOCROfAPartIsInTheWholesCoordinates(t *testing.T) {
	f := macostest.New(t)
	f.Texts = []macostest.Text{{Words: "Top left", Confidence: 0.5, Box: native.Rect{Y: 0.75, Width: 0.5, Height: 0.25}}}
	lines, err := f.Mac().Read(t.Context(), image.NewGray(image.Rect(100, 200, 300, 280)))
	require.NoError(t, err)
	assert.Equal(t, []agent.Line{{Text: "Top left", Confidence: 0.5, Box: image.Rect(100, 200, 200, 220)}}, lines)
}

func TestElementsBecomeNodes(t *testing.T) {
	app := macostest.NewApp("Editor", "Form",
		element("AXTextField", "").With("AXTitleUIElement", element("AXStaticText", "Find")).With("AXSubrole", "AXSearchField"),
		element("AXTextArea", "Notes").With("AXValue", "a < b"),
		element("AXStaticText", "\u200e918"),
		element("AXRadioButton", "General").With("AXSubrole", "AXTabButton").With("AXValue", 1.0),
		element("AXSlider", "").With("AXDescription", "Volume").With("AXValue", 0.5),
		element("AXLink", "Help").With("AXURL", macostest.URL("http://localhost/help")),
		element("AXGroup", "Card").OnPress(func() {}),
		element("AXRow", "", element("AXTextField", "").With("AXValue", "a.txt").With("AXURL", macostest.URL("file:///a.txt"))),
		element("AXColumn", "", element("AXStaticText", "A cell again")),
	)
	app.MenuBar = element("AXMenuBar", "", element("AXMenuBarItem", "File", element("AXMenu", "", element("AXMenuItem", "Closed away"))))
	app.MenuBar.Frame, app.MenuBar.Children[0].Frame = image.Rect(0, 0, 1024, 24), image.Rect(50, 0, 90, 24)
	on(t, app, func(r *fixture) {
		for _, want := range []agent.Node{
			{Name: "Find", Role: agent.RoleField, State: agent.Editable, Purpose: "search"},
			{Name: "Notes", Role: agent.RoleField, State: agent.Editable | agent.Multiline, Value: "a < b"},
			{Name: "918", Role: agent.RoleText},
			{Name: "General", Role: agent.RoleTab, State: agent.Selected},
			{Name: "Volume", Role: agent.RoleSlider, Value: "0.5"},
			{Name: "Help", Role: agent.RoleLink, Link: "http://localhost/help"},
			{Name: "Card", Role: agent.RoleGroup, State: agent.Clickable},
			{Name: "a.txt", Role: agent.RoleText},
			{Name: "File", Role: agent.RoleMenu},
		} {
			got := r.node(want.Name)
			want.Ref, want.Parent, want.Box = got.Ref, got.Parent, got.Box
			assert.Equal(r, want, got)
		}
		screen, err := r.desktop.Observe(r.Context(), agent.XML)
		require.NoError(r, err)
		assert.Contains(r, screen.XML, `<field name="Notes">a &lt; b</field>`)
		assert.NotContains(r, screen.XML, "Closed away")
		assert.NotContains(r, screen.XML, "A cell again")
	})
}

func lines(role string, count int) []*macostest.Element {
	list := make([]*macostest.Element, count)
	for i := range list {
		list[i] = element(role, strconv.Itoa(i))
	}
	return list
}

func TestTheWalkIsBounded(t *testing.T) {
	t.Run("a cycle", func(t *testing.T) {
		app := macostest.NewApp("Editor", "Form", element("AXGroup", ""))
		group := app.Windows[0].Children[0]
		group.Children = []*macostest.Element{group, group}
		on(t, app, func(r *fixture) {
			assert.LessOrEqual(r, len(r.look().Nodes), 4000)
			assert.Contains(r, r.screen.Notices[0], "left out")
		})
	})
	t.Run("a long table", func(t *testing.T) {
		on(t, macostest.NewApp("Finder", "Big", element("AXTable", "", lines("AXRow", 5000)...)), func(r *fixture) {
			assert.Len(r, r.look().Nodes, 2+18)
		})
	})
	t.Run("the end of a long page", func(t *testing.T) {
		app := macostest.NewApp("Reader", "Long", element("AXScrollArea", "", lines("AXButton", 1000)...))
		area := app.Windows[0].Children[0]
		scroll := func(by int) {
			for _, e := range area.Children {
				e.Frame = e.Frame.Sub(image.Pt(0, by))
			}
		}
		scroll(27500)
		app.OnMouse = func(e macostest.Event, _ *macostest.Element) { scroll(e.Scroll.Y) }
		on(t, app, func(r *fixture) {
			assert.NotEmpty(r, r.node("990").Box)
			assert.Less(r, len(r.screen.Nodes), 700)
			r.refuse(agent.Action{Kind: agent.Click, Target: r.node("5").Ref}, "off the screen")
			r.do(agent.Action{Kind: agent.Reveal, Target: r.node("5").Ref})
			assert.NotEmpty(r, r.node("5").Box, "the wheel stands in for AXScrollToVisible")
		})
	})
}

func TestThePermissionCheckFindsEachFault(t *testing.T) {
	for want, spoil := range map[string]func(*macostest.Fake){
		"Accessibility: the permission is not granted":                                                            func(f *macostest.Fake) { f.NoAccessibility = true },
		"Accessibility: the permission appears granted, but no application answers":                               func(f *macostest.Fake) { f.DeadAccessibility = true },
		"Accessibility: the permission appears granted, but the pointer does not move":                            func(f *macostest.Fake) { f.DeadEvents = true },
		"Screen Recording: the permission is not granted":                                                         func(f *macostest.Fake) { f.NoCapture = true },
		"Screen Recording: the permission appears granted, but other applications' windows are hidden from bench": func(f *macostest.Fake) { f.DeadCapture = true },
	} {
		app, _ := editor()
		on(t, app, func(r *fixture) {
			start := r.Pointer
			for _, p := range r.Mac().CheckPermissions(r.Context(), true) {
				assert.NoError(r, p.Err)
			}
			assert.Equal(r, start, r.Pointer)
			spoil(r.Fake)
			var faults []string
			for _, p := range r.Mac().CheckPermissions(r.Context(), true) {
				if p.Err != nil {
					faults = append(faults, p.Setting+": "+p.Err.Error())
					assert.Contains(r, p.Fix, "Privacy & Security > "+p.Setting+", turn on Terminal ")
				}
			}
			assert.Equal(r, []string{want}, faults)
		})
	}
}

func TestAPermissionTakenAwayIsTheRigsFailure(t *testing.T) {
	app, _ := editor()
	on(t, app, func(r *fixture) {
		r.NoAccessibility = true
		_, err := r.desktop.Observe(r.Context(), agent.Tree)
		assert.ErrorContains(r, err, "the Accessibility permission is missing")
	})
}
