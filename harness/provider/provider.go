// Package provider is the contract between the harness and the back ends, in
// the packages below it, that start machines.
//
// It is not a public package.
package provider

import (
	"context"
	"io"

	"bench/agent"
	"bench/osworld/machine"
	"bench/tasks"
)

// A Provider starts machines.
type Provider interface {
	// Start returns a fresh machine, ready for the task's setup. It may be called
	// concurrently. ctx bounds the start, not the machine's life.
	Start(ctx context.Context, t *tasks.Task) (Machine, error)
	// Close releases what the provider holds for the whole run.
	Close() error
}

// A Machine lasts one episode. It has no optional methods, so a Machine that wraps
// another behaves the same.
type Machine interface {
	Desktop() agent.Desktop
	Abilities() machine.Abilities
	Describe() Description
	// Close ends everything that the machine started, in bounded time. It may be
	// called twice.
	Close() error
}

// A Description is what a row says of its machine.
type Description struct {
	System string // machine.SystemLinux and so on
	// Facts are the image or the packages' versions.
	Facts    map[string]string
	Warnings []string
	// Proxy is the address, as the machine sees it, of its web proxy, if Chrome
	// must be configured to use it.
	Proxy string
	// Offline is set for a machine with no network of its own.
	Offline bool
	// WatchPort shows the screen if [Config.Watch] is set: machine.VNCPort,
	// machine.WebVNCPort, or 0 for none.
	WatchPort int
	// StoresIncidents is set for a [Guest] that answers on [IncidentsPort].
	StoresIncidents bool
	// ClosesSilently is set if closing adds no warning, so that a row need not wait for it.
	ClosesSilently bool
}

// A Kind is one value of --provider.
type Kind struct {
	// Offer says what the provider's machines could do here. It is quick, and
	// starts and downloads nothing. Its error says why the provider cannot work on
	// this host and what to do about it, or is a [CheckError].
	Offer func(ctx context.Context, c Config) (Offer, error)
	// Open prepares for a run: it may build or download an image.
	Open func(ctx context.Context, c Config) (Provider, error)
	// Doctor checks each thing that the provider relies on.
	Doctor func(ctx context.Context, c Config) []Finding
	// Clean, if set, removes what killed runs left behind, and lists it.
	Clean func(ctx context.Context, c Config) ([]string, error)
}

// An Offer is what a provider's machines can do, known before any starts.
type Offer struct {
	Abilities []machine.Ability
	// System is empty if only the machine can tell.
	System string
	// Lacks returns why a program is not in the machine, with the remedy, or "" if
	// it is. Its error, a [CheckError], says that this is unknown. A nil Lacks has every program.
	Lacks func(program string) (string, error)
	// Desktop is false for a bare browser.
	Desktop bool
	// Open is set when the machine's network cannot be closed.
	Open bool
	// Own is set when the computer is the user's, and not a disposable one.
	Own bool
	// OCR, if set, is the system's own, which the loop then uses.
	OCR agent.OCR
	// Download is set when Open would download a disk image, which auto never does.
	Download bool
	// MaxJobs caps the machines at one time; 0 is no cap.
	MaxJobs int
	// Capacity is unknown for a provider that does not start machines.
	Capacity Capacity
}

// Infallible returns the [Offer.Lacks] of a check that cannot fail.
func Infallible(lacks func(program string) string) func(string) (string, error) {
	return func(program string) (string, error) { return lacks(program), nil }
}

// A Finding is one line of bench doctor.
type Finding struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail,omitempty"`
	Fix    string `json:"fix,omitempty"`
	// Optional marks something that only some tasks need.
	Optional bool `json:"optional,omitempty"`
}

// A CheckError says that a check got no answer, so what it looked for may well exist.
// It is never a reason to skip a task, or to choose another provider.
type CheckError struct{ Err error }

func (e *CheckError) Error() string { return e.Err.Error() }
func (e *CheckError) Unwrap() error { return e.Err }

// Config holds the settings of every provider; each reads its own. Each field's tag says
// whether it is sent to a remote host. A local one names a local file, may hold a
// password, or is read only by code that runs here.
type Config struct {
	Pace machine.Pace `remote:"send"`
	// Live lets machines reach the web; otherwise their network is closed.
	Live bool `remote:"send"`
	// AllowNet lists the private hosts and ranges that a live machine may reach.
	AllowNet []string `remote:"local"`
	// Proxy is the upstream proxy for the tasks that ask for one.
	Proxy string `remote:"local"`

	URL         string `remote:"send"`  // the guest server, screen or browser to attach to
	Profile     string `remote:"local"` // a browser's profile that lasts
	Image       string `remote:"send"`  // replaces the default image
	Disk        string `remote:"send"`  // replaces OSWorld's download
	Accel       string `remote:"send"`  // "kvm" or "tcg"
	GuestBinary string `remote:"local"` // bench, built for the guest's system
	Headed      bool   `remote:"local"` // shows the browser's window
	Act         bool   `remote:"local"` // allows input on the user's own computer
	// Watch asks for a way to see the screen, as bench up gives.
	Watch bool `remote:"send"`
	// Memory is as the flag spells it, and Limits.Memory its value.
	Memory string `remote:"local"`
	// Cores is 0 for the provider's default.
	Cores int `remote:"send"`
	// Limits are those of a sandbox or a container. A VM has their Memory.
	Limits Limits `remote:"send"`

	Host       string `remote:"local"` // ssh://user@host, to run the provider there
	SSHKey     string `remote:"local"`
	KnownHosts string `remote:"local"`

	// CacheDir is bench's own cache folder.
	CacheDir string `json:"-" remote:"local"`
	// Progress takes messages and progress bars for a person. It is never nil.
	Progress io.Writer `json:"-" remote:"local"`
}
