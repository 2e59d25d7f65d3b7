package machine

import (
	"cmp"
	"context"
	"image"
	"io"
	"net/url"
	"os"
	"slices"
	"time"

	"bench/agent"
)

// Password returns that of the guest's user, which is OSWorld's unless the environment
// names another.
func Password() string { return cmp.Or(os.Getenv("BENCH_CLIENT_PASSWORD"), "password") }

// A Pace is a way of waiting.
type Pace string

// The paces.
const (
	Fast     Pace = "fast"     // waits for events
	Official Pace = "official" // uses OSWorld's routes and sleeps
)

// The systems, as OSWorld's /platform names them.
const (
	SystemLinux   = "Linux"
	SystemWindows = "Windows"
	SystemMac     = "Darwin"
)

// A Rig is all that a setup step or a getter works with in one episode.
type Rig struct {
	// Machine is what the machine can do.
	Machine Abilities
	// Desktop is the machine's own, with no policy around it.
	Desktop agent.Desktop
	System  string
	Screen  image.Point
	Pace    Pace
	// ShortSleeps lets a step's sleep end early, on a machine that is a [Sleeper]. It is for
	// OSWorld's own tasks, whose sleeps are known to stand for such waits.
	ShortSleeps bool
	// Password is the guest user's, for {CLIENT_PASSWORD}.
	Password string
	// Proxy is the address, as the machine sees it, that Chrome is to be launched
	// with. It is empty for none.
	Proxy string
	// Started is when the episode began.
	Started time.Time

	// Dir is a folder on the host that is new for this episode, and stands for
	// OSWorld's cache folder.
	Dir string
	// Fetch returns the path on the host of the file that a task names by URL, or
	// by a path relative to the task's file. The file must not be changed.
	Fetch func(ctx context.Context, url string) (string, error)
	// Requests returns the fixture site's log so far. It is nil without a site.
	Requests func() []Request
	// SiteGet returns the body at a path of the application that --site names. It is
	// nil without one.
	SiteGet func(ctx context.Context, path string) ([]byte, error)

	// Warn puts a warning on the row.
	Warn func(text string)
	// Log is the episode's log.
	Log io.Writer
}

// A Request is an entry of the fixture site's log.
type Request struct {
	Method string     `json:"method"`
	Path   string     `json:"path"`
	Form   url.Values `json:"form,omitempty"` // query and body
}

// Needs are what it takes to run a setup step, a getter or a whole task.
type Needs struct {
	Abilities []Ability
	// Programs must be in the machine, and HostPrograms beside bench.
	Programs, HostPrograms []string
	// Downloads are what the host fetches: URLs, and paths of files that come with the task.
	Downloads []string
	// Web is set if the machine itself must reach the internet.
	Web bool
	// Packages are those that apt installs. That takes the internet, unless the machine has a
	// fixed set of programs, with one of each name.
	Packages []string
	// Missing names the steps, getters, metrics and options that bench lacks.
	Missing []string
}

// Add merges other into n, leaving each list sorted and free of repeats.
func (n *Needs) Add(other Needs) {
	n.Abilities = union(n.Abilities, other.Abilities)
	n.Programs = union(n.Programs, other.Programs)
	n.HostPrograms = union(n.HostPrograms, other.HostPrograms)
	n.Downloads = union(n.Downloads, other.Downloads)
	n.Packages = union(n.Packages, other.Packages)
	n.Missing = union(n.Missing, other.Missing)
	n.Web = n.Web || other.Web
}

func union[T ~string](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
