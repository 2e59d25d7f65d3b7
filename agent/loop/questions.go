package loop

import (
	"slices"
	"strconv"

	"bench/agent"
	"bench/agent/classify"
	"bench/agent/perceive"
)

// kinds are the moves. No two may mean the same, or they would split the vote and read as doubt.
var kinds = []struct {
	key string
	// needs is the action that the Desktop must be capable of.
	needs agent.Kind
	// applies, if set, reports whether the move can apply to a view.
	applies     func(*perceive.View) bool
	description string
}{
	{classify.MoveClick, agent.Click, nil, "Click an item that is in sight: a button, link, tab, checkbox or menu entry."},
	{classify.MoveType, agent.Type, nil, "Type text into a field, or set a slider. It need not be clicked first."},
	{classify.MoveSelect, agent.Select, nil, "Choose an option of a drop-down list. The list need not be opened first."},
	{classify.MoveReveal, agent.Reveal, nil, "Bring into view an item that is listed as off screen."},
	{classify.MoveDoubleClick, agent.Click, nil, "Double-click an item, to open a file or edit a cell."},
	{classify.MoveRightClick, agent.Click, nil, "Right-click an item, for its context menu."},
	{classify.MoveClickWith, agent.Click, showsItems(2), "Add an item to a selection, with Shift or Ctrl."},
	{classify.MoveHover, agent.Move, nil, "Rest the pointer on an item, to show its menu or tip."},
	{classify.MoveDrag, agent.Drag, showsItems(2), "Drag an item onto another."},
	{classify.MoveHighlight, agent.Highlight, showsProse, "Select the text of a paragraph, or a phrase in it. It need not be clicked first."},
	{classify.MoveUpload, agent.Upload, hasFiles, "Give a file to an upload control. It need not be clicked first."},
	{classify.MoveEnter, agent.Key, nil, "Press Enter, to submit or confirm what was typed."},
	{classify.MoveEscape, agent.Key, nil, "Press Escape, to dismiss a menu or dialog."},
	{classify.MoveShortcut, agent.Key, nil, "Press some other key or keyboard shortcut."},
	{classify.MoveOpen, agent.Open, nil, "Go to a web address in the browser. Prefer this to typing in the address bar."},
	{classify.MoveBack, agent.Key, showsPage, "Go back to the previous page."},
	{classify.MoveSwitch, agent.Activate, nil, "Bring another open application or tab to the front."},
	{classify.MoveLaunch, agent.Launch, hasInstalled, "Start an application that is not open."},
	{classify.MoveScrollDown, agent.Scroll, nil, "Scroll the window down, to look for something that is not listed."},
	{classify.MoveScrollUp, agent.Scroll, nil, "Scroll the window up, likewise."},
	{classify.MoveScrollIn, agent.Scroll, showsItems(1), "Scroll within one list or panel, or sideways."},
	{classify.MoveWait, agent.Wait, nil, "Wait, because something is still loading or running."},
	{classify.MoveDone, "", nil, "Stop: every part of the goal has been achieved."},
	{classify.MoveInfeasible, "", nil, "Give up: the goal asks for something that does not exist or cannot be done."},
	{classify.OptionNone, "", nil, "Stop: the goal may be possible, but none of these moves helps."},
}

func hasFiles(v *perceive.View) bool     { return len(v.Screen.Files) > 0 }
func hasInstalled(v *perceive.View) bool { return len(v.Screen.Installed) > 0 }
func showsPage(v *perceive.View) bool    { return v.Screen.URL != "" }

// showsItems returns the test for at least n visible items, which come first in a view.
func showsItems(n int) func(*perceive.View) bool {
	return func(v *perceive.View) bool { return len(v.Items) >= n && visible(v.Items[n-1]) }
}

func visible(it agent.Item) bool { return it.State&agent.Offscreen == 0 }

var chords = []classify.Option{
	{Key: "tab", Description: "Move to the next field"},
	{Key: "down", Description: "Move down one"},
	{Key: "up", Description: "Move up one"},
	{Key: "delete", Description: "Delete the selection"},
	{Key: "mod+a", Description: "Select all"},
	{Key: "mod+c", Description: "Copy"},
	{Key: "mod+v", Description: "Paste"},
	{Key: "mod+z", Description: "Undo"},
	{Key: "mod+s", Description: "Save"},
	{Key: "mod+f", Description: "Find"},
	{Key: "mod+p", Description: "Print"},
	{Key: "mod+d", Description: "Bookmark this page"},
	{Key: "mod+r", Description: "Reload"},
	{Key: "mod+t", Description: "Open a new tab"},
	{Key: "mod+w", Description: "Close this tab"},
	{Key: "mod+shift+t", Description: "Reopen the last closed tab"},
}

