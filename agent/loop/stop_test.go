package loop_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/agent/classify"
	"bench/agent/desktoptest"
	"bench/agent/writer"
)

// deadButtons is a screen on which nothing does anything.
func deadButtons(moves ...string) *scenario {
	return &scenario{moves: moves, sim: desktoptest.Sim{Widgets: widgets{button("One"), button("Two")}}}
}

// counter is a screen whose button adds one to a text.
func counter(moves ...string) *scenario {
	count, n := widget(agent.RoleText, "0 in the cart"), 0
	s := deadButtons(moves...)
	s.sim.Widgets = append(s.sim.Widgets, count, button("Add").Does(func() {
		n++
		count.Name = fmt.Sprint(n, " in the cart")
	}))
	return s
}

func TestTheGate(t *testing.T) {
	for move, want := range map[string]agent.Stop{
		"done": agent.Done, "?done": agent.Done, "none": agent.NothingHelps, "?none": agent.NothingHelps,
		"infeasible": agent.Infeasible, "?infeasible": agent.LowConfidence,
		"?click One": agent.LowConfidence, "click One?": agent.LowConfidence,
	} {
		s := deadButtons(move)
		assert.Equal(t, want, s.run(t).Stop, move)
		assert.Empty(t, s.sim.Actions, move)
		assert.Equal(t, 1, s.journal.Steps, move)
	}

	s := deadButtons("press_enter?", "open one.com?", "done")
	s.goal.Text = "Compare one.com with two.com."
	assert.Equal(t, agent.Done, s.run(t).Stop, "doubt about an unused target, or an address, does not count")
	assert.Equal(t, []string{"key enter", `open "https://one.com"`}, s.done())

	s = deadButtons("?click One", "done")
	s.config.Gate = -1
	assert.Equal(t, agent.Done, s.run(t).Stop)
}

func TestADryRunDecidesOnceAndDoesNothing(t *testing.T) {
	s := deadButtons("click Two")
	s.config.DryRun, s.writes = true, []writer.Reply{{Focus: "go on"}}
	outcome := s.run(t)
	assert.Equal(t, agent.DryRun, outcome.Stop)
	assert.Contains(t, outcome.Detail, `would click button "Two"`)
	assert.Empty(t, s.sim.Actions)
	assert.Empty(t, s.written)
}

func TestThreeMovesThatChangeNothingStall(t *testing.T) {
	s := deadButtons("press_enter", "press_escape", "wait", "done")
	outcome := s.run(t)
	assert.Equal(t, agent.Stalled, outcome.Stop)
	assert.Contains(t, outcome.Detail, "changed nothing")
	assert.Len(t, s.decided, 3, "the stall costs no call")
	assert.Equal(t, []string{"press_enter", "press_escape"}, s.list("already_tried_on_this_screen"))
}

func TestGoingBackAndForthStalls(t *testing.T) {
	s := &scenario{moves: []string{"click Dark"}, sim: desktoptest.Sim{Widgets: widgets{widget(agent.RoleCheckbox, "Dark")}}}
	outcome := s.run(t)
	assert.Equal(t, agent.Stalled, outcome.Stop)
	assert.Contains(t, outcome.Detail, "already been made")
	assert.Len(t, s.sim.Actions, 5)
}

func TestPressingOneButtonToGoodEffectIsNoStall(t *testing.T) {
	s := counter(append(slices.Repeat([]string{"click Add"}, 12), "done")...)
	assert.Equal(t, agent.Done, s.run(t).Stop)
	assert.Equal(t, `click button "Add" → "12 in the cart" appeared; "11 in the cart" went`, s.list("history")[7])
}

func TestAClockDoesNotHideAStall(t *testing.T) {
	s, clock := deadButtons("click One"), widget(agent.RoleText, "")
	s.sim.Widgets = append(s.sim.Widgets, clock)
	s.sim.OnObserve = func() { clock.Name = fmt.Sprint("Second ", s.sim.Looks) }
	assert.Equal(t, agent.Stalled, s.run(t).Stop)
	assert.Less(t, s.journal.Steps, 12)
}

// wordless is the OCR of a picture that holds no text.
type wordless struct{}

func (wordless) Read(context.Context, image.Image) ([]agent.Line, error) { return nil, nil }

