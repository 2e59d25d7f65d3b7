// Package rigtest makes rigs for the tests of setup steps and getters: around a
// real machine, or around a fake one for the faults that a real one will not show.
package rigtest

import (
	"context"
	"encoding/json"
	"image"
	"io"
	"io/fs"
	"testing"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/osworld/machine"
	"bench/tasks"
)

// A Rig keeps its warnings.
type Rig struct {
	*machine.Rig
	Warnings []string
}

// A Machine is a provider's machine, or a [Fake].
type Machine interface {
	Desktop() agent.Desktop
	Abilities() machine.Abilities
}

// New returns a rig at the fast pace around m, whose Fetch takes paths on the host.
func New(t testing.TB, m Machine) *Rig {
	r := &Rig{}
	r.Rig = &machine.Rig{
		System: machine.SystemLinux, Screen: image.Pt(1920, 1080), Pace: machine.Fast,
		Password: "password", Dir: t.TempDir(), Log: io.Discard,
		Fetch: func(_ context.Context, name string) (string, error) { return name, nil },
		Warn:  func(text string) { r.Warnings = append(r.Warnings, text) },
	}
	if m != nil {
		r.Desktop, r.Machine = m.Desktop(), m.Abilities()
	}
	return r
}

// Steps decodes a JSON list of steps.
func Steps(t testing.TB, list string) []tasks.Step {
	t.Helper()
	var steps []tasks.Step
	if err := json.Unmarshal([]byte(list), &steps); err != nil {
		t.Fatal(err)
	}
	return steps
}

// A Fake is a machine with commands and files, which can flush.
type Fake struct {
	Content map[string]string
	// Answer answers Exec and Launch. Without it every command succeeds.
	Answer func(machine.Command) (machine.Output, error)
	// Faults are the errors of the next downloads.
	Faults []error

	Commands []machine.Command
	// Calls holds "exec", "launch", "observe" and "flush PATH", in order.
	Calls []string
}

// Abilities implements [Machine].
func (f *Fake) Abilities() machine.Abilities {
	return machine.Abilities{Commands: f, Files: f, Flusher: f}
}

func (f *Fake) run(call string, c machine.Command) (machine.Output, error) {
	f.Calls, f.Commands = append(f.Calls, call), append(f.Commands, c)
	if f.Answer == nil {
		return machine.Output{}, nil
	}
	return f.Answer(c)
}

// Exec implements [machine.Commands].
func (f *Fake) Exec(_ context.Context, c machine.Command) (machine.Output, error) {
	return f.run("exec", c)
}

// Launch implements [machine.Commands].
func (f *Fake) Launch(_ context.Context, c machine.Command) error {
	_, err := f.run("launch", c)
	return err
}

// Download implements [machine.Files].
func (f *Fake) Download(_ context.Context, path string, to io.Writer) error {
	if len(f.Faults) > 0 {
		err := f.Faults[0]
		f.Faults = f.Faults[1:]
		return err
	}
	content, ok := f.Content[path]
	if !ok {
		return fs.ErrNotExist
	}
	_, err := io.WriteString(to, content)
	return err
}

// Upload implements [machine.Files].
func (f *Fake) Upload(_ context.Context, path string, from io.Reader) error {
	data, err := io.ReadAll(from)
	if f.Content == nil {
		f.Content = map[string]string{}
	}
	f.Content[path] = string(data)
	return err
}

// List implements [machine.Files]. A Fake has no folders.
func (f *Fake) List(context.Context, string) (machine.Entry, error) {
	return machine.Entry{}, fs.ErrNotExist
}

// Desktop returns a desktop that can only be observed.
func (f *Fake) Desktop() agent.Desktop { return blank{fake: f} }

type blank struct {
	agent.Desktop
	fake *Fake
}

func (b blank) Observe(context.Context, agent.Senses) (*agent.Screen, error) {
	b.fake.Calls = append(b.fake.Calls, "observe")
	return &agent.Screen{}, nil
}

// Flush implements [machine.Flusher].
func (f *Fake) Flush(_ context.Context, paths []string, _ time.Duration) error {
	for _, path := range paths {
		f.Calls = append(f.Calls, "flush "+path)
	}
	return nil
}

// Await polls done, on the test's own goroutine, and ends the test if it stays false
// for much longer than even a loaded host needs.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	ok, _ := clock.Poll(t.Context(), 3*time.Minute, 200*time.Millisecond, func() (bool, error) { return done(), nil })
	if !ok {
		t.Fatalf("timed out waiting for %s", what)
	}
}