const kindInstructions = "Which move brings the goal closest? Read the history, and do not repeat a move that was " +
	"already tried on this screen. If there is a focus, make that move next; done still means the whole goal."

// questions returns the question of which kind of move to make, among those that
// are possible now, and for each kind the question of what to make it on.
func (e *episode) questions() []classify.Question {
	targets := e.targetQuestions()
	all := []classify.Question{choice(classify.QuestionKind, kindInstructions, nil)}
	for _, k := range kinds {
		if k.needs != "" && !e.can(k.needs) || k.applies != nil && !k.applies(e.view) {
			continue
		}
		if id := classify.TargetQuestion(k.key); id != "" {
			hasID := func(q classify.Question) bool { return q.ID == id }
			q := targets[slices.IndexFunc(targets, hasID)]
			if len(q.Options) == 0 {
				continue
			}
			if !slices.ContainsFunc(all, hasID) {
				all = append(all, q)
			}
		}
		all[0].Options = append(all[0].Options, classify.Option{Key: k.key, Description: k.description})
	}
	return all
}

func (e *episode) can(k agent.Kind) bool { return slices.Contains(e.view.Screen.Can, k) }

func (e *episode) targetQuestions() []classify.Question {
	var apps []classify.Option
	for i, name := range e.view.Screen.Apps {
		apps = append(apps, classify.Option{Key: strconv.Itoa(i), Description: name})
	}
	return []classify.Question{
		choice(classify.QuestionItem, "If the next move is made with the pointer, on which item? Prefer a control to plain text, and avoid what was already tried.",
			e.itemOptions(visible)),
		choice(classify.QuestionOffscreen, "If the next move is to bring an off-screen item into view, which one?",
			e.itemOptions(func(it agent.Item) bool { return !visible(it) })),
		choice(classify.QuestionField, "If the next move is to type, where? What a named field holds is replaced.", e.fieldOptions()),
		choice(classify.QuestionList, "If the next move is to choose from a drop-down list, which list?",
			e.itemOptions(func(it agent.Item) bool { return visible(it) && it.State&agent.HasOptions != 0 })),
		choice(classify.QuestionChord, "If the next move is a keyboard shortcut, which one?", e.orOther(chords, "Some other key or shortcut")),
		choice(classify.QuestionSite, "If the next move is to go to a web address, which one?", e.orOther(e.knownSites(), "Some other address")),
		choice(classify.QuestionApp, "If the next move is to switch, to which application or tab?", apps),
	}
}

func choice(id, instructions string, options []classify.Option) classify.Question {
	options = options[:min(len(options), classify.MaxOptions)]
	return classify.Question{ID: id, Type: classify.Choice, Instructions: instructions, Options: options}
}

// itemOptions offers the enabled items that pass the test.
func (e *episode) itemOptions(test func(agent.Item) bool) []classify.Option {
	var options []classify.Option
	for _, it := range e.view.Items {
		if it.State&agent.Disabled == 0 && test(it) {
			options = append(options, classify.Option{Key: strconv.Itoa(it.Index), Description: e.view.Name(it)})
		}
	}
	return options
}

// orOther adds the option of leaving the choice to the writer, if there is one.
func (e *episode) orOther(options []classify.Option, description string) []classify.Option {
	if e.Writer == nil {
		return options
	}
	return append(slices.Clip(options), classify.Option{Key: classify.OptionOther, Description: description})
}

func (e *episode) fieldOptions() []classify.Option {
	if e.Writer == nil && len(e.knownTexts()) == 0 {
		return nil
	}
	options := e.itemOptions(func(it agent.Item) bool {
		// Text that was read from a picture may be a field's label or placeholder.
		return visible(it) && (takesValue(&agent.Node{Role: it.Role, State: it.State}) || it.State&agent.Drawn != 0)
	})
	if hasCaret(e.view.Screen) {
		options = append(options, classify.Option{Key: classify.OptionCaret, Description: "At the text cursor or in the current cell, adding to what is there"})
	}
	return options
}

func takesText(n *agent.Node) bool {
	return n.Is(agent.Editable) || n.Role == agent.RoleField && !n.Is(agent.HasOptions)
}

// takesValue reports whether typing into the node sets it.
func takesValue(n *agent.Node) bool { return takesText(n) || n.Role == agent.RoleSlider }

// hasCaret reports whether keys typed now might be taken as text. Where the tree
// does not say who has the keyboard, any place for text counts.
func hasCaret(s *agent.Screen) bool {
	plausible := func(n agent.Node) bool { return takesText(&n) || n.Role == agent.RoleCell || n.Is(agent.Drawn) }
	if n := s.Focused(); n != nil && n.Role != agent.RoleWindow {
		return plausible(*n) || n.Role == agent.RoleImage || n.Role == agent.RoleGroup
	}
	return perceive.Treeless(s) || slices.ContainsFunc(s.Nodes, plausible)
}