// easel is a screen with a canvas, and a way to add a dot to it.
func easel(moves ...string) (s *scenario, paint func()) {
	s, picture, dots := deadButtons(moves...), image.NewGray(image.Rect(0, 0, 1280, 720)), 0
	s.config.OCR, s.sim.Picture = wordless{}, picture
	s.sim.Widgets = append(s.sim.Widgets, widget(agent.RoleImage, "").At(image.Rect(300, 300, 600, 500)))
	return s, func() {
		dots++
		picture.SetGray(300+dots, 400, color.Gray{Y: 255})
	}
}

func TestAMoveThatOnlyDrawsIsNoStall(t *testing.T) {
	s, paint := easel(append(slices.Repeat([]string{"click Dot"}, 8), "done")...)
	s.sim.Widgets = append(s.sim.Widgets, button("Dot").Does(paint))
	assert.Equal(t, agent.Done, s.run(t).Stop)
	assert.Equal(t, `click button "Dot" → the picture changed`, s.list("history")[7])
}

func TestAnAnimationDoesNotHideAStall(t *testing.T) {
	s, paint := easel("click One")
	s.sim.OnObserve = paint
	assert.Equal(t, agent.Stalled, s.run(t).Stop)
	assert.Less(t, s.journal.Steps, 12)
}

func TestWaitingForALoadingPageIsNoStall(t *testing.T) {
	s := deadButtons("wait", "wait", "wait", "wait", "wait", "done")
	s.sim.Loading = true
	assert.Equal(t, agent.Done, s.run(t).Stop)
}

func TestCodeWaitsForAPageThatStartsToLoad(t *testing.T) {
	s := deadButtons("done")
	s.sim.OnObserve = func() { s.sim.Loading = s.sim.Looks < 2 }
	s.run(t)
	assert.False(t, classify.Get[bool](s.decided[0].State, "loading"))
}

func TestCodeWaitsForABlankWebPageOnce(t *testing.T) {
	for url, looks := range map[string]int{"https://shop.example": 5, "about:blank": 2} {
		s := &scenario{moves: []string{"press_enter", "done"}, sim: desktoptest.Sim{URL: url}}
		s.run(t)
		assert.Equal(t, looks, s.sim.Looks, url)
	}
}

func TestARefusalIsALineOfHistoryAndAFreshLook(t *testing.T) {
	s := deadButtons("click One", "done")
	s.sim.OnAction = func(agent.Action) error { return agent.Refuse("not now") }
	assert.Equal(t, agent.Done, s.run(t).Stop)
	assert.Equal(t, []string{`click button "One" (refused: not now)`}, s.list("history"))
	assert.Equal(t, 2, s.sim.Looks)
}

func TestErrorsOfTheDesktopAndTheJournalPassThrough(t *testing.T) {
	for _, want := range []error{&agent.Halt{Stop: agent.Checkpoint}, &agent.Halt{Stop: agent.NeedsHuman}, errors.New("the guest died")} {
		s := deadButtons("click One")
		s.writes = []writer.Reply{{Focus: "go on"}}
		s.sim.OnAction = func(agent.Action) error { return want }
		_, err := s.try(t)
		assert.ErrorIs(t, err, want)
		assert.Empty(t, s.written)
	}
	s := counter("click Add")
	s.journal.MaxCalls = 2
	_, err := s.try(t)
	assert.ErrorIs(t, err, agent.ErrCostLimit)
	assert.Len(t, s.sim.Actions, 1)
}

// notReady charges for a reply, and asks for a later screen.
type notReady struct{}

func (notReady) Ask(context.Context, classify.Request) (classify.Reply, error) {
	return classify.Reply{Model: "m"}, classify.ErrNotYet
}

func TestTheCostLimitStopsAClassifierThatAsksAgain(t *testing.T) {
	s := counter()
	s.config.Classifier, s.journal.MaxCalls = notReady{}, 2
	s.sim.OnAction = func(agent.Action) error {
		require.Less(t, len(s.journal.Calls), 2)
		return nil
	}
	_, err := s.try(t)
	assert.ErrorIs(t, err, agent.ErrCostLimit)
	assert.Len(t, s.journal.Calls, 2)
}

func TestAChoiceThatWasNotOfferedIsTheServicesFault(t *testing.T) {
	s := deadButtons("type One")
	_, err := s.try(t)
	require.ErrorAs(t, err, new(*agent.ServiceError))
	assert.Empty(t, s.sim.Actions)
}

