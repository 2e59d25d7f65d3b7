package desktoptest

import (
	"cmp"
	"slices"
	"strings"

	"bench/agent"
)

// farDown is how many lines lie between the page's controls and its last button.
const farDown = 100

// NewPageSim returns a [Sim] that shows a model of [Page], and passes [Conform]. It
// can stand behind the fake of a platform's bindings.
func NewPageSim() *Sim {
	m := &pageModel{
		status: NewWidget(agent.RoleText, "Events: none"),
		name:   NewWidget(agent.RoleField, "Name").With(agent.Editable),
		agree:  NewWidget(agent.RoleCheckbox, "Agree"),
		size: NewWidget(agent.RoleField, "Size",
			NewWidget(agent.RoleOption, "Small"), NewWidget(agent.RoleOption, "Medium"), NewWidget(agent.RoleOption, "Large"),
		).With(agent.HasOptions | agent.Collapsed),
	}
	m.name.OnType = m.typed
	logs := func(button, event string) *Widget {
		return NewWidget(agent.RoleButton, button).Does(func() { m.log(event) })
	}
	secret := NewWidget(agent.RoleField, "Passphrase").With(agent.Editable | agent.Password)
	secret.Value = "never shown"
	widgets := []*Widget{
		m.status,
		NewWidget(agent.RoleRow, "",
			NewWidget(agent.RoleButton, "Reset").Does(m.reset), NewWidget(agent.RoleButton, "Press").Does(m.pressed),
			logs("Later", "late"), logs("Spin", "spin"), NewWidget(agent.RoleButton, "Locked").With(agent.Disabled)),
		m.name, secret, m.agree, m.size,
	}
	for range farDown {
		widgets = append(widgets, NewWidget(agent.RoleGroup, ""))
	}
	return &Sim{
		App: "Browser", Window: pageTitle, URL: "http://conformance.localhost/",
		Widgets: append(widgets, logs("Far", "far")), OnAction: m.handle,
	}
}

// A pageModel does what the page's script, and the browser's text field, do.
type pageModel struct {
	status, name, agree, size *Widget

	events   []string
	action   agent.Action // the one being carried out
	selected bool         // all of the field's text
}

func (m *pageModel) log(event string) {
	m.events = append(m.events, event)
	m.status.Name = "Events: " + strings.Join(m.events, ", ")
}

func (m *pageModel) reset() {
	m.events, m.status.Name, m.name.Value, m.size.Value = nil, "Events: none", "", "Small"
	m.agree.State &^= agent.Checked
}

func (m *pageModel) pressed() {
	switch {
	case m.action.Button == agent.Right:
		m.log("right click")
	case m.action.Count == 2:
		m.log("click, click, double click")
	case slices.Contains(m.action.Keys, "shift"):
		m.log("shift click")
	default:
		m.log("click")
	}
}

func (m *pageModel) typed(value string) string {
	if m.action.Submit {
		m.log("submit " + value)
	}
	return value
}

func (m *pageModel) handle(a agent.Action) error {
	m.action = a
	if a.Kind != agent.Key {
		return nil
	}
	switch chord := strings.Join(a.Keys, "+"); {
	case chord == "backspace":
		text := []rune(m.name.Value)
		m.name.Value = string(text[:max(0, len(text)-cmp.Or(a.Count, 1))])
	case chord == "mod+a" || chord == "ctrl+a" || chord == "win+a":
		m.selected = true
	case len(chord) == len("shift+z") && a.Keys[0] == "shift":
		if m.selected {
			m.name.Value, m.selected = "", false
		}
		m.name.Value += strings.ToUpper(a.Keys[1])
	}
	return nil
}
