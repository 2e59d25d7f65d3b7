// Package machine says what setup steps and getters may ask of a machine: a
// small interface for each ability, beyond being a Desktop. It is not a public package.
package machine

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// Abilities are what a machine can do. A field is nil if the machine cannot.
type Abilities struct {
	Commands Commands
	Files    Files
	Windows  Windows
	Ports    Ports
	Site     Site
	Flusher  Flusher
	Sleeper  Sleeper
	Monitor  Monitor
	Page     Page
	Uploads  Uploads
}

// Require returns an error that names the first of the abilities that a lacks.
func (a Abilities) Require(abilities ...Ability) error {
	has := map[Ability]bool{
		CanCommands: a.Commands != nil, CanFiles: a.Files != nil, CanWindows: a.Windows != nil,
		CanPorts: a.Ports != nil, CanSite: a.Site != nil,
	}
	for _, ability := range abilities {
		if !has[ability] {
			return fmt.Errorf("this machine lacks the ability %q; use another provider", ability)
		}
	}
	return nil
}

// An Ability names one of this package's interfaces, so that a task's needs can
// be compared with a provider's offer before any machine starts.
type Ability string

// The abilities.
const (
	CanCommands Ability = "commands" // Commands
	CanFiles    Ability = "files"    // Files
	CanWindows  Ability = "windows"  // Windows
	CanPorts    Ability = "ports"    // Ports, and through it DevTools
	CanSite     Ability = "site"     // Site
)

// The ports of OSWorld's guest.
const (
	ServerPort   = 5000
	DevToolsPort = 9222
	VLCPort      = 8080
	// VNCPort shows the screen of a machine that was started to be watched.
	VNCPort = 5900
	// WebVNCPort shows it as a web page, in OSWorld's container.
	WebVNCPort = 8006
)

// A Command is a program to run: Args as they stand or, if there are none, Line,
// which goes to the shell when Shell is set and is else split by POSIX rules.
type Command struct {
	Args  []string
	Line  string
	Shell bool
}

// Output is what a finished command left.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// A Rejected is the error of a healthy machine that could not do as asked, such
// as start a program that it lacks. Any other error means that the rig failed.
type Rejected struct{ Reason string }

func (r *Rejected) Error() string { return r.Reason }

// Commands runs programs inside the machine.
type Commands interface {
	// Exec waits for the command. Any exit code is a result, not an error.
	Exec(ctx context.Context, c Command) (Output, error)
	// Launch starts the command. At the fast pace it also waits, briefly, for
	// what follows from it: a window to show, or killed programs to exit.
	Launch(ctx context.Context, c Command) error
}

// Files reads and writes the machine's files. "~" is the user's home. The error
// for a missing file matches fs.ErrNotExist.
type Files interface {
	Download(ctx context.Context, path string, to io.Writer) error
	// Upload makes the parent folders too.
	Upload(ctx context.Context, path string, from io.Reader) error
	// List returns the tree under path as OSWorld's /list_directory does. The error for
	// one that is too large is a [*Rejected].
	List(ctx context.Context, path string) (Entry, error)
}

// An Entry is a file or a directory.
type Entry struct {
	Type     string  `json:"type,omitempty"`
	Name     string  `json:"name,omitempty"`
	Children []Entry `json:"children,omitempty"`
	Error    string  `json:"error,omitempty"`
}

// A Window selects windows as wmctrl does.
type Window struct {
	Name    string `json:"window_name"`
	Strict  bool   `json:"strict"`
	ByClass bool   `json:"by_class"`
}

// Windows manages the desktop and its windows.
type Windows interface {
	OpenFile(ctx context.Context, path string) error
	// ActivateWindow and CloseWindow give a *Rejected when the machine can tell
	// that nothing matched.
	ActivateWindow(ctx context.Context, w Window) error
	CloseWindow(ctx context.Context, w Window) error
	WindowSize(ctx context.Context, class string) (width, height int, err error)
	Wallpaper(ctx context.Context, to io.Writer) error
	SetWallpaper(ctx context.Context, path string) error
}

// Ports reaches the machine's own TCP ports.
type Ports interface {
	Dial(ctx context.Context, port int) (net.Conn, error)
}

// Site shows a fixture site.
type Site interface {
	// ServeSite makes site answer at tasks.SiteOrigin, until the machine closes.
	ServeSite(ctx context.Context, site http.Handler) error
	// OpenBrowser shows url in the browser, starting one if need be. DevTools
	// then answers on DevToolsPort. The next url replaces [BlankPage].
	OpenBrowser(ctx context.Context, url string) error
}

// BlankPage is for a browser that is started before its first page is known.
const BlankPage = ""

// Page runs scripts in the web page in front.
type Page interface {
	// Evaluate calls function, the source of a JavaScript function, with args, and decodes
	// its value into result.
	Evaluate(ctx context.Context, result any, function string, args ...any) error
}

// Uploads gives the agent files to upload.
type Uploads interface {
	// OfferFile makes the host's file at path one of [agent.Screen.Files], by its base name.
	// The file must last as long as the machine.
	OfferFile(ctx context.Context, path string) error
}

// Flusher waits until applications have written their files.
type Flusher interface {
	// Flush waits, for at most limit, for the writes that setup and input so far are
	// due to cause to the files at paths, such as Chrome's late ones.
	Flush(ctx context.Context, paths []string, limit time.Duration) error
}

// Sleeper sleeps for a length of time, or until it sees what the sleep is for.
type Sleeper interface {
	// SleepUntilReady ends once the window that the last launch, opening or activation showed
	// has settled, and every program is idle. It sleeps whole if none was shown.
	SleepUntilReady(ctx context.Context, length time.Duration) error
	// SleepUntilSaved ends once a file at one of paths has been written and closed, and every
	// program is idle. The write must be later than since, and than the last input.
	SleepUntilSaved(ctx context.Context, length time.Duration, paths []string, since time.Time) error
}
