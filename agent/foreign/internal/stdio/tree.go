package stdio

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"bench/agent"
)

// tags are AT-SPI's names for the roles, which agents filter by.
var tags = map[agent.Role]string{
	agent.RoleButton: "push-button", agent.RoleLink: "link", agent.RoleField: "entry", agent.RoleCheckbox: "check-box",
	agent.RoleRadio: "radio-button", agent.RoleTab: "page-tab", agent.RoleCell: "table-cell", agent.RoleSlider: "slider",
	agent.RoleMenu: "menu-item", agent.RoleOption: "list-item", agent.RoleText: "static", agent.RoleWindow: "frame",
	agent.RolePopup: "dialog", agent.RoleDocument: "document-web", agent.RoleRow: "table-row", agent.RoleImage: "image",
}

// treeOf returns the screen's own XML. For a Desktop that has none, such as a bare
// browser, it writes the nodes in the same form.
func treeOf(s *agent.Screen) string {
	if s.XML != "" {
		return s.XML
	}
	children := map[int][]int{}
	for i, n := range s.Nodes {
		children[n.Parent] = append(children[n.Parent], i)
	}
	var b strings.Builder
	var write func(parent int)
	write = func(parent int) {
		for _, i := range children[parent] {
			n := &s.Nodes[i]
			tag := cmp.Or(tags[n.Role], "section")
			if n.Is(agent.HasOptions) {
				tag = "combo-box"
			}
			fmt.Fprintf(&b, `<%s name="%s"%s>%s`, tag, escape(n.Name), attributes(n), escape(n.Value))
			write(i)
			fmt.Fprintf(&b, "</%s>", tag)
		}
	}
	fmt.Fprintf(&b, `<desktop-frame xmlns:st="%sstate" xmlns:attr="%[1]sattributes" xmlns:cp="%[1]scomponent"><application name="%s">`,
		"https://accessibility.ubuntu.example.org/ns/", escape(s.App))
	write(-1)
	return b.String() + "</application></desktop-frame>"
}

func attributes(n *agent.Node) string {
	var b strings.Builder
	add := func(when bool, name, value string) {
		if when {
			fmt.Fprintf(&b, ` %s="%s"`, name, escape(value))
		}
	}
	shown := !n.Box.Empty()
	add(true, "st:visible", "true")
	add(shown, "st:showing", "true")
	add(!n.Is(agent.Disabled), "st:enabled", "true")
	add(n.Is(agent.Focused), "st:focused", "true")
	add(n.Is(agent.Editable), "st:editable", "true")
	add(n.Is(agent.Checked), "st:checked", "true")
	add(n.Is(agent.Selected), "st:selected", "true")
	add(n.Is(agent.Expanded), "st:expanded", "true")
	add(n.Description != "", "attr:description", n.Description)
	add(n.Placeholder != "", "attr:placeholder", n.Placeholder)
	add(shown, "cp:screencoord", fmt.Sprintf("(%d, %d)", n.Box.Min.X, n.Box.Min.Y))
	add(shown, "cp:size", fmt.Sprintf("(%d, %d)", n.Box.Dx(), n.Box.Dy()))
	return b.String()
}

func escape(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder cannot fail
	return b.String()
}