func TestTheStepLimitGetsAReviewOfTheLastScreen(t *testing.T) {
	s := counter("click Add")
	s.goal.MaxSteps, s.writes = 3, []writer.Reply{{Answer: "Three so far.", Focus: "go on", Infeasible: true}}
	outcome := s.run(t)
	assert.Equal(t, agent.StepLimit, outcome.Stop)
	assert.Equal(t, "Three so far.", outcome.Answer)
	require.Len(t, s.written, 1)
	assert.Contains(t, classify.Get[[]string](s.written[0].Packet, "screen"), `text "3 in the cart"; top-left`)
	assert.NotNil(t, s.written[0].Picture)
}

func TestTheReviewerOverrulesDone(t *testing.T) {
	s := counter("done", "click Add", "done")
	s.writes = []writer.Reply{{Focus: `Click "Add"`}, {Achieved: true, Answer: "One is in the cart."}}
	assert.Equal(t, agent.Outcome{Stop: agent.Done, Answer: "One is in the cart."}, s.run(t))
	assert.Equal(t, `Click "Add"`, classify.Get[string](s.decided[1].State, "focus"))
	packet := asJSON(t, s.written[1].Packet)
	assert.Contains(t, packet, `"earlier_stops":[{"stopped_as":"done","focus_given":"Click \"Add\""}]`)
	assert.Contains(t, packet, `"texts":["One","Two","0 in the cart","Add"]`)
}

func TestTheReviewersVerdicts(t *testing.T) {
	for _, c := range []struct {
		move   string
		review writer.Reply
		want   agent.Stop
	}{
		{"none", writer.Reply{Infeasible: true}, agent.Infeasible},
		{"infeasible", writer.Reply{Achieved: true}, agent.Done},
		{"infeasible", writer.Reply{}, agent.Infeasible},
		{"?click One", writer.Reply{}, agent.LowConfidence},
		{"none", writer.Reply{Question: "Which size?"}, agent.NeedsInput},
	} {
		s := deadButtons(c.move)
		s.writes = []writer.Reply{c.review}
		assert.Equal(t, c.want, s.run(t).Stop, "%+v", c)
		assert.Len(t, s.written, 1)
	}
}

func TestAFocusThatLeadsToNoMoveEndsTheEpisode(t *testing.T) {
	s := deadButtons("none")
	s.writes = []writer.Reply{{Focus: "Try One", Answer: "Not yet."}}
	outcome := s.run(t)
	assert.Equal(t, agent.NothingHelps, outcome.Stop)
	assert.Equal(t, "Not yet.", outcome.Answer)
	assert.Len(t, s.written, 1)
}

func TestResumingAfterAReviewIsLimited(t *testing.T) {
	s := counter(slices.Repeat([]string{"click Add", "done"}, 20)...)
	s.writes = []writer.Reply{{Focus: "More"}}
	assert.Equal(t, agent.Done, s.run(t).Stop)
	assert.Len(t, s.written, 11, "ten hand-offs, and the last review")
}

func TestAThirdStallInOnePlaceIsFinal(t *testing.T) {
	s := deadButtons("press_enter")
	s.writes = []writer.Reply{{Focus: "Again"}}
	assert.Equal(t, agent.Stuck, s.run(t).Stop)
	assert.Len(t, s.written, 3)

	s = deadButtons("press_enter")
	s.writes = []writer.Reply{{Focus: "Again"}}
	s.sim.OnObserve = func() {
		if len(s.written) == 2 && len(s.sim.Actions) > 5 {
			s.sim.URL = "https://elsewhere.example"
		}
	}
	assert.Equal(t, agent.Stuck, s.run(t).Stop)
	assert.Len(t, s.written, 5, "a new page starts the count again")
}

func TestTheUserIsAskedThreeQuestionsAtMost(t *testing.T) {
	s := deadButtons("none")
	s.writes = []writer.Reply{{Question: "Which size?"}}
	s.config.AskUser = func(context.Context, string) (string, error) { return "Large", nil }
	assert.Equal(t, agent.Outcome{Stop: agent.NeedsInput, Detail: "Which size?"}, s.run(t))
	require.Len(t, s.written, 4)
	assert.Contains(t, asJSON(t, s.written[1].Packet), `"user_replies":[{"question":"Which size?","reply":"Large"}]`)
}

type failingWriter struct{ err error }

func (w failingWriter) Write(context.Context, writer.Request) (writer.Reply, error) {
	return writer.Reply{}, w.err
}

func TestAFailureOfTheWriterEndsTheEpisode(t *testing.T) {
	s, want := deadButtons("done"), &agent.ServiceError{Service: "writer", Err: errors.New("down")}
	s.config.Writer = failingWriter{want}
	_, err := s.try(t)
	assert.ErrorIs(t, err, want)
}
