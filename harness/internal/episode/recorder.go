package episode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"bench/agent"
	"bench/results"
)

// A recorder is the Desktop that an agent gets. It writes down what is seen and
// done, and notices a failure of the rig even if the agent hides it.
type recorder struct{ *journal }

func (r recorder) Observe(ctx context.Context, want agent.Senses) (*agent.Screen, error) {
	r.mu.Lock()
	if r.overBudget != nil {
		_ = r.stop(r.overBudget)
	}
	// A step's record has the screen that the agent decided on.
	err, kept := r.stopped(), !r.decided
	r.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if kept {
		want |= agent.Pixels
	}
	started := time.Now()
	screen, err := recoverPanic(func() (*agent.Screen, error) { return r.guarded.Observe(ctx, want) })

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return nil, errOver
	}
	r.step.Seconds["observe"] += time.Since(started).Seconds()
	r.slow.add(started)
	if screen != nil && kept {
		r.see(screen)
	}
	return screen, r.stopOnFault(ctx, err)
}

func (r recorder) Do(ctx context.Context, a agent.Action) (agent.Effect, error) {
	r.mu.Lock()
	err := r.stopped()
	r.mu.Unlock()
	if err != nil {
		return agent.None, err
	}
	var code []string
	started := time.Now()
	traced := agent.WithTrace(ctx, func(sent string) { code = append(code, sent) })
	effect, err := recoverPanic(func() (agent.Effect, error) { return r.guarded.Do(traced, a) })

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return effect, errOver
	}
	r.step.Seconds["act"] += time.Since(started).Seconds()
	r.slow.addAction(a, started)
	record := results.Action{Text: a.String(), Code: strings.Join(code, "\n"), Effect: effect.String()}
	record.Action, _ = json.Marshal(a) // an Action always encodes
	if err != nil {
		record.Error = err.Error()
	}
	r.step.Actions, r.acted = append(r.step.Actions, record), true
	r.decided = r.decided || a.Kind != agent.Wait
	return effect, r.stopOnFault(ctx, err)
}

// stopOnFault ends the episode on any error but a refusal or the agent's own deadline.
func (j *journal) stopOnFault(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, agent.ErrRefused) || ctx.Err() != nil {
		return err
	}
	return j.stop(err)
}

func (j *journal) see(screen *agent.Screen) {
	s := &j.step
	s.Size, s.App, s.Window, s.URL = [2]int{screen.Size.X, screen.Size.Y}, screen.App, screen.Window, screen.URL
	s.Notices = append(s.Notices, screen.Notices...)
	if screen.Picture == nil {
		return
	}
	// A step's first screen is saved at once, so that bench view shows what a slow agent
	// is looking at. Of any later ones, flush saves the last.
	j.acted = false
	if s.Screenshot != "" {
		j.picture = screen.Picture
		return
	}
	s.Screenshot = fmt.Sprintf("step-%03d.png", s.N)
	j.save(s.Screenshot, screen.Picture)
}

// save encodes a screenshot in the background. The files are written in the order of the calls.
func (j *journal) save(name string, picture *agent.Picture) {
	previous, saved := j.saved, make(chan struct{})
	j.saved = saved
	j.shots.Go(func() error {
		defer close(saved)
		data, err := picture.PNG()
		if previous != nil {
			<-previous
		}
		if err != nil {
			return fmt.Errorf("the screenshot %s: %w", name, err)
		}
		return os.WriteFile(j.e.path(name), data, 0o644)
	})
}

// recordStart records, as step 0, what the agent is about to find.
func (j *journal) recordStart(ctx context.Context) error {
	screen, err := j.e.masked.Observe(ctx, agent.Pixels|agent.Tree)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.step.Seconds["observe"] += time.Since(j.began).Seconds()
	j.see(screen)
	for _, node := range screen.Nodes {
		if node.Role == agent.RolePopup && node.Name != "" && !node.Box.Empty() {
			j.step.Notices = append(j.step.Notices, fmt.Sprintf("%q is open at the start", node.Name))
		}
	}
	return nil
}

// recordEnd lets the last action settle, and keeps the screen if the agent did
// not see it.
func (j *journal) recordEnd(ctx context.Context) error {
	var want agent.Senses
	if j.acted {
		want = agent.Pixels
	}
	screen, err := j.e.masked.Observe(ctx, want)
	if err == nil && j.acted && screen.Picture != nil {
		j.save("final.png", screen.Picture)
	}
	return err
}
