package a11y

import (
	"strings"

	"bench/agent"
	"bench/agent/perceive"
)

// labelReach is how many of a control's ancestors may hold its label.
const labelReach = 4

// GuessLabels makes up for what OSWorld's XML leaves out, which is the tie between a label and its
// control. A nameless input is described by the one text that shares a box with it alone. Those in web
// pages are left as they are, unless inPages is set.
func GuessLabels(app *Element, inPages bool) {
	var visit func(e *Element, above []*Element)
	visit = func(e *Element, above []*Element) {
		role := RoleOf(e)
		switch {
		case role == agent.RoleDocument && (e.Role != "document-web" || !inPages):
		case role != agent.RoleField && role != agent.RoleRadio && role != agent.RoleCheckbox && role != agent.RoleSlider:
			for _, child := range e.Children {
				visit(child, append(above, e))
			}
		case e.Name == "" && e.Label == "" && e.Description == "" && e.Shown():
			for i := len(above) - 1; i >= max(0, len(above)-labelReach) && e.Description == ""; i-- {
				texts, alone := besides(above[i], e)
				if !alone || len(texts) > 1 {
					break
				}
				e.Description = strings.Join(texts, "")
			}
		}
	}
	if app != nil {
		visit(app, nil)
	}
}

// besides returns the texts in box, and whether control is the only one there.
func besides(box, control *Element) (texts []string, alone bool) {
	for _, e := range box.Children {
		switch role := RoleOf(e); {
		case e == control, !e.Shown():
		case perceive.IsControl(role):
			return nil, false
		case role == agent.RoleText && strings.TrimSpace(e.Name) != "":
			texts = append(texts, strings.TrimSpace(e.Name))
		default:
			inner, alone := besides(e, control)
			if !alone {
				return nil, false
			}
			texts = append(texts, inner...)
		}
	}
	return texts, true
}
