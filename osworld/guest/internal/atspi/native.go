package atspi

import (
	"unicode/utf8"

	"bench/agent"
	"bench/osworld/internal/a11y"
)

const (
	labelledBy = 2 // AT-SPI's number for the relation
	// maxWrappers is how many of a nameless control's ancestors may hold its tooltip.
	maxWrappers = 2
)

// native asks for what the controls and documents of desktop toolkits need, beyond the essentials.
func (w *walker) native(o *object) {
	role := a11y.RoleOf(o.Element)
	switch {
	case o.within.Office:
		if role != agent.RoleField && o.isParagraph() {
			w.text(o)
		}
		return
	case !o.Shown():
		return
	case o.isLabelled():
		w.label(o)
	case o.Name != "":
		return
	case role == agent.RoleCell:
		w.ifHas(o, "Action", func(o *object) { w.actions(o, 1) })
		return
	case role != agent.RoleButton && role != agent.RoleCheckbox && role != agent.RoleRadio:
		return
	}
	for p := o.parent; o.Name == "" && p.depth > 1 && o.depth-p.depth <= maxWrappers; p = p.parent {
		w.property(p, "Description", false, func(r *reply) { p.Description = r.text() })
	}
}

// isLabelled reports whether o is a control on show that may be named by a label.
func (o *object) isLabelled() bool {
	role := a11y.RoleOf(o.Element)
	return o.Shown() && !o.within.Office && (role == agent.RoleField || role == agent.RoleSlider || o.Role == "toggle-button" && o.Name != "")
}

func (o *object) isParagraph() bool { return o.within.Office && a11y.IsParagraph(o.Element) }

// label asks for the name of the element that labels o.
func (w *walker) label(o *object) {
	w.ask(o.path, accessible+"GetRelationSet", func(r *reply) {
		r.each(8, func() {
			relation := r.number()
			r.each(8, func() {
				if _, path := r.object(); relation == labelledBy {
					w.get(path, accessible+"Name", func(r *reply) { o.Label = r.text() })
				}
			})
		})
	})
}

// hiddenList reads o, which is hidden, if it is the combo box that LibreOffice keeps
// beside each button that acts as one.
func (w *walker) hiddenList(o *object) {
	if o.parent.Role != "filler" || o.Index > 1 || o.within.Web || w.extent != Useful {
		return
	}
	w.call(o, "GetRole", always, func(r *reply) {
		if role := int(r.number()); role < len(roleNames) && roleNames[role] == "combo-box" {
			o.Role = "combo-box"
			w.label(o)
			w.description(o)
		}
	})
}

// highlight asks which part is selected of a paragraph's text, or of the text that has the keyboard.
func (w *walker) highlight(o *object, text string) {
	if text == "" || o.Role == "table-cell" || !o.Is(a11y.Focused) && !o.isParagraph() {
		return
	}
	w.ask(o.path, "org.a11y.atspi.Text.GetNSelections", func(r *reply) {
		if r.integer() < 1 {
			return
		}
		w.ask(o.path, "org.a11y.atspi.Text.GetSelection", func(r *reply) {
			runes := []rune(text)
			offset := func(n int) int {
				return utf8.RuneCountInString(placeholders.Replace(string(runes[:max(0, min(n, len(runes)))])))
			}
			from, to := offset(r.integer()), offset(r.integer())
			o.Highlight = [2]int{min(from, to), max(from, to)}
		}, int32(0))
	})
}
