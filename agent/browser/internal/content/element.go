package content

import (
	"context"
	"errors"
	"image"

	"github.com/chromedp/cdproto/dom"

	"bench/agent"
	"bench/agent/devtools"
	"bench/agent/perceive"
)

// An Element is a node of a screen, and the means to act on it. Its methods refuse
// once it has left the page.
type Element struct {
	agent.Node
	dom *domNode
}

// OptionOf reports whether e is an option of the select list.
func (e *Element) OptionOf(list *Element) bool {
	return e.Role == agent.RoleOption && e.dom.within(list.dom)
}

// InPopup reports whether e is an option of a drop-down select. The browser draws
// those outside the page, where no click from DevTools reaches.
func (e *Element) InPopup() bool { return e.dom != nil && e.dom.tag == "option" && !e.dom.laidOut }

// Reveal scrolls e into view.
func (e *Element) Reveal(ctx context.Context, s devtools.Session) error {
	// The middle is where a sticky header or footer is least likely to cover it.
	const reveal = `function () {
		const at = this.closest?.('select') ?? (this.scrollIntoView ? this : this.parentElement ?? this.getRootNode().host);
		at?.scrollIntoView({block: 'center', inline: 'nearest', behavior: 'instant'});
	}`
	_, err := e.run(ctx, s, reveal)
	return err
}

// Locate returns the point at which to click e now, having revealed it if need be.
func (e *Element) Locate(ctx context.Context, s devtools.Session, size image.Point) (image.Point, error) {
	if e.dom == nil {
		return perceive.Center(e.Box), nil
	}
	view := e.dom.clip
	if e.Is(agent.Offscreen) {
		if err := e.Reveal(ctx, s); err != nil {
			return image.Point{}, err
		}
		view = image.Rectangle{Max: size}
	}
	r, err := devtools.Call(ctx, s, dom.GetContentQuads, dom.GetContentQuadsParams{BackendNodeID: e.dom.id})
	if err != nil {
		return image.Point{}, e.gone(err)
	}
	for _, q := range r.Quads {
		if len(q) != 8 {
			continue
		}
		box := image.Rectangle{
			Min: point(min(q[0], q[2], q[4], q[6]), min(q[1], q[3], q[5], q[7])),
			Max: point(max(q[0], q[2], q[4], q[6]), max(q[1], q[3], q[5], q[7])),
		}.Intersect(view)
		if !box.Empty() {
			return perceive.Center(box), nil
		}
	}
	return image.Point{}, agent.Refuse("the %s %q is not on the screen", e.Role, e.Name)
}

// Choose selects the option e, and tells the page as the browser's own list would.
func (e *Element) Choose(ctx context.Context, s devtools.Session) error {
	const choose = `function () {
		const list = this.closest('select');
		if (!list || list.matches(':disabled') || this.matches(':disabled')) return 'disabled';
		list.blur(); // closes its popup
		list.focus();
		if (this.selected && !list.multiple) return;
		this.selected = true;
		list.dispatchEvent(new Event('input', {bubbles: true, composed: true}));
		list.dispatchEvent(new Event('change', {bubbles: true}));
	}`
	answer, err := e.run(ctx, s, choose)
	if answer == "disabled" {
		return agent.Refuse("the option %q is disabled", e.Name)
	}
	return err
}

// Enter focuses the field e, with the caret at the end unless it had the
// focus already. A date or time field, whose keys depend on the locale, is filled instead
// if text is in the form that it submits.
func (e *Element) Enter(ctx context.Context, s devtools.Session, text string) (filled bool, err error) {
	const enter = `function (text) {
		const had = this.matches(':focus');
		this.focus();
		if (!this.matches(':focus-within')) return 'unfocused';
		if (['date', 'time', 'datetime-local', 'month', 'week'].includes(this.type)) {
			if (text === '' || Object.assign(this.cloneNode(), {value: text}).value === '') return;
			Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(this, text);
			this.dispatchEvent(new Event('input', {bubbles: true, composed: true}));
			this.dispatchEvent(new Event('change', {bubbles: true}));
			return 'filled';
		}
		if (!had) getSelection().modify('move', 'forward', 'documentboundary');
	}`
	if !e.Is(agent.Editable) {
		return false, agent.Refuse("the %s %q takes no text", e.Role, e.Name)
	}
	answer, err := e.run(ctx, s, enter, text)
	if answer == "unfocused" {
		return false, agent.Refuse("the field %q did not take the keyboard", e.Name)
	}
	return answer == "filled", err
}

// run calls a JavaScript function with e as this, and returns the word that it
// answers with.
func (e *Element) run(ctx context.Context, s devtools.Session, function string, args ...any) (answer string, err error) {
	if e.dom == nil {
		return "", nil
	}
	r, err := devtools.Call(ctx, s, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: e.dom.id})
	if err != nil {
		return "", e.gone(err)
	}
	guarded := "function (...args) { return this.isConnected ? (" + function + ").apply(this, args) : 'gone'; }"
	err = s.EvaluateOn(ctx, r.Object, &answer, guarded, args...)
	var thrown *devtools.Exception
	switch {
	case answer == "gone":
		return "", agent.ErrStale
	case errors.As(err, &thrown):
		return "", agent.Refuse("the %s %q: %v", e.Role, e.Name, thrown)
	}
	return answer, err
}

// gone turns the browser's failure to find e into a refusal.
func (e *Element) gone(err error) error {
	var refusal *devtools.Error
	if errors.As(err, &refusal) {
		return agent.Refuse("the %s %q has left the page", e.Role, e.Name)
	}
	return err
}
