package osworld

import (
	"context"
	"errors"
	"image"
	"slices"
	"strings"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/agent/pyautogui"
	"bench/agent/widget"
	"bench/osworld/internal/wire"
	"bench/osworld/machine"
)

// officialPause is OSWorld's, after every action.
const officialPause = 2 * time.Second

func (d *Desktop) can() []agent.Kind {
	kinds := []agent.Kind{
		agent.Click, agent.Move, agent.Drag, agent.MouseDown, agent.MouseUp, agent.Scroll, agent.Type, agent.Key,
		agent.KeyDown, agent.KeyUp, agent.Select, agent.Highlight, agent.Open, agent.Activate, agent.Wait, agent.Code,
	}
	if d.m.system == machine.SystemLinux {
		kinds = append(kinds, agent.Launch, agent.Reveal, agent.Upload)
	}
	return kinds
}

func (d *Desktop) dialect() pyautogui.Dialect {
	switch {
	case d.m.native:
		return pyautogui.Exact
	case d.m.system == machine.SystemWindows:
		return pyautogui.Windows
	case d.m.system == machine.SystemMac:
		return pyautogui.Mac
	}
	return pyautogui.Linux
}

// Do implements [agent.Desktop].
func (d *Desktop) Do(ctx context.Context, a agent.Action) (agent.Effect, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return agent.None, err
	}
	if !slices.Contains(d.can(), a.Kind) {
		return agent.None, agent.Refuse("this desktop cannot %q", a.Kind)
	}
	effect, err := d.do(ctx, a)
	if effect != agent.None && a.Kind != agent.Wait {
		d.acted.Store(time.Now().UnixNano())
	}
	if err == nil && d.m.pace == machine.Official && !d.unsettled {
		err = clock.Sleep(ctx, officialPause)
	}
	return effect, err
}

func (d *Desktop) do(ctx context.Context, a agent.Action) (agent.Effect, error) {
	var target element
	if a.Target != "" || a.Kind == agent.Select || a.Kind == agent.Reveal {
		if _, err := d.screen.Node(a.Target); err != nil {
			return agent.None, err
		}
		target = d.read.element(widget.Index(d.read.Nodes, a.Target))
	}
	if _, err := d.screen.Node(a.To); a.To != "" && err != nil {
		return agent.None, err
	}
	switch a.Kind {
	case agent.Wait:
		if a.Duration == 0 && d.m.fast() {
			return d.send(ctx, "", "")
		}
		return agent.Applied, clock.Sleep(ctx, a.Duration)
	case agent.Code:
		return d.runCode(ctx, a.Text)
	case agent.Reveal:
		return d.reveal(ctx, target, wire.Reveal{})
	case agent.Activate:
		return d.activate(ctx, a.Text)
	case agent.Launch:
		return d.launch(ctx, a.Text)
	case agent.Open:
		return d.open(ctx, a.Text)
	}
	switch {
	case target.Node != nil && target.Box.Empty():
		return agent.None, offscreen(target)
	case target.Node == nil && a.At != nil && d.screen != nil && !a.At.In(image.Rectangle{Max: d.screen.Size}):
		return agent.None, agent.Refuse("%v is not on the screen", a.At)
	case a.Kind == agent.Select:
		return d.choose(ctx, target, a)
	case editsShape(target, a):
		return d.editShape(ctx, target, a)
	case a.Kind == agent.Highlight && target.Node != nil:
		_, at, err := d.aim(ctx, target)
		if err != nil {
			return agent.None, err
		}
		a.At = &at
		return d.highlight(ctx, target.Node, a)
	case a.Kind == agent.Highlight:
		return d.highlight(ctx, nil, a)
	case a.Kind == agent.Upload:
		return d.upload(ctx, target, a)
	case a.Kind == agent.Type && target.Node != nil:
		return d.fill(ctx, target, a)
	case a.Kind == agent.Type:
		return d.typeInto(ctx, nil, a)
	case target.Node != nil && a.Kind != agent.Key && a.Kind != agent.KeyDown && a.Kind != agent.KeyUp:
		return d.point(ctx, target, a)
	}
	return d.dragOrSend(ctx, d.read, a)
}

func press(count int, keys ...string) agent.Action {
	return agent.Action{Kind: agent.Key, Keys: keys, Count: count}
}

// then adjusts the result of an action's later part: the earlier part has been sent, so
// the effect is at least possible.
func then(effect agent.Effect, err error) (agent.Effect, error) {
	return max(effect, agent.Possible), err
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// outcome turns a healthy machine's rejection into a refusal.
func outcome(err error) (agent.Effect, error) {
	if rejected, ok := errors.AsType[*machine.Rejected](err); ok {
		return agent.None, agent.Refuse("%s", rejected.Reason)
	} else if err != nil {
		return agent.Possible, err
	}
	return agent.Applied, nil
}
