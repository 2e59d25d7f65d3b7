package perceive_test

import (
	"context"
	"image"
	"image/draw"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/agent/desktoptest"
	"bench/agent/perceive"
)

// A board is a screen with lines on it, and the OCR that reads them.
type board struct {
	lines []agent.Line
	reads []image.Rectangle
	// density is the pixels to a point.
	density int
}

func line(text string, x, y int) agent.Line {
	return agent.Line{Text: text, Confidence: 0.9, Box: image.Rect(x, y, x+8*len(text), y+16)}
}

func (b *board) Read(_ context.Context, img image.Image) ([]agent.Line, error) {
	b.reads = append(b.reads, img.Bounds())
	return slices.DeleteFunc(slices.Clone(b.lines), func(l agent.Line) bool { return !l.Box.In(img.Bounds()) }), nil
}

func (b *board) look(t *testing.T, p *perceive.Perceiver, widgets ...*desktoptest.Widget) *perceive.View {
	picture := image.NewGray(image.Rectangle{Max: image.Pt(1280, 720).Mul(max(1, b.density))})
	for _, l := range b.lines {
		draw.Draw(picture, l.Box.Inset(4), image.White, image.Point{}, draw.Src)
	}
	s, err := (&desktoptest.Sim{Widgets: widgets, Picture: picture}).Observe(t.Context(), agent.Tree|agent.Pixels)
	require.NoError(t, err)
	p.OCR = b
	v, err := p.Perceive(t.Context(), s, today)
	require.NoError(t, err)
	return v
}

func TestAnOrdinaryPageIsNotRead(t *testing.T) {
	b := &board{lines: []agent.Line{line("Photo", 300, 300), line("Icon", 0, 0)}}
	b.look(t, &perceive.Perceiver{}, text("Welcome"),
		widget(agent.RoleImage, "A mug").At(image.Rect(200, 200, 600, 500)), widget(agent.RoleImage, "").At(image.Rect(0, 0, 48, 48)))
	assert.Empty(t, b.reads)
}

func TestACanvasIsReadAgainOnlyWhereItChanged(t *testing.T) {
	area := image.Rect(100, 100, 700, 600)
	page := []*desktoptest.Widget{button("Help"), widget(agent.RoleImage, "").At(area)}
	b, p := &board{lines: []agent.Line{line("Score 9", 120, 120), line("Play", 120, 400)}}, &perceive.Perceiver{}
	b.look(t, p, page...)
	b.look(t, p, page...)
	assert.Equal(t, []image.Rectangle{area}, b.reads)

	b.lines[0] = line("Score 10", 120, 120)
	v := b.look(t, p, page...)
	assert.Equal(t, []string{`button "Help"`, `text "Score 10"`, `text "Play"`}, each(v, v.Name))
	require.Len(t, b.reads, 2)
	assert.Less(t, b.reads[1].Dy(), 80)

	b.lines = []agent.Line{line("Score 100", 120, 120), line("Level 2", 120, 200), line("Replay", 120, 400)}
	v = b.look(t, p, page...)
	assert.Equal(t, []string{`button "Help"`, `text "Score 100"`, `text "Level 2"`, `text "Replay"`}, each(v, v.Name))
	assert.Len(t, b.reads, 4, "the two near changes are one reading")
}

func TestACanvasThatTakesClicksIsRead(t *testing.T) {
	b := &board{lines: []agent.Line{line("Play", 120, 400)}}
	v := b.look(t, &perceive.Perceiver{}, widget(agent.RoleButton, "").With(agent.Clickable).At(image.Rect(100, 100, 700, 600)))
	assert.Equal(t, []string{`button ""`, `text "Play"`}, each(v, v.Name))
}

func TestTheMerge(t *testing.T) {
	faint := line("smudge", 600, 600)
	faint.Confidence = 0.2
	b := &board{lines: []agent.Line{
		line("Save draft", 4, 4), line("Qo", 4, 34), faint,
		line("Cut", 400, 100), line("Paste", 400, 120),
		line("This is a long line of prose", 400, 200), line("that runs on", 400, 220),
		line("$ bench do Make the headline much larger", 400, 300),
	}}
	v := b.look(t, &perceive.Perceiver{Always: true, Goal: "Make the headline much larger"}, button("Save draft"), button("Search"), button("Unpainted"))
	assert.Equal(t, []string{
		"tree+ocr Save draft", "tree Search", "ocr Cut", "ocr Paste", "ocr This is a long line of prose that runs on", "tree Unpainted",
	}, each(v, func(it agent.Item) string { return it.Source + " " + it.Text }))
	assert.Contains(t, v.Describe(v.Items[5]), "off screen")
}

