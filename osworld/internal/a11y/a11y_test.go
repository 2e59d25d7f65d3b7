package a11y

import (
	"fmt"
	"image"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bench/agent"
)

var size = image.Pt(1920, 1080)

func shown(role, name string, x, y, w, h int, children ...*Element) *Element {
	return &Element{Role: role, Name: name, State: Showing | Visible | Enabled, Box: &[4]int{x, y, w, h}, Children: children}
}

func (e *Element) with(s State) *Element {
	e.State |= s
	return e
}

func TestFlatten(t *testing.T) {
	page := shown("document-web", "Page", 0, 100, 800, 500,
		shown("push-button", "Half", 10, 590, 50, 20),
		&Element{Role: "link", Name: "Below", State: Visible | Enabled},
		&Element{Role: "link", Name: "Hidden"},
		shown("combo-box", "Size", 10, 200, 80, 20, &Element{Role: "menu", Children: []*Element{
			shown("menu-item", "  Small ", 10, 200, 80, 20).with(Selected),
		}}),
	)
	app := &Element{Children: []*Element{
		shown("window", "", 600, 50, 100, 100),
		shown("frame", "Behind", 0, 0, 800, 600),
		shown("frame", "Front", 0, 0, 800, 600, &Element{Role: "menu-item", Name: "In a closed menu", State: Visible}, page).with(Active),
	}}
	view := Flatten(app, size)
	var got []string
	for _, n := range view.Nodes {
		got = append(got, fmt.Sprintf("%d %s %s=%s %v %v", n.Parent, n.Role, n.Name, n.Value, n.Box, n.Is(agent.Offscreen)))
	}
	assert.Equal(t, []string{
		"-1 window Front= (0,0)-(800,600) false",
		"0 document Page= (0,100)-(800,600) false",
		"1 button Half= (10,590)-(60,600) false",
		"1 link Below= (0,0)-(0,0) true",
		"1 field Size=Small (10,200)-(90,220) false",
		"4 group = (0,0)-(0,0) false",
		"5 option Small= (0,0)-(0,0) false",
		"-1 popup = (600,50)-(700,150) false",
	}, got)
	assert.Equal(t, "Front", view.Window)
}

func TestFlattenMenus(t *testing.T) {
	file := shown("menu", "File", 0, 0, 40, 20, shown("menu-item", "New", 0, 20, 90, 20), shown("menu-item", "Quit", 0, 40, 90, 20)).with(Selectable)
	window := shown("frame", "Calc", 0, 0, 800, 600, shown("menu-bar", "", 0, 0, 800, 20, file), shown("menu-bar", "", 0, 20, 800, 0, file))
	nodes := Flatten(&Element{Children: []*Element{window}}, size).Nodes
	require.Len(t, nodes, 6, "the bar of no height is left out")
	assert.Equal(t, agent.Node{Parent: 2, Role: agent.RolePopup, Name: "File", Box: image.Rect(0, 20, 90, 60)}, nodes[3])
	assert.Equal(t, 3, nodes[5].Parent)
	assert.Equal(t, agent.RoleMenu, RoleOf(&Element{Role: "menu", Name: "File", Actions: []Action{{Name: "click"}}}), "as GTK 2 has it")
	assert.Equal(t, agent.RoleGroup, RoleOf(&Element{Role: "menu", Actions: []Action{{Name: "click"}}}), "a page's list of entries")
}

func TestFlattenCorrectsLibreOffice(t *testing.T) {
	native := shown("panel", "", 0, 125, 50, 20, shown("push-button", "Native", 5, 125, 20, 20))
	pane := shown("root-pane", "", 0, 0, 800, 575, shown("table-cell", "A1", 40, 50, 70, 20), shown("panel", "", 0, 100, 50, 20, native))
	window := shown("frame", "Calc", 0, 0, 800, 600, shown("panel", "", 0, 25, 800, 575, pane))
	nodes := Flatten(&Element{Children: []*Element{window}}, size).Nodes
	assert.Equal(t, image.Pt(40, 75), nodes[3].Box.Min)
	assert.Equal(t, image.Pt(5, 125), nodes[6].Box.Min)
}

func TestFrontPrefersAnActiveWindowToTheShell(t *testing.T) {
	shell := &Element{Name: "gnome-shell", Children: []*Element{{State: Focused}}}
	editor := &Element{Name: "editor", Children: []*Element{{State: Active}}}
	assert.Same(t, editor, Front(&Element{Children: []*Element{shell, editor}}))
	assert.Same(t, shell, Front(&Element{Children: []*Element{shell}}))
	assert.Nil(t, Front(&Element{}))
}

func TestXMLRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[ -~é日\n\t]{0,12}`)
		e := shown("push-button", text.Draw(t, "name"), -1, 2, 3, 4)
		e.State = State(rapid.Uint64Max(1<<len(stateNames)-1).Draw(t, "state"))
		e.Text, e.Image = text.Draw(t, "text"), true
		e.Label, e.URL, e.Highlight = text.Draw(t, "label"), text.Draw(t, "url"), [2]int{0, rapid.IntRange(0, 12).Draw(t, "selected")}
		e.Attributes, e.Values = map[string]string{"id": text.Draw(t, "id")}, map[string]string{"value": "1.0"}
		e.Actions = []Action{{Name: "press", Keys: text.Draw(t, "keys")}}
		desktop, err := ParseXML(XML(&Element{Children: []*Element{e}}))
		require.NoError(t, err)
		require.Equal(t, []*Element{e}, desktop.Children)
	})
}

func TestXMLSurvivesWhatAPageChooses(t *testing.T) {
	e := &Element{Role: "a b", Name: "\x00", Attributes: map[string]string{`x="1" y`: ""}, Actions: []Action{{Name: "go"}, {Name: "go"}}}
	desktop, err := ParseXML(XML(&Element{Children: []*Element{e}}))
	require.NoError(t, err)
	assert.Equal(t, &Element{Role: "unknown", Name: "\ufffd", Actions: e.Actions[:1]}, desktop.Children[0])
	for _, rubbish := range []string{"", "<html/>", "<desktop-frame>"} {
		_, err := ParseXML(rubbish)
		assert.Error(t, err, rubbish)
	}
}

func TestTreesFromOSWorldsServer(t *testing.T) {
	for file, want := range map[string]agent.Node{
		"chromium-settings.xml": {Role: agent.RoleField, Name: AddressBar, Value: "chrome://settings/cookies"},
		"calc.xml":              {Role: agent.RoleCell, Name: "B1", Value: "r0c1"},
	} {
		data, err := os.ReadFile("../../../../shared/samples/" + file)
		if err != nil {
			t.Skip("the samples are not beside this checkout")
		}
		desktop, err := ParseXML(string(data))
		require.NoError(t, err)
		assert.True(t, slices.ContainsFunc(Flatten(Front(desktop), size).Nodes, func(n agent.Node) bool {
			return n.Role == want.Role && n.Name == want.Name && n.Value == want.Value && !n.Box.Empty()
		}), file)
	}
}
