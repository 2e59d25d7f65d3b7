package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bench/harness"
	"bench/harness/setting"
	"bench/tasks"
)

// libraryFlags say where OSWorld's tasks are.
type libraryFlags struct{ dir, ref, solutions string }

func (l *libraryFlags) addLibrary(cmd *cobra.Command) {
	cmd.Flags().StringVar(&l.dir, "osworld", "", "a `folder` that holds OSWorld's evaluation_examples (or BENCH_OSWORLD); else they are downloaded once")
	cmd.Flags().StringVar(&l.ref, "osworld-ref", "", "the `commit` of OSWorld to download, instead of the pinned one")
	cmd.Flags().StringVar(&l.solutions, "solutions", "", "a `folder` of your own solutions for OSWorld's tasks, as bench tasks record writes them")
}

func (l *libraryFlags) library(cmd *cobra.Command) *tasks.Library {
	return &tasks.Library{OSWorld: cmp.Or(l.dir, os.Getenv("BENCH_OSWORLD")), Ref: l.ref, Solutions: l.solutions, Progress: cmd.ErrOrStderr()}
}

// runFlags fill in the options of every command that starts machines.
type runFlags struct {
	libraryFlags
	harness.Options
}

// add gives the command the flags of those groups of settings.
func (r *runFlags) add(cmd *cobra.Command, groups ...setting.Group) {
	for _, s := range setting.All() {
		if slices.Contains(groups, s.Group) {
			r.addSetting(cmd, s)
		}
	}
}

// addNamed gives the command the flag of one setting, with its own help unless that is empty.
func (r *runFlags) addNamed(cmd *cobra.Command, flag, help string) {
	s := setting.All()[slices.IndexFunc(setting.All(), func(s setting.Setting) bool { return s.Flag == flag })]
	s.Help = cmp.Or(help, s.Help)
	r.addSetting(cmd, s)
}

func (r *runFlags) addSetting(cmd *cobra.Command, s setting.Setting) {
	flags := cmd.Flags()
	flags.SortFlags = false
	switch p := s.Pointer(&r.Options).(type) {
	case *string:
		flags.StringVarP(p, s.Flag, s.Shorthand, defaultOf[string](s), s.Help)
	case *[]string:
		flags.StringArrayVarP(p, s.Flag, s.Shorthand, nil, s.Help)
	case *bool:
		flags.BoolVarP(p, s.Flag, s.Shorthand, false, s.Help)
	case *int:
		flags.IntVarP(p, s.Flag, s.Shorthand, defaultOf[int](s), s.Help)
	case *int64:
		flags.Int64VarP(p, s.Flag, s.Shorthand, defaultOf[int64](s), s.Help)
	case *float64:
		flags.Float64VarP(p, s.Flag, s.Shorthand, defaultOf[float64](s), s.Help)
	case **float64: // nil unless the flag is given
		flags.FuncP(s.Flag, s.Shorthand, s.Help, func(text string) error {
			value, err := strconv.ParseFloat(text, 64)
			*p = &value
			return err
		})
	case *time.Duration:
		flags.DurationVarP(p, s.Flag, s.Shorthand, defaultOf[time.Duration](s), s.Help)
	default:
		panic(fmt.Sprintf("--%s has the type %T, for which there is no kind of flag", s.Flag, p))
	}
	if flag := flags.Lookup(s.Flag); s.Once {
		flag.Value = &once{Value: flag.Value}
	} else if s.Auto {
		flag.Value = numberOrAuto{flag.Value}
	}
}

// numberOrAuto is the value of a flag for an integer that also takes "auto".
type numberOrAuto struct{ pflag.Value }

func (n numberOrAuto) Set(value string) error {
	if value == "auto" {
		value = strconv.Itoa(setting.Auto)
	}
	if n.Value.Set(value) != nil {
		return errors.New("want a number, or auto")
	}
	return nil
}

func defaultOf[T any](s setting.Setting) (value T) {
	if s.Default != nil {
		value = s.Default.(T)
	}
	return value
}

// once is a flag's value that remembers whether it was given more than once. The
// error comes later, since the parser's own would quote the value, password and all.
type once struct {
	pflag.Value
	given int
}

func (o *once) Set(value string) error {
	o.given++
	return o.Value.Set(value)
}

// options returns what the flags ask for, with no tasks.
func (r *runFlags) options(cmd *cobra.Command) (harness.Options, error) {
	o := r.Options
	o.Progress = cmd.ErrOrStderr()
	var errs []error
	for _, s := range setting.All() {
		flag := cmd.Flags().Lookup(s.Flag)
		if flag == nil || !flag.Changed {
			continue
		}
		if repeated, ok := flag.Value.(*once); ok && repeated.given > 1 {
			errs = append(errs, fmt.Errorf("--%s is given %d times, and a run has one; leave out the others", s.Flag, repeated.given))
		}
		switch s.Pointer(&o).(type) {
		case *int, *float64, *time.Duration: // to the harness, zero would mean the default
			if !s.IsSet(&o) {
				errs = append(errs, fmt.Errorf("--%s must be more than 0", s.Flag))
			}
		}
	}
	return o, errors.Join(errs...)
}

// optionsFor is options, with the tasks that the selectors name.
func (r *runFlags) optionsFor(cmd *cobra.Command, selectors []string) (o harness.Options, err error) {
	if o, err = r.options(cmd); err != nil {
		return o, err
	}
	o.Tasks, err = r.library(cmd).Select(cmd.Context(), selectors...)
	return o, err
}

// optionsForAny is optionsFor where no selector means no task.
func (r *runFlags) optionsForAny(cmd *cobra.Command, selectors []string) (harness.Options, error) {
	if len(selectors) == 0 {
		return r.options(cmd)
	}
	return r.optionsFor(cmd, selectors)
}
