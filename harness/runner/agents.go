package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"bench/agent"
	"bench/agent/backends"
	"bench/agent/classify"
	"bench/agent/foreign"
	"bench/agent/loop"
	"bench/agent/writer"
	"bench/results/secret"
	"bench/tasks"
)

// agentPlayer returns the player for an --agent other than the loop.
func agentPlayer(o *Options) (*player, error) {
	switch {
	case o.NewAgent != nil:
		pl := &player{name: nameFor(o.Agent), agent: o.Agent, flags: map[string]string{"agent": o.Agent}}
		pl.new = func(*tasks.Task, int, int64) agent.Agent { return o.NewAgent() }
		return pl, nil
	case o.Agent == "noop":
		return noopPlayer(), nil
	}
	a, err := foreign.Open(o.Agent, foreign.Options{
		AgentArgs: o.AgentArgs, Python: o.Python, ActionSpace: o.ActionSpace, ObservationType: o.ObservationType, Approve: o.Approve,
	})
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(a.Keys, func(_, key string) bool { return len(key) < secret.MinLength })
	return &player{
		name: nameFor(a.Name), agent: a.Name, flags: a.Flags, keys: a.Keys,
		probe: func(ctx context.Context) error { return a.Probe(ctx, o.MaxSteps, min(o.Timeout, probeLimit)) },
		new:   func(*tasks.Task, int, int64) agent.Agent { return a },
	}, nil
}

// probeLimit is how long a run waits to learn whether an agent's program starts.
const probeLimit = time.Minute

// checkAgent refuses an option that the agent would ignore.
func (o *Options) checkAgent() error {
	builtIn := o.Agent == "loop" || o.Agent == "noop" || o.NewAgent != nil
	switch {
	case builtIn && (len(o.AgentArgs) > 0 || o.Python+o.ActionSpace+o.ObservationType != ""):
		return fmt.Errorf("--agent-arg, --python, --action-space and --observation-type are not for --agent %s; leave them out", o.Agent)
	case !builtIn && o.Writer != "" && o.Writer != "none":
		return errors.New("--writer is for --agent loop; leave one of them out")
	}
	return errors.Join(
		oneOf("--action-space", cmp.Or(o.ActionSpace, "pyautogui"), "pyautogui", "computer_13", "claude_computer_use"),
		oneOf("--observation-type", cmp.Or(o.ObservationType, "som"), "screenshot", "a11y_tree", "screenshot_a11y_tree", "som"),
	)
}

// loopPlayer returns the player for one --classifier, less its name.
func loopPlayer(o *Options, spec string) (*player, error) {
	w, err := backends.Writer(o.Writer, backends.Options{})
	if err != nil {
		return nil, err
	}
	var newClassifier func(seed int64) classify.Classifier
	switch {
	case o.NewClassifier != nil:
		newClassifier = func(int64) classify.Classifier { return o.NewClassifier() }
	case spec == "solution" && w != nil && len(o.Classifiers) < 2:
		return nil, errors.New("a reference solution is its own writer: leave out --writer, or give a --classifier")
	case spec == "solution":
		return solutionPlayer(o), nil
	case strings.HasPrefix(spec, "replay:"):
		return replayPlayer(o, strings.TrimPrefix(spec, "replay:"))
	default:
		if newClassifier, err = backends.Classifier(spec, backends.Options{}); err != nil {
			return nil, err
		}
	}
	pl := &player{
		agent: "loop", classifier: spec, versioned: true,
		flags: map[string]string{"agent": "loop", "classifier": spec, "ocr": o.OCR},
		new:   func(_ *tasks.Task, _ int, seed int64) agent.Agent { return newLoop(o, newClassifier(seed), w) },
	}
	if w != nil {
		pl.writer, _, _ = strings.Cut(o.Writer, "@http")
		pl.flags["writer"] = o.Writer
	}
	return pl, nil
}

func newLoop(o *Options, c classify.Classifier, w writer.Writer) agent.Agent {
	config := loop.Config{Classifier: c, Writer: w, DryRun: o.dryRun, AskUser: o.AskUser}
	config.OCR, config.OCRAlways = o.reader, o.OCR == "always"
	return loop.New(config)
}
