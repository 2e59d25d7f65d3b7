package guest

import (
	"fmt"
	"regexp"
	"slices"

	"bench/osworld/guest/internal/procs"
	"bench/osworld/guest/internal/x11"
	"bench/osworld/internal/a11y"
)

// Two of the signs of being busy. An address follows each, so that one page does
// not excuse the next.
const (
	pageLoading = "loading "
	pageEmpty   = "nothing to show for "
)

// commandRuns is the sign of a command in a terminal. Its process group follows.
const commandRuns = "command "

var busyWords = regexp.MustCompile(`(?i)^\s*(please wait|(loading|saving|searching|sending|processing|working)\b.{0,30}(\.\.\.|…)|loading)[.…\s]*$`)

// busyMarks returns the signs in a view that more is to come.
func busyMarks(v view) (marks []string) {
	if v.App == nil && v.pid != 0 {
		return []string{fmt.Sprint("no tree from process ", v.pid)}
	}
	for e := range v.App.All() {
		switch {
		case !e.Shown():
		case e.Role == "document-web" && e.Is(a11y.Busy):
			marks = append(marks, pageLoading+e.URL)
		case e.Is(a11y.Busy), e.Role == "progress-bar", busyWords.MatchString(e.Name):
			marks = append(marks, e.Role+" "+e.Name)
		}
	}
	bar := a11y.AddressBarIn(v.App)
	if bar != nil && v.App.Find(hasContent) == nil {
		marks = append(marks, pageEmpty+bar.Text)
	}
	return marks
}

// commandMarks returns a sign for each command that a terminal in front has yet to finish.
// One that has opened a window is an application, and may never finish.
func commandMarks(v view, d *x11.Display) (marks []string) {
	if v.App.Find(func(e *a11y.Element) bool { return e.Role == "terminal" }) == nil {
		return nil
	}
	for group, members := range procs.Commands(procs.Family(v.pid)) {
		if !slices.ContainsFunc(d.Stack(), func(w x11.Window) bool {
			return slices.ContainsFunc(members, func(p procs.Process) bool { return p.PID == w.PID })
		}) {
			marks = append(marks, fmt.Sprint(commandRuns, group))
		}
	}
	return marks
}

// hasContent reports whether e is a page that has all it will have, or more than
// bare containers.
func hasContent(e *a11y.Element) bool {
	content := func(d *a11y.Element) bool {
		return d != e && (d.Name != "" || d.Role != "section" && d.Role != "panel")
	}
	return e.Role == "document-web" && (e.URL == "about:blank" || e.Find(content) != nil)
}
