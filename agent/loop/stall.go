package loop

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"bench/agent"
	"bench/agent/perceive"
)

// The stall rules.
const (
	maxIdle    = 3 // moves in a row that change nothing
	maxRepeats = 2 // moves in a row that were already made on the same screen
	maxStalls  = 3 // stalls without reaching a new application or address
	// After so many moves in a row that change only a text or two, the screen is
	// watched for tickTime without a move, to tell a counter from a clock.
	maxMinorChanges = 4
	minorMarks      = 4
	tickTime        = 1100 * time.Millisecond
)

// A stallDetector detects moves that make no progress. Screens are compared exactly, so that a
// button that adds one each time is no stall; what changes by itself is left out.
type stallDetector struct {
	idle, repeats, stalls, minorChanges int

	tried   map[signature][]string
	visited map[place]bool
	// noise holds the lines of the screen whose text changes by itself.
	noise map[noisyLine]bool
}

type (
	signature [sha256.Size]byte
	place     struct{ app, url string }
	noisyLine struct {
		place
		line int
	}
)

func placeOf(v *perceive.View) place { return place{v.Screen.App, v.Screen.URL} }

// drawingLine is the line of the mark that stands for a view's drawing. It counts
// as a text, so that an animation is detected as a clock is.
const drawingLine = -2

func (s *stallDetector) marks(v *perceive.View) []perceive.Mark {
	drawing := perceive.Mark{Role: agent.RoleText, Value: fmt.Sprint(v.Drawing), Line: drawingLine}
	return slices.DeleteFunc(append(v.Marks(), drawing), func(m perceive.Mark) bool {
		return m.Role == agent.RoleText && s.noise[noisyLine{placeOf(v), m.Line}]
	})
}

func (s *stallDetector) signature(v *perceive.View) signature {
	return sha256.Sum256(fmt.Append(nil, placeOf(v), s.marks(v)))
}

// triedOn returns the moves that were made on a screen like v.
func (s *stallDetector) triedOn(v *perceive.View) []string { return s.tried[s.signature(v)] }

// count records a move and the view after it. It reports whether the screen
// should now be watched for noise.
func (s *stallDetector) count(m *move, after *perceive.View) (mayBeNoise bool) {
	if s.visited == nil {
		s.visited = map[place]bool{placeOf(m.before): true}
	}
	if s.tried == nil {
		s.tried = map[signature][]string{}
	}
	if !s.visited[placeOf(after)] {
		s.visited[placeOf(after)], s.stalls = true, 0
	}
	before, waited := s.signature(m.before), m.action.Kind == agent.Wait
	same := before == s.signature(after)
	if !waited || !after.Loading {
		s.idle = streak(s.idle, same)
	}
	if !waited {
		again := slices.Contains(s.tried[before], m.line)
		s.repeats = streak(s.repeats, again)
		if !again {
			s.tried[before] = append(s.tried[before], m.line)
		}
	}
	changed := slices.DeleteFunc(s.changed(m.before, after), func(m perceive.Mark) bool { return m.Line == drawingLine })
	onlyText := !slices.ContainsFunc(changed, func(m perceive.Mark) bool { return m.Role != agent.RoleText })
	s.minorChanges = streak(s.minorChanges, !same && onlyText && len(changed) <= minorMarks && placeOf(m.before) == placeOf(after))
	return s.minorChanges == maxMinorChanges
}

func streak(n int, continues bool) int {
	if continues {
		return n + 1
	}
	return 0
}

func (s *stallDetector) changed(a, b *perceive.View) []perceive.Mark {
	before, after := s.marks(a), s.marks(b)
	return append(perceive.Missing(before, after), perceive.Missing(after, before)...)
}

// learnNoise records what changed between two views with no move between them.
func (s *stallDetector) learnNoise(a, b *perceive.View) {
	if s.noise == nil {
		s.noise = map[noisyLine]bool{}
	}
	for _, m := range s.changed(a, b) {
		s.noise[noisyLine{placeOf(b), m.Line}], s.minorChanges = true, 0
	}
}

// reset clears the counts, for when a move that failed may now succeed.
func (s *stallDetector) reset() { s.tried, s.idle, s.repeats = nil, 0, 0 }

// check returns the stall, if there is one, and starts counting toward the next.
func (s *stallDetector) check() *agent.Outcome {
	stop := agent.Outcome{Stop: agent.Stalled}
	switch {
	case s.idle >= maxIdle:
		stop.Detail = fmt.Sprintf("%d moves in a row changed nothing", s.idle)
	case s.repeats >= maxRepeats:
		stop.Detail = fmt.Sprintf("%d moves in a row had already been made on the same screen", s.repeats)
	default:
		return nil
	}
	s.idle, s.repeats = 0, 0
	s.stalls++
	if s.stalls >= maxStalls {
		stop.Stop = agent.Stuck
		stop.Detail = fmt.Sprintf("stalled %d times without reaching a new page or application: %s", s.stalls, stop.Detail)
	}
	return &stop
}
