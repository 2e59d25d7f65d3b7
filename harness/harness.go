// Package harness runs agents on tasks and scores them.
//
// An [Env] is one machine at a time: reset it to a task, drive its Desktop, and
// score it. [Run] plays many episodes on several of them and keeps a run folder, as
// bench run does. [Check], [Do] and [Play] are its other clients.
//
// A program that imports this package is also its own guest server: the sandbox
// starts a second copy of the program, which never reaches main.
package harness

import (
	"fmt"
	"runtime/debug"
)

// release is bench's version. A build from a clone adds its commit.
const release = "0.2.0"

// Version returns the version that rows give as their provenance.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == "bench" {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("%s+%.12s", release, setting.Value)
			}
		}
	}
	return release
}

// A UsageError is bad usage or input, found before any machine starts.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }

func (e *UsageError) Unwrap() error { return e.Err }

// A SkipError says why a task cannot run with these options, and what would let it.
type SkipError struct{ Task, Reason string }

func (e *SkipError) Error() string { return e.Task + ": " + e.Reason }
