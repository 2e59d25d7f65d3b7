package a11y

import (
	"context"
	"fmt"
	"image"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/agent/perceive"
)

// gnome returns the two programs of a desktop, in the shape that GNOME Shell 43 gives them.
func gnome() (shell, icons *Element) {
	words := shown("text", "", 18, 7, 78, 18)
	words.Text = "Activities"
	label := shown("label", "Activities", 18, 7, 78, 18, words)
	stage := shown("window", "", 0, 0, 800, 600,
		shown("toggle-button", "", 0, 0, 114, 32, label), shown("menu", "System", 750, 0, 50, 32),
		shown("menu", "", 350, 0, 100, 32, shown("label", "Dec 31 07\u200e\u223629", 350, 7, 100, 18)),
		shown("push-button", "", 76, 40, 8, 277, shown("push-button", "Files", 0, 176, 84, 64)))
	stage.State |= Focused
	window := shown("frame", "@!0,0;BDHF", 0, 0, 800, 600, shown("label", "my_\u200bnotes.\u200btxt", 90, 338, 119, 36))
	return &Element{Name: Shell, Children: []*Element{stage}}, &Element{Name: Icons, Children: []*Element{window}}
}

func TestGNOMEsDesktopHasItsIconsDockAndTopBar(t *testing.T) {
	for _, clicked := range []State{0, Active} {
		shell, icons := gnome()
		icons.Children[0].State |= clicked
		apps := []*Element{shell, icons}
		view, names := see(t, apps)
		assert.Equal(t, []string{"Activities", "Calendar and notifications", "System", "Files", "my_notes.txt"}, names)
		assert.Equal(t, "Desktop", view.Window)
	}
}

// middleOCR finds one word, in the middle of what it is given.
type middleOCR struct{}

func (middleOCR) Read(_ context.Context, img image.Image) ([]agent.Line, error) {
	at := perceive.Center(img.Bounds())
	return []agent.Line{{Text: fmt.Sprint("read ", img.Bounds().Size()), Box: image.Rect(at.X, at.Y, at.X+90, at.Y+20), Confidence: 1}}, nil
}

func see(t *testing.T, apps []*Element) (view *View, names []string) {
	view = Flatten(WithShell(Front(&Element{Children: apps}), apps), size)
	pixels := image.NewGray(image.Rectangle{Max: size})
	pixels.Pix[len(pixels.Pix)/2] = 255
	screen := &agent.Screen{Size: size, Nodes: view.Nodes, WindowBox: view.WindowBox, Picture: agent.NewPicture(pixels)}
	v, err := (&perceive.Perceiver{OCR: middleOCR{}}).Perceive(t.Context(), screen, time.Now())
	require.NoError(t, err)
	for _, it := range v.Items {
		names = append(names, it.Text)
		assert.Empty(t, it.Facts, it.Text)
	}
	return view, names
}

func TestTheShellsControlsAreBesideAnApplications(t *testing.T) {
	shell, icons := gnome()
	editor := shown("frame", "Notes", 100, 100, 600, 400, shown("push-button", "Save", 200, 400, 60, 30))
	editor.State |= Active
	view, names := see(t, []*Element{shell, icons, {Name: "gedit", Children: []*Element{editor}}})
	assert.Equal(t, []string{"Activities", "Calendar and notifications", "System", "Files", "Save"}, names)
	assert.Equal(t, "Notes", view.Window)
}

func TestAWindowOfGTK4IsReadFromThePicture(t *testing.T) {
	shell, _ := gnome()
	settings := shown("frame", "Settings", 0, 0, 400, 300, &Element{Role: "push-button", Name: "Close", State: Visible})
	settings.State |= Active
	_, names := see(t, []*Element{shell, {Name: "gnome-control-center", Children: []*Element{settings}}})
	assert.Contains(t, names, "Activities")
	assert.Contains(t, names, fmt.Sprint("read ", size), "its place is not known, so all of the screen is read")
}

func TestTheOverviewIsInFrontOfAWindowThatStaysActive(t *testing.T) {
	shell, icons := gnome()
	shell.Children[0].State |= Active
	apps := []*Element{{Name: "Google Chrome", Children: []*Element{{State: Active}}}, shell, icons}
	assert.Same(t, shell, WithShell(Front(&Element{Children: apps}), apps))
}

func TestAnApplicationWithNoTreeStaysSoBesideTheShell(t *testing.T) {
	shell, _ := gnome()
	view := Flatten(WithShell(&Element{Name: "Google Chrome"}, []*Element{shell}), size)
	require.NotEmpty(t, view.Nodes)
	assert.True(t, perceive.Treeless(&agent.Screen{Nodes: view.Nodes}))
}
