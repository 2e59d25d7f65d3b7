package desktoptest

import (
	"context"
	"fmt"
	"image"
	"slices"

	"bench/agent"
	"bench/agent/pyautogui"
)

// The geometry of a [Sim].
const (
	simWidth, simHeight = 1280, 720
	simColumn, simLine  = 200, 30
)

// A Sim is a simulated computer: an [agent.Desktop] in memory, on which an agent's
// decisions can be tested in microseconds. Change its fields between calls, or
// from its hooks. It is not safe for concurrent use.
type Sim struct {
	App, Window, URL string
	// Apps can be activated.
	Apps []string
	// Widgets are the content of the window, from the top down.
	Widgets []*Widget
	Loading bool
	// Picture is what a screenshot shows; nil is a blank screen.
	Picture image.Image
	// Cannot lists the kinds of action that the Sim lacks.
	Cannot []agent.Kind

	// OnObserve is called before each observation.
	OnObserve func()
	// OnAction is called before each action, which an error prevents.
	OnAction func(agent.Action) error

	// Actions are those that were carried out, and Looks counts the observations.
	Actions []agent.Action
	Looks   int

	focus    *Widget
	scrolled int
	screen   *agent.Screen
	shown    []*Widget // by the index of the node
	tops     []int     // likewise: where each is on the unscrolled page
}

// A Widget is a part of a [Sim]'s window. One with no Box gets a line of its own,
// or a column if it is in a row.
type Widget struct {
	agent.Node
	Children []*Widget
	// OnClick is called after a click on the widget.
	OnClick func()
	// OnType returns what a field holds, given what it would hold.
	OnType func(value string) string
}

// NewWidget returns a widget with the given children.
func NewWidget(role agent.Role, name string, children ...*Widget) *Widget {
	return &Widget{Node: agent.Node{Role: role, Name: name}, Children: children}
}

// With adds states to w, and returns it.
func (w *Widget) With(s agent.State) *Widget {
	w.State |= s
	return w
}

// At places w, and returns it.
func (w *Widget) At(box image.Rectangle) *Widget {
	w.Box = box
	return w
}

// Does sets w.OnClick, and returns w.
func (w *Widget) Does(onClick func()) *Widget {
	w.OnClick = onClick
	return w
}

var simKinds = []agent.Kind{
	agent.Click, agent.Scroll, agent.Type, agent.Key, agent.Select, agent.Reveal, agent.Open, agent.Activate, agent.Wait,
}

// Observe implements [agent.Desktop].
func (s *Sim) Observe(ctx context.Context, want agent.Senses) (*agent.Screen, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.Looks++
	if s.OnObserve != nil {
		s.OnObserve()
	}
	display := image.Rect(0, 0, simWidth, simHeight)
	s.screen = &agent.Screen{
		Size: display.Max, App: s.App, Window: s.Window, WindowBox: display, Apps: slices.Clone(s.Apps),
		Can: slices.DeleteFunc(slices.Clone(simKinds), func(k agent.Kind) bool { return slices.Contains(s.Cannot, k) }),
	}
	s.shown, s.tops = nil, nil
	if want&agent.Tree != 0 {
		page := NewWidget(agent.RoleDocument, s.Window, s.Widgets...).At(display)
		if s.Loading {
			page.With(agent.Loading)
		}
		s.screen.URL = s.URL
		s.place(NewWidget(agent.RoleWindow, s.Window, page).At(display), -1, image.Point{})
	}
	if want&agent.Pixels != 0 {
		s.screen.Picture = agent.NewPicture(blank)
		if s.Picture != nil {
			s.screen.Picture = agent.NewPicture(s.Picture)
		}
	}
	return s.screen, nil
}

var blank = image.NewGray(image.Rect(0, 0, simWidth, simHeight))

