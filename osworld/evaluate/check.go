package evaluate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
	"bench/osworld/machine"
)

// roundoff is how far above 1 a similarity may come out and still count as 1.
const roundoff = 1e-9

// check scores one check.
func (j *judgment) check(ctx context.Context, c check, last bool) (Check, error) {
	state := j.state()
	verdict, err := j.verdict(ctx, state, c, last)
	if zero, ok := errors.AsType[*getter.Zero](err); ok {
		verdict, err = metric.Fail("%s", zero.Reason), nil
	}
	switch {
	case err != nil:
		return Check{}, err
	case math.IsNaN(verdict.Score) || math.IsInf(verdict.Score, 0) || verdict.Score > 1+roundoff:
		return Check{}, fmt.Errorf("metric %s gave %v, which is not a score", c.name, verdict.Score)
	case verdict.Score == 0 && verdict.Reason == "":
		return Check{}, fmt.Errorf("metric %s gave nothing", c.name)
	}
	j.warn(verdict.Warnings...)
	if verdict.Score > 0 {
		j.warn(state.Doubts...)
	}
	if verdict.Score < 1 {
		verdict.Reason = strings.Join(append(slices.Compact(state.Notes), verdict.Reason), "; ")
	}
	// Some reasons name a file by its path, and the workspace differs from call to call.
	reason := strings.ReplaceAll(verdict.Reason, j.workspace+string(os.PathSeparator), "")
	return Check{Func: c.name, Score: min(verdict.Score, 1), Reason: reason}, nil
}

// state returns what offline getters see: the evidence and the workspace, and no machine.
func (j *judgment) state() *getter.State {
	e := j.evidence
	rig := &machine.Rig{Started: e.Clock.Started, Dir: j.workspace, Fetch: j.fetchGold, Warn: func(text string) { j.warn(text) }}
	if e.Requests != nil {
		rig.Requests = func() []machine.Request { return e.Requests }
	}
	return &getter.State{Rig: rig, Now: e.Clock.Now, MachineTime: j.machineTime, FromMachine: j.fromMachine}
}

func (j *judgment) machineTime(ctx context.Context) (time.Time, error) {
	if j.live != nil {
		if err := j.live.readClock(ctx); err != nil {
			return time.Time{}, err
		}
	}
	if j.evidence.Clock.Machine.IsZero() {
		return time.Time{}, &NotCollectedError{What: "the machine's clock"}
	}
	return j.evidence.Clock.Machine, nil
}

// verdict hands the arguments of c to its metric.
func (j *judgment) verdict(ctx context.Context, state *getter.State, c check, last bool) (metric.Verdict, error) {
	var values [2]any
	for i, a := range c.arguments {
		notes := len(state.Notes)
		var err error
		if values[i], err = j.argument(ctx, state, a); err != nil {
			return metric.Verdict{}, err
		}
		if i == 1 && values[i] == nil && len(state.Notes) > notes {
			// A metric would blame the task for a gold file that the agent has removed.
			return metric.Fail("there is nothing to compare with"), nil
		}
	}
	in := metric.Input{Result: values[0], Expected: values[1], Options: c.options, Now: j.evidence.Clock.Now, Metrics: j.metrics}
	switch {
	case c.metric.InMachine:
		return j.machineVerdict(ctx, c, in)
	case j.live != nil && last:
		return metric.Pass("no further getter depends on this score"), nil
	}
	return j.callMetric(ctx, c, in)
}

// argument returns the value of a getter.
func (j *judgment) argument(ctx context.Context, state *getter.State, a *argument) (any, error) {
	if j.live != nil && !a.Offline {
		j.live.read(ctx, a)
	}
	// An offline getter has a reading only if it failed during the episode.
	if reading, ok := j.nextReading(a.spec); ok {
		state.Notes = append(state.Notes, reading.Notes...)
		state.Doubts = append(state.Doubts, reading.Doubts...)
		return j.replay(reading)
	}
	if !a.Offline {
		return nil, &NotCollectedError{What: "the value of the getter " + a.spec}
	}
	var got any
	before := *state
	err := retry(ctx, j.log(), "getter "+a.name, cmp.Or(a.Limit, getter.DefaultLimit), func(ctx context.Context, _ func()) (err error) {
		*state = before
		got, err = a.Get(ctx, state)
		return err
	})
	if err != nil && j.live != nil {
		j.live.record(a.spec, Reading{}, err)
	}
	return got, err
}

// nextReading returns the nth reading of spec when it is asked for the nth time, since
// a getter that is called twice may give two values. After those it repeats the last.
func (j *judgment) nextReading(spec string) (reading Reading, found bool) {
	j.uses[spec]++
	seen := 0
	for _, r := range j.evidence.Readings {
		if r.Spec == spec && seen < j.uses[spec] {
			reading = r
			seen++
		}
	}
	return reading, seen > 0
}

// replay returns what the call that made a reading returned.
func (j *judgment) replay(reading Reading) (any, error) {
	j.warn(reading.Warnings...)
	if reading.Error != "" {
		return nil, errors.New(reading.Error)
	}
	got, err := j.restore(reading)
	if err == nil && reading.Zero != "" {
		return nil, &getter.Zero{Reason: reading.Zero}
	}
	return got, err
}

func (j *judgment) callMetric(ctx context.Context, c check, in metric.Input) (verdict metric.Verdict, err error) {
	err = retry(ctx, j.log(), "metric "+c.name, metricLimit, func(ctx context.Context, _ func()) (err error) {
		if in.Dir, err = os.MkdirTemp(j.scratch, "metric-"); err != nil {
			return err
		}
		defer os.RemoveAll(in.Dir)
		verdict, err = c.metric.Score(ctx, in)
		return err
	})
	return verdict, err
}

// machineVerdict returns the verdict of a metric that runs in the machine. It is
// reached while collecting, and read from the evidence afterwards.
func (j *judgment) machineVerdict(ctx context.Context, c check, in metric.Input) (metric.Verdict, error) {
	spec := c.spec()
	if j.live != nil {
		rig := *j.live.rig
		rig.Dir = j.workspace
		in.Rig = &rig
		v, err := j.callMetric(ctx, c, in)
		outcome := map[string]any{"score": v.Score, "reason": v.Reason}
		j.live.record(spec, Reading{Value: value{outcome}, Warnings: validTexts(v.Warnings)}, err)
	}
	reading, ok := j.nextReading(spec)
	if !ok {
		return metric.Verdict{}, &NotCollectedError{What: "the verdict of " + spec}
	}
	outcome, err := j.replay(reading)
	if err != nil {
		return metric.Verdict{}, err
	}
	fields := judge.RulesOf(outcome)
	verdict := metric.Verdict{Score: fields.Number("score"), Reason: fields.Text("reason")}
	return verdict, fields.Err
}

// spec identifies a call of the check's metric.
func (c check) spec() string {
	var parts []string
	for _, a := range c.arguments {
		parts = append(parts, a.spec)
	}
	return fmt.Sprintf("%s(%s, %s)", c.name, strings.Join(parts, ", "), py.Repr(c.options))
}