func TestALabelIsNotASecondTargetAndAModalCoversTheRest(t *testing.T) {
	b := &board{lines: []agent.Line{line("Remember me", 440, 302), line("Behind", 10, 600)}}
	v := b.look(t, &perceive.Perceiver{Always: true}, widget(agent.RolePopup, "Sign in",
		widget(agent.RoleCheckbox, "Remember me").At(image.Rect(410, 300, 430, 320))).With(agent.Modal).At(image.Rect(400, 200, 800, 400)))
	assert.Equal(t, []string{`checkbox "Remember me"; unchecked; middle-left`, `text "Behind"; covered by "Sign in"; bottom-left`}, each(v, v.Describe))
}

func TestCopiesInAPictureAreToldApartByTheirCards(t *testing.T) {
	for name, c := range map[string]struct {
		lines []agent.Line
		want  [][]string
	}{
		"side by side": {[]agent.Line{
			line("Shop", 100, 60), line("Each of these is made by hand in our workshop", 100, 100),
			line("Red mug", 100, 200), line("£14", 100, 240), line("Buy", 110, 280),
			line("Blue mug", 400, 200), line("£15", 400, 240), line("Buy", 410, 280),
		}, [][]string{{"Red mug", "£14"}, {"Blue mug", "£15"}}},
		"stacked": {[]agent.Line{
			line("Red mug", 100, 100), line("Buy", 110, 140), line("Blue mug", 100, 200), line("Buy", 110, 240),
		}, [][]string{{"Red mug"}, {"Blue mug"}}},
		"a table": {[]agent.Line{
			line("Action", 400, 60), line("Red mug", 100, 100), line("Buy", 400, 100), line("Blue mug", 100, 140), line("Buy", 400, 140),
		}, [][]string{{"Red mug"}, {"Blue mug"}}},
	} {
		var rows [][]string
		for _, it := range (&board{lines: c.lines}).look(t, &perceive.Perceiver{}).Items {
			if it.Text == "Buy" {
				rows = append(rows, it.Row)
			}
		}
		assert.Equal(t, c.want, rows, name)
	}
}

func TestBoxesAreInPointsOnADenseDisplay(t *testing.T) {
	v := (&board{density: 2, lines: []agent.Line{line("Start", 2000, 1000)}}).look(t, &perceive.Perceiver{})
	require.Len(t, v.Items, 1)
	assert.Equal(t, image.Rect(1000, 500, 1020, 508), v.Items[0].Box)
}

func TestADialogWithNoTreeIsRead(t *testing.T) {
	b := &board{lines: []agent.Line{line("Overwrite", 440, 302), line("Behind", 10, 600)}}
	s := b.look(t, &perceive.Perceiver{}, button("Help")).Screen
	s.Nodes = append(s.Nodes, agent.Node{Parent: -1, Role: agent.RolePopup, Box: image.Rect(400, 200, 800, 400)})
	v, err := (&perceive.Perceiver{OCR: b}).Perceive(t.Context(), s, today)
	require.NoError(t, err)
	assert.Equal(t, []string{`button "Help"`, `text "Overwrite"`}, each(v, v.Name))
}

// A labeller reads the same word anywhere.
type labeller struct{ reads int }

func (l *labeller) Read(_ context.Context, img image.Image) ([]agent.Line, error) {
	l.reads++
	return []agent.Line{{Text: "Landscape", Confidence: 0.9, Box: img.Bounds()}}, nil
}

func TestAListWithNoChoiceInTheTreeIsReadOnce(t *testing.T) {
	ocr := &labeller{}
	p := &perceive.Perceiver{OCR: ocr}
	sim := &desktoptest.Sim{Widgets: []*desktoptest.Widget{widget(agent.RoleField, "Orientation").With(agent.HasOptions)}}
	for range 2 {
		s, err := sim.Observe(t.Context(), agent.Tree|agent.Pixels)
		require.NoError(t, err)
		v, err := p.Perceive(t.Context(), s, today)
		require.NoError(t, err)
		assert.Equal(t, "Landscape", v.Items[0].Value)
	}
	assert.Equal(t, 1, ocr.reads)
}