// place adds the nodes of w, laid out from at, and returns the size that they take.
func (s *Sim) place(w *Widget, parent int, at image.Point) image.Point {
	index := len(s.shown)
	s.screen.Nodes, s.shown, s.tops = append(s.screen.Nodes, w.Node), append(s.shown, w), append(s.tops, at.Y)
	fixed := !w.Box.Empty()
	if fixed {
		at = w.Box.Min
	}
	size, next := image.Pt(simColumn, simLine), at
	for _, child := range w.Children {
		if w.Is(agent.HasOptions) {
			s.place(child, index, at)
			continue
		}
		taken := s.place(child, index, next)
		size = image.Pt(max(size.X, next.X-at.X+taken.X), max(size.Y, next.Y-at.Y+taken.Y))
		if w.Role == agent.RoleRow {
			next.X += taken.X
		} else {
			next.Y += taken.Y
		}
	}
	n := &s.screen.Nodes[index]
	n.Ref, n.Parent = agent.Ref(fmt.Sprintf("%d.%d", s.Looks, index)), parent
	if w == s.focus {
		n.State |= agent.Focused
	}
	if n.Is(agent.Password) {
		n.Value = ""
	}
	if fixed {
		return image.Point{}
	}
	n.Box = image.Rectangle{Min: at, Max: at.Add(size)}.Sub(image.Pt(0, s.scrolled))
	if !n.Box.Overlaps(s.screen.WindowBox) {
		n.Box, n.State = image.Rectangle{}, n.State|agent.Offscreen
	}
	return size
}

// Do implements [agent.Desktop].
func (s *Sim) Do(ctx context.Context, a agent.Action) (agent.Effect, error) {
	if err := ctx.Err(); err != nil {
		return agent.None, err
	}
	if !slices.Contains(simKinds, a.Kind) || slices.Contains(s.Cannot, a.Kind) {
		return agent.None, agent.Refuse("this computer cannot %s", a.Kind)
	}
	index := -1
	if a.Target != "" {
		if _, err := s.screen.Node(a.Target); err != nil {
			return agent.None, err
		}
		index = slices.IndexFunc(s.screen.Nodes, func(n agent.Node) bool { return n.Ref == a.Target })
	}
	if a.At != nil && a.Kind == agent.Click && index < 0 && s.screen != nil {
		for i, n := range s.screen.Nodes {
			if a.At.In(n.Box) {
				index = i
			}
		}
	}
	if _, err := pyautogui.Keys(a.Keys, false); len(a.Keys) > 0 && err != nil {
		return agent.None, err
	}
	if s.OnAction != nil {
		if err := s.OnAction(a); err != nil {
			return agent.None, err
		}
	}
	if err := s.perform(a, index); err != nil {
		return agent.None, err
	}
	s.Actions = append(s.Actions, a)
	return agent.Applied, nil
}

func (s *Sim) perform(a agent.Action, index int) error {
	if index >= 0 && a.Kind != agent.Reveal {
		if s.screen.Nodes[index].Is(agent.Offscreen | agent.Disabled) {
			return agent.Refuse("the element is disabled or off the screen")
		}
		s.focus = s.shown[index]
	}
	switch a.Kind {
	case agent.Click:
		if index >= 0 {
			s.focus.click()
		}
	case agent.Type:
		return s.focus.typeIn(a)
	case agent.Select:
		if index < 0 || !slices.ContainsFunc(s.focus.Children, func(o *Widget) bool { return o.Name == a.Text }) {
			return agent.Refuse("there is no option %q", a.Text)
		}
		s.focus.Value = a.Text
	case agent.Reveal:
		if index < 0 {
			return agent.Refuse("there is nothing to reveal")
		}
		s.scrolled = max(0, s.tops[index]-simHeight/2)
	case agent.Scroll:
		s.scrolled = max(0, s.scrolled+a.Wheel.Y*3*simLine)
	case agent.Open:
		s.URL = a.Text
	case agent.Activate:
		i := slices.Index(s.Apps, a.Text)
		if i < 0 {
			return agent.Refuse("%q is not running", a.Text)
		}
		s.App, s.Apps[i] = a.Text, s.App
	}
	return nil
}

func (w *Widget) click() {
	if w.Role == agent.RoleCheckbox {
		w.State ^= agent.Checked
	}
	if w.OnClick != nil {
		w.OnClick()
	}
}

func (w *Widget) typeIn(a agent.Action) error {
	if w == nil || w.Role != agent.RoleField {
		return agent.Refuse("no field has the keyboard")
	}
	if a.Replace {
		w.Value = ""
	}
	w.Value += a.Text
	if w.OnType != nil {
		w.Value = w.OnType(w.Value)
	}
	return nil
}
