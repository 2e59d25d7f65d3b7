package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"bench/harness/internal/runfolder"
	"bench/harness/internal/variant"
	"bench/harness/setting"
	"bench/results"
	"bench/tasks"
)

// An EpisodeID tells apart the episodes of a run.
type EpisodeID struct {
	Task    string `json:"task"`
	Attempt int    `json:"attempt"`
	Try     int    `json:"try"`
	// Variant names the agent or classifier. It is empty unless several are compared.
	Variant string `json:"variant,omitempty"`
}

// An Episode describes one try at a task. It can be written as JSON, so that
// another process can [Play] it.
type Episode struct {
	EpisodeID
	// Run and Label go on the row.
	Run   string `json:"run"`
	Label string `json:"label,omitempty"`
	// TaskHash, if set, must be that of the task.
	TaskHash string `json:"task_hash,omitempty"`
	// Settings hold the agent, the provider and the limits, by the name of their
	// flag. Those of one host, such as --host and --disk, are left out. A setting
	// that would hold a key is null.
	Settings map[string]json.RawMessage `json:"settings"`
}

// Play plays one episode, and writes its folder under o.Out as a run would. The
// task is the one of that name among o.Tasks. The episode's settings replace those
// of o, which supplies the rest. A failure of the rig is a row, and not an error.
func Play(ctx context.Context, e Episode, o Options) (row results.Row, err error) {
	if err := e.apply(&o); err != nil {
		return row, &UsageError{err}
	}
	env, err := openEnv(ctx, o, mode{})
	if err != nil {
		return row, err
	}
	defer func() { err = errors.Join(err, env.Close()) }()
	if len(env.plan.variants) > 1 {
		return row, &UsageError{errors.New("an episode has one classifier")}
	}
	j := env.plan.job(o.Tasks[0], env.plan.variants[0])
	j.Episode, j.root = e, env.dir
	if runfolder.Exists(j.dir()) {
		return row, &UsageError{fmt.Errorf("%s exists already; give the episode another Try, or another Out", j.dir())}
	}
	row, err = env.play(ctx, j)
	if err != nil && ctx.Err() != nil {
		env.plan.OnEvent(EpisodeEnded{e.EpisodeID, nil})
		return results.Row{}, context.Cause(ctx)
	}
	env.plan.OnEvent(EpisodeEnded{e.EpisodeID, &row})
	return row, nil
}

// apply narrows o to the episode.
func (e Episode) apply(o *Options) error {
	i := slices.IndexFunc(o.Tasks, func(t *tasks.Task) bool { return t.Name == e.Task })
	switch {
	case i < 0:
		return fmt.Errorf("the episode's task %s is not among the tasks", e.Task)
	case e.TaskHash != "" && e.TaskHash != o.Tasks[i].Hash:
		return fmt.Errorf("%s is another version of the task than the episode names", o.Tasks[i].Path)
	case e.Attempt < 1 || e.Try < 1:
		return errors.New("an episode's attempt and try count from 1")
	}
	o.Tasks, o.Classifier = o.Tasks[i:i+1], ""
	left := maps.Clone(e.Settings)
	for _, s := range setting.All() {
		value := left[s.Flag]
		if s.Local {
			continue
		}
		delete(left, s.Flag)
		if string(value) == "null" {
			continue
		}
		reflect.ValueOf(s.Pointer(o)).Elem().SetZero()
		if value == nil {
			continue
		}
		if err := json.Unmarshal(value, s.Pointer(o)); err != nil {
			return fmt.Errorf("the episode's setting %s: %w", s.Flag, err)
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("this version of bench cannot take %v from an episode", slices.Sorted(maps.Keys(left)))
	}
	return nil
}

// episodeSettings returns the Settings of a variant's episodes.
func (p *plan) episodeSettings(v *variant.Variant) map[string]json.RawMessage {
	o := p.Options
	o.Agent, o.Classifiers = v.AgentFlag, v.ClassifierFlag
	if v.Writer == "" {
		o.Writer = ""
	}
	settings := map[string]json.RawMessage{}
	for _, s := range setting.All() {
		if s.Local || !s.IsSet(&o) {
			continue
		}
		settings[s.Flag] = json.RawMessage("null")
		if text := s.Text(&o); p.secrets.Flag(text) == text {
			settings[s.Flag], _ = json.Marshal(s.Pointer(&o)) // strings and numbers always encode
		}
	}
	return settings
}
