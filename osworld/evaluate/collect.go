package evaluate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/metric"
	"bench/osworld/machine"
	"bench/osworld/setup"
	"bench/tasks"
)

// Collect runs the postconfig of t, once, and then its getters, whose files it saves
// in r.Dir. gaveUp says that the agent's last action was FAIL.
//
// A getter's failure is part of the evidence, and [Judge] reports it if the score
// depends on that getter. An error means that the task is invalid, that postconfig
// failed or that ctx ended; the caller should not call Collect a second time.
// Warnings are part of the evidence too, and go to r.Warn only with an error.
func Collect(ctx context.Context, r *machine.Rig, t *tasks.Task, gaveUp bool) (*Evidence, error) {
	return standard().collect(ctx, r, t, gaveUp)
}

// A collector is the state of one call of [Collect].
type collector struct {
	rig      *machine.Rig
	evidence *Evidence
	store    *getter.Store
	// called holds the getters that have been called.
	called map[*argument]bool
}

func (l library) collect(ctx context.Context, r *machine.Rig, t *tasks.Task, gaveUp bool) (*Evidence, error) {
	checks, err := l.runnable(t)
	if err != nil {
		return nil, err
	}
	if gaveUp {
		checks = nil
	}
	rig := *r
	e := &Evidence{Version: evidenceVersion, GaveUp: gaveUp}
	c := &collector{rig: &rig, evidence: e, store: getter.NewStore(stepOutputs(t)), called: map[*argument]bool{}}
	rig.Warn = func(text string) { e.Warnings = append(e.Warnings, validText(text)) }
	if err := c.run(ctx, l, t, checks); err != nil {
		for _, text := range e.Warnings {
			r.Warn(text)
		}
		return nil, err
	}
	return e, nil
}

func (c *collector) run(ctx context.Context, l library, t *tasks.Task, checks []check) error {
	if err := c.postconfig(ctx, t.Evaluator.Postconfig, checks); err != nil {
		return err
	}
	c.evidence.Clock = Clock{Started: c.rig.Started.Round(0), Now: time.Now().Round(0)}
	if err := c.recordRequests(); err != nil {
		return err
	}
	if len(checks) == 0 || c.evidence.Zero != "" {
		return ctx.Err()
	}
	// Which getters OSWorld calls depends on the checks' scores, so the checks are
	// walked as Judge will walk them, with each reading taken when it is first needed.
	j := newJudgment(l, t, c.evidence, c.rig.Dir)
	j.live = c
	_, err := j.run(ctx, checks)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil { // Judge meets the same error, and reports it
		c.readRest(ctx, checks)
	}
	return ctx.Err()
}

// stepOutputs returns the names of the files that the steps of t save.
func stepOutputs(t *tasks.Task) []string {
	return setup.Outputs(slices.Concat(t.Config, t.Evaluator.Postconfig))
}

// recordRequests copies the site's log through JSON, which replaces invalid UTF-8.
func (c *collector) recordRequests() error {
	if c.rig.Requests == nil {
		return nil
	}
	data, err := json.Marshal(append([]machine.Request{}, c.rig.Requests()...))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, &c.evidence.Requests)
}

// read calls a getter on which the score depends, and records the outcome.
func (c *collector) read(ctx context.Context, a *argument) {
	c.called[a] = true
	var reading Reading
	err := retry(ctx, c.rig.Log, "getter "+a.name, cmp.Or(a.Limit, getter.DefaultLimit), c.getterCall(a, &reading))
	if _, broken := errors.AsType[*getter.Broken](err); broken {
		reading.Warnings = append(reading.Warnings, "a file that the check reads is damaged or gone, which is scored as the agent's doing")
		err = getter.Zerof("%v", errors.Unwrap(err))
	} else if err != nil && !getter.IsZero(err) && c.diskFull(ctx) {
		reading.Warnings = append(reading.Warnings, diskFullWarning)
		err = getter.Zerof("%v", err)
	}
	c.record(a.spec, reading, err)
}

// spareLimit is the time that all the getters share on which the score does not depend.
const spareLimit = 3 * time.Second

// readRest calls, once each, the getters that OSWorld would not have reached. A
// corrected task may need their values. One that fails is left out of the evidence.
func (c *collector) readRest(ctx context.Context, checks []check) {
	ctx, cancel := context.WithTimeout(ctx, spareLimit)
	defer cancel()
	for _, check := range checks {
		for _, a := range check.arguments {
			if a.Offline || a.Intrusive || c.called[a] || ctx.Err() != nil {
				continue
			}
			var reading Reading
			if err := try(ctx, spareLimit, c.getterCall(a, &reading)); err == nil || getter.IsZero(err) {
				c.record(a.spec, reading, err)
			}
		}
	}
}

// getterCall returns a call of a's getter that fills in reading.
func (c *collector) getterCall(a *argument, reading *Reading) call {
	return func(ctx context.Context, progress func()) error {
		rig := *c.rig
		state := &getter.State{Rig: &rig, Store: c.store, Progress: progress}
		*reading = Reading{}
		rig.Warn = func(text string) { reading.Warnings = append(reading.Warnings, validText(text)) }
		if err := rig.Machine.Require(a.Needs.Abilities...); err != nil {
			return err
		}
		got, err := a.Get(ctx, state)
		reading.Files, reading.Notes, reading.Doubts = state.Saved, validTexts(state.Notes), validTexts(state.Doubts)
		if err != nil {
			return err
		}
		reading.Value.data, err = mapFiles(got, 0, func(file metric.File) (metric.File, error) {
			relative, err := filepath.Rel(rig.Dir, string(file))
			return metric.File(relative), err
		})
		if errors.Is(err, errTooDeep) {
			return getter.Zerof("%v", err)
		}
		return err
	}
}

// record adds a reading to the evidence, with err as its outcome if that is not nil.
func (c *collector) record(spec string, reading Reading, err error) {
	reading.Spec = spec
	if zero, ok := errors.AsType[*getter.Zero](err); ok {
		reading.Value, reading.Zero = value{}, validText(zero.Reason)
	} else if err != nil {
		reading.Value, reading.Error = value{}, validText(err.Error())
	}
	c.evidence.Readings = append(c.evidence.Readings, reading)
}

// readClock records the machine's time, unless that has been done.
func (c *collector) readClock(ctx context.Context) (err error) {
	if clock := &c.evidence.Clock; clock.Machine.IsZero() {
		clock.Machine, err = getter.ReadClock(ctx, c.rig)
	}
	return err
}

// fetchGold fetches one of the task's own files, and records where it is.
func (c *collector) fetchGold(ctx context.Context, name string) (string, error) {
	path, err := c.rig.Fetch(ctx, name)
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	sum, err := checksum(path)
	if err != nil {
		return "", fmt.Errorf("reading the task's file %s: %w", name, err)
	}
	gold := GoldFile{Path: path, SHA256: sum}
	if relative, err := filepath.Rel(c.rig.Dir, path); err == nil && filepath.IsLocal(relative) {
		gold.Path = relative
	}
	if c.evidence.Gold == nil {
		c.evidence.Gold = map[string]GoldFile{}
	}
	c.evidence.Gold[name] = gold
	return path, nil
}
