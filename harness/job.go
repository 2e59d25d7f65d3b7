package harness

import (
	"path/filepath"

	"bench/harness/internal/episode"
	"bench/harness/internal/runfolder"
	"bench/harness/internal/variant"
	"bench/results"
	"bench/tasks"
	"bench/tasks/solutions"
)

// A job is an Episode with its names resolved in this process.
type job struct {
	Episode
	task    *tasks.Task
	variant *variant.Variant
	// root is the run folder.
	root string
	// cannot is a *SkipError, or the failure to find out whether the task can run.
	cannot error
	// spent, if set, records the cost of each model call.
	spent func(dollars float64) error
	// spare, if set, was started for the job.
	spare *episode.Spare
	// started, if set, is called once the agent's turn has begun.
	started func()
	// closeLater is [episode.Config.CloseLater].
	closeLater func(closeMachine func() error)
}

// job returns a job that has yet to be given its numbers and its folder.
func (p *plan) job(t *tasks.Task, v *variant.Variant) job {
	j := job{task: t, variant: v, cannot: p.cannotRun(t, v)}
	j.Task, j.TaskHash, j.Settings = t.Name, t.Hash, p.episodeSettings(v)
	if len(p.variants) > 1 {
		j.Variant = v.Name
	}
	return j
}

func (j job) relativeDir() string { return runfolder.TryDir(j.Task, j.Attempt, j.Try) }

func (j job) dir() string { return filepath.Join(j.root, j.relativeDir()) }

func (p *plan) episodeConfig(j job) episode.Config {
	t, v := j.task, j.variant
	row := results.Row{
		V: results.Version, Run: j.Run, Label: j.Label, Task: t.Name, Attempt: j.Attempt, Try: j.Try,
		Tier: p.Tier, Provider: p.Provider, Pace: p.Pace,
		Agent: v.Agent, Classifier: v.Classifier, Writer: v.Writer,
		Provenance: p.provenance,
		Limits: results.Limits{
			MaxSteps: p.MaxSteps, TimeoutSeconds: p.Timeout.Seconds(), MaxCostUSD: p.MaxCost,
			OCR: v.Flags["ocr"], Policy: p.facts[t].policy.String(),
		},
	}
	row.Provenance.TaskHash, row.Provenance.OSWorldCommit = t.Hash, t.OSWorldCommit
	if j.cannot == nil {
		row.Dir, row.Warnings = j.relativeDir(), knownFlaws(t)
	}
	return episode.Config{
		Task: t, AdHoc: isAdHoc(t), System: p.facts[t].needs.System, Variant: v,
		Row: row, Dir: j.dir(), Secrets: p.secrets.With(t.Bench.Secrets),
		Machine: p.machine, Offer: p.offer, App: p.appFor(t), Metrics: p.metrics,
		MaxSteps: p.MaxSteps, Timeout: p.Timeout, Prices: p.prices, Budget: p.budget, Spent: j.spent,
		Policy: p.facts[t].policy, Approve: p.Approve, CloseLater: j.closeLater,
		OnPhase:    func(name string) { p.OnEvent(PhaseStarted{j.EpisodeID, name}) },
		OnStep:     func(n int) { p.OnEvent(StepStarted{j.EpisodeID, n}) },
		OnDecision: func(n int, summary string) { p.OnEvent(StepDecided{j.EpisodeID, n, summary}) },
		OnDelay:    func(reason string) { p.OnEvent(DelayNoticed{j.EpisodeID, reason}) },
	}
}

// knownFlaws are the warnings that every row of a task carries.
func knownFlaws(t *tasks.Task) (warnings []string) {
	if flaw := solutions.VerdictOf(t.Name, t.Hash).Warning(); flaw != "" {
		warnings = append(warnings, flaw)
	}
	if why := t.Bench.NearMissPasses; why != "" {
		warnings = append(warnings, "wrong work can pass this task: "+why)
	}
	return warnings
}
