package setup

import (
	"context"
	"slices"
	"strings"
	"time"

	"bench/agent/clock"
	"bench/osworld/internal/place"
	"bench/osworld/machine"
	"bench/tasks"
)

const longestSleep = time.Hour

func sleep(p struct {
	Seconds float64 `json:"seconds" param:"required"`
}) (step, error) {
	length, err := seconds("seconds", &p.Seconds, 0)
	return step{sleep: length}, err
}

// WithoutLastSleep returns steps less their last, if that is a sleep for a program that was just launched,
// and the program writes none of the files that are read next until later. The launch has waited for its window.
func WithoutLastSleep(r *machine.Rig, steps []tasks.Step, read []string) []tasks.Step {
	n := len(steps)
	if r.Machine.Sleeper == nil || !r.ShortSleeps || len(read) == 0 || n < 2 || steps[n-2].Type != "launch" || steps[n-1].Type != "sleep" {
		return steps
	}
	last, err := kinds["sleep"](steps[n-1].Parameters)
	for _, path := range read {
		writer := place.WriterOf(path)
		isOther := func(args []string) bool { return !strings.Contains(args[0], writer.Process) }
		if err != nil || writer.Database || writer.Delay <= last.sleep || anyCall(steps[n-2:n-1], isOther) {
			return steps
		}
	}
	return steps[:n-1]
}

// A prelude is what tells the purpose of a sleep.
type prelude struct {
	// step is the one before the sleep, which began at that time.
	step  tasks.Step
	began time.Time
	// saved are the files that will be read.
	saved []string
}

// sleep is cut short only where it follows a window or a save, and the machine sees that finish.
func (p prelude) sleep(ctx context.Context, r *machine.Rig, length time.Duration) error {
	if p.step.Type == "launch" && r.Pace != machine.Official {
		length -= time.Since(p.began) // OSWorld's launch returns at once
	}
	switch sleeper := r.Machine.Sleeper; {
	case sleeper == nil || !r.ShortSleeps || length <= 0:
	case slices.Contains([]string{"launch", "open", "activate_window"}, p.step.Type):
		return sleeper.SleepUntilReady(ctx, length)
	case len(p.saved) > 0 && SendsInput([]tasks.Step{p.step}):
		return sleeper.SleepUntilSaved(ctx, length, p.saved, p.began)
	}
	return clock.Sleep(ctx, length)
}
