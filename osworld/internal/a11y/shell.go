package a11y

import (
	"slices"
	"strings"

	"bench/agent"
	"bench/agent/perceive"
)

// The names of GNOME Shell, and of the program that draws the icons of its desktop.
const Shell, Icons = "gnome-shell", "gjs"

// ShellIsOpen reports whether app is GNOME Shell with its overview, a menu or a dialog open. The
// window under those may still be called active, by itself and by X.
func ShellIsOpen(app *Element) bool {
	return app != nil && app.Name == Shell && slices.ContainsFunc(app.Children, func(w *Element) bool { return w.Is(Active) })
}

// OnDesktop reports whether GNOME's bare desktop is in sight, given the application in front.
func OnDesktop(front *Element) bool {
	return front != nil && (front.Name == Shell && !ShellIsOpen(front) || iconsWindow(front) != nil)
}

func iconsWindow(app *Element) *Element {
	for _, w := range app.Children {
		if app.Name == Icons && (strings.HasPrefix(w.Name, "@!") || strings.HasPrefix(w.Name, "Desktop Icons")) {
			return w
		}
	}
	return nil
}

// WithShell returns front, with the top bar and dock of GNOME Shell if that is among apps and is not
// open. On the bare desktop the icons take the place of front, which may be nil.
func WithShell(front *Element, apps []*Element) *Element {
	shell := slices.IndexFunc(apps, func(app *Element) bool { return app.Name == Shell })
	if front == nil || shell < 0 || ShellIsOpen(front) {
		return front
	}
	if icons := slices.IndexFunc(apps, func(app *Element) bool { return iconsWindow(app) != nil }); icons >= 0 && OnDesktop(front) {
		front = apps[icons]
	} else if front.Name == Shell {
		return front
	}
	whole := *front
	whole.Bars = &Element{Role: "panel", Name: perceive.Bars, Index: MaxChildren, State: Showing | Visible | Enabled, Children: apps[shell].Children}
	return &whole
}

// adaptShell is adapt for a part of GNOME Shell.
func adaptShell(n *agent.Node, e *Element, at place) bool {
	switch {
	case e.Role == "window": // it always claims the keyboard
		n.State &^= agent.Focused
	case e.Role == "text" && at.up != nil && at.up.Role == "label" && at.up.Name != "", e.Role == "label" && isClock(e) && at.inBarMenu:
		return false
	case e.Role == "label":
		n.State &^= agent.Disabled
	case e.Role == "menu" && e.Is(Enabled): // a button of the top bar
		if n.Role = agent.RoleButton; e.Find(isClock) != nil { // which would date every item, and change the screen each minute
			n.Name = "Calendar and notifications"
		}
	case e.Role == "push-button" && e.Name == "" && min(n.Box.Dx(), n.Box.Dy()) <= dockBar:
		n.Role = agent.RoleGroup
	}
	return true
}

// isClock goes by the sign that the Shell has for a colon.
func isClock(e *Element) bool { return strings.Contains(e.Name, "\u2236") }

// dockBar is the width of the dock's unseen scroll bars, which claim to be buttons.
const dockBar = 8
