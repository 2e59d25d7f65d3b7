// Package wire holds what our guest server and its client agree on, beyond
// OSWorld's own routes.
package wire

import (
	"image"
	"slices"
	"time"

	"bench/osworld/internal/a11y"
)

// Protocol counts incompatible changes to the routes below.
const Protocol = 1

// The routes that only our server has.
const (
	HelloRoute  = "/bench/hello"  // GET: a Hello
	DialRoute   = "/bench/dial"   // upgrade, ?port=: a connection to that port of the guest
	ListenRoute = "/bench/listen" // upgrade, ?port=: a line with a ticket for each caller
	AcceptRoute = "/bench/accept" // upgrade, ?ticket=: that caller's connection

	ActRoute     = "/bench/act"     // POST an Act: an Execution
	ObserveRoute = "/bench/observe" // POST an Observe: an Observation on one line, then its tiles
	RevealRoute  = "/bench/reveal"  // POST a Reveal
	HitRoute     = "/bench/hit"     // POST a HitTest: a list of paths
	FlushRoute   = "/bench/flush"   // POST a Flush
	SleepRoute   = "/bench/sleep"   // POST a Sleep

	IncidentsRoute = "/bench/incidents" // GET: a list of machine.Incident
)

// Upgrade names the protocol of a tunnel: plain bytes.
const Upgrade = "bench-tunnel"

// WaitParam, in the query of one of OSWorld's routes, asks our server to answer
// only once the effect can be seen. OSWorld's server ignores it.
const WaitParam = "wait"

// AgentParam, in the query of /execute, marks Python code as an agent's action. Our
// server discards its output, except for the end of its standard error.
const AgentParam = "agent"

// OutputParam, beside [AgentParam] or in the query of [ActRoute], keeps the end of that output.
const OutputParam = "output"

// Hello is how our server makes itself known.
type Hello struct {
	Protocol int `json:"protocol"`
}

// An Execution is the reply of /execute.
type Execution struct {
	Status string `json:"status"`
	Output string `json:"output"`
	Error  string `json:"error"`
	Code   *int   `json:"returncode"`
	// Warnings, from our server only, name what the machine could not carry out.
	Warnings []string `json:"warnings,omitempty"`
}

// An Act is code to run without pyautogui's pauses. With no code, it makes the next
// Observe wait for a change.
type Act struct {
	Code string `json:"code"`
}

// An Observe asks for an observation.
type Observe struct {
	Settle bool `json:"settle"`
	Tree   bool `json:"tree"`
	Pixels bool `json:"pixels"`
	// Since is the [Observation.Frame] whose pixels the client holds, or 0.
	Since uint64 `json:"since"`
}

// An Observation is the state of the screen.
type Observation struct {
	Size image.Point `json:"size"`
	// App is the application in front, with its tree if that was asked for.
	App *a11y.Element `json:"app"`
	// Windows are those that the window manager lists, from the top down.
	Windows []Window `json:"windows"`
	Busy    bool     `json:"busy"`
	// Written has the files of the home folder that were written last, with when, in Unix nanoseconds.
	Written map[string]int64 `json:"written,omitempty"`
	// Tiles counts the tiles that follow, which bring Observe.Since up to Frame.
	Frame uint64 `json:"frame"`
	Tiles int    `json:"tiles"`
}

// ActiveWindow returns the window in front, or nil.
func (o Observation) ActiveWindow() *Window {
	for i, w := range o.Windows {
		if w.Active {
			return &o.Windows[i]
		}
	}
	return nil
}

// A Window is a top-level window.
type Window struct {
	App    string          `json:"app"`
	Title  string          `json:"title"`
	Box    image.Rectangle `json:"box"`
	Active bool            `json:"active"`
	Dialog bool            `json:"dialog,omitempty"`
}

// A Reveal names an element to scroll into view. The status 404 says that no
// element of that name is at the path any longer.
type Reveal struct {
	App  string `json:"app"`
	Path []int  `json:"path"`
	Name string `json:"name"`
	// How is one of the ways below, and At the point for [ToPoint].
	How string      `json:"how,omitempty"`
	At  image.Point `json:"at,omitzero"`
}

// The ways to reveal an element.
const (
	Anywhere  = ""
	ToPoint   = "point" // with its top left corner at a point of the screen
	ToBottom  = "bottom"
	WithFocus = "focus"
)

// A HitTest asks what is at some points of the page that the path Page leads to. The reply has a
// path for each point, up to the first that is within Path. It has null where nobody can tell.
type HitTest struct {
	App    string        `json:"app"`
	Page   []int         `json:"page"`
	Path   []int         `json:"path"`
	Points []image.Point `json:"points"`
	// Doubtful is set if another element's box overlaps the target's.
	Doubtful bool `json:"doubtful,omitempty"`
}

// Leads reports whether the path inner is outer, or leads through it.
func Leads(outer, inner []int) bool {
	return len(inner) >= len(outer) && slices.Equal(inner[:len(outer)], outer)
}

// A Flush asks for the wait of machine.Flusher.
type Flush struct {
	Paths []string      `json:"paths"`
	Limit time.Duration `json:"limit"`
}

// A Sleep asks for one of the waits of machine.Sleeper.
type Sleep struct {
	Length time.Duration `json:"length"`
	Ready  bool          `json:"ready,omitempty"`
	Saved  []string      `json:"saved,omitempty"`
	// Within is how long before the request a file may have been saved.
	Within time.Duration `json:"within,omitempty"`
}
