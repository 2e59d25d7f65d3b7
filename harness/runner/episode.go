package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/harness/provider"
	"bench/osworld/evaluate"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks"
)

// OSWorld's sleeps, kept at the official pace.
const (
	sleepAfterSetup  = 60 * time.Second
	sleepBeforeScore = 20 * time.Second
)

// phaseLimit is the backstop for a phase that the rig runs. Each of its calls has
// a shorter deadline of its own.
const phaseLimit = time.Hour

// agentGrace is how long an agent may take to return once its time is up.
const agentGrace = 5 * time.Second

// An episode is one try at a task, on a machine of its own.
type episode struct {
	job
	owner   *run
	id      Episode
	dir     string
	secrets redactor
	log     *episodeLog
	audit   *episodeLog // nil without a policy

	machine provider.Machine
	rig     *machine.Rig
	masked  agent.Desktop // the machine's, with the task's secrets hidden
	journal *journal

	mu  sync.Mutex // guards row.Warnings
	row results.Row
}

func (r *run) newEpisode(j job) *episode {
	f := r.folders[j.player]
	try, dir := f.nextTry(j.task.Name, j.attempt)
	e := &episode{
		job: j, owner: r, id: Episode{Task: j.task.Name, Attempt: j.attempt},
		dir: filepath.Join(f.dir, dir), secrets: r.secrets.with(j.task.Bench.Secrets),
	}
	if len(r.players) > 1 {
		e.id.Player = j.player.name
	}
	e.row = results.Row{
		V: results.Version, Run: f.settings.Run, Label: f.settings.Label, Task: j.task.Name, Attempt: j.attempt, Try: try,
		Tier: r.Tier, Provider: r.Provider, Pace: string(r.Machine.Pace),
		Agent: j.player.agent, Classifier: j.player.classifier, Writer: j.player.writer,
		Started: time.Now(), CostUSD: new(0.0), Provenance: r.provenance,
		Limits: results.Limits{
			MaxSteps: r.MaxSteps, TimeoutSeconds: r.Timeout.Seconds(), MaxCostUSD: r.MaxCost,
			OCR: j.player.flags["ocr"], Policy: r.policies[j.task].String(),
		},
	}
	e.row.Provenance.TaskHash = j.task.Hash
	if j.task.Source == tasks.OSWorld || j.task.Source == tasks.OSWorldWindows {
		e.row.Provenance.OSWorldCommit = r.OSWorldCommit
	}
	if j.skip == "" {
		e.row.Dir, e.row.Phases = dir, map[string]float64{}
	}
	return e
}

// run is the one episode function, for every agent and every machine. Its error
// is a failure of the rig.
func (e *episode) run(ctx context.Context) error {
	return e.staged(ctx, func() error {
		if err := e.pause(ctx, sleepAfterSetup); err != nil {
			return err
		}
		if err := e.phase(ctx, "agent", e.play); err != nil {
			return err
		}
		if isErrand(e.task) {
			e.skip = "a goal with no task has no score"
			return e.journal.recordEnd(ctx)
		}
		if err := e.pause(ctx, sleepBeforeScore); err != nil {
			return err
		}
		return e.phase(ctx, "score", e.score)
	})
}

// staged calls use while a fresh machine stands in the task's starting state.
func (e *episode) staged(ctx context.Context, use func() error) (err error) {
	if err := e.openFolder(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.close()) }()
	if err := e.phase(ctx, "start", e.start); err != nil {
		return err
	}
	if err := e.phase(ctx, "setup", e.setUp); err != nil {
		return err
	}
	return use()
}

func (e *episode) openFolder() error {
	if err := os.MkdirAll(e.dir, 0o755); err != nil {
		return err
	}
	if err := writeFile(filepath.Join(e.dir, results.TaskFile), e.secrets.json(e.task.Raw)); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(e.dir, results.LogFile))
	e.log = &episodeLog{file: file, secrets: e.secrets}
	return err
}

// phase times f, and names the phase in its error. A panic is such an error.
func (e *episode) phase(ctx context.Context, name string, f func(context.Context) error) error {
	e.owner.Watcher.Doing(e.id, name)
	ctx, cancel := context.WithTimeout(ctx, phaseLimit+e.owner.Timeout)
	defer cancel()
	started := time.Now()
	_, err := unpanicked(func() (any, error) { return nil, f(ctx) })
	e.row.Phases[name] = seconds(e.row.Phases[name] + time.Since(started).Seconds())
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
		fmt.Fprintln(e.log, err)
	}
	return err
}

// unpanicked makes an error of a panic, so that it costs one episode only.
func unpanicked[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return f()
}

func (e *episode) pause(ctx context.Context, d time.Duration) error {
	if e.owner.Machine.Pace != machine.Official {
		return nil
	}
	return e.phase(ctx, "sleep", func(ctx context.Context) error { return e.owner.sleep(ctx, d) })
}

// play gives the agent the machine. Whatever the agent does wrong is an outcome,
// and not an error.
func (e *episode) play(ctx context.Context) (err error) {
	if e.journal, err = e.newJournal(); err != nil {
		return err
	}
	if err := e.journal.recordStart(ctx); err != nil {
		return err
	}
	goal := agent.Goal{Text: e.secrets.text(e.task.Instruction), Facts: e.task.Bench.Facts, MaxSteps: e.owner.MaxSteps}
	for name := range e.task.Bench.Secrets {
		goal.Secrets = append(goal.Secrets, name)
	}
	slices.Sort(goal.Secrets)

	timeUp := &agent.Halt{Stop: agent.TimeLimit, Reason: fmt.Sprintf("the agent had %v", e.owner.Timeout)}
	turn, cancel := clock.WithLimit(ctx, e.owner.Timeout, timeUp, e.log)
	defer cancel()
	outcome, err := e.await(turn, goal)
	// Time that ran out while a service was failing is not the agent's doing.
	_, service := errors.AsType[*agent.ServiceError](err)
	if err != nil && !service && turn.Err() != nil {
		err = context.Cause(turn)
	}
	cancel()
	// What ended the episode counts, whatever the agent made of it.
	ended := e.journal.end(&e.row)
	err = cmp.Or(ctx.Err(), ended, err)

	halt, halted := errors.AsType[*agent.Halt](err)
	switch {
	case halted && halt.Stop == agent.Aborted && e.owner.offer.Own:
		e.row.Outcome, e.row.OutcomeDetail = string(halt.Stop), halt.Reason
		return err // no score is the agent's, and nothing more may run
	case halted:
		outcome.Stop, outcome.Detail = halt.Stop, halt.Reason
	case ctx.Err() != nil || ended != nil || service:
		return err
	case err != nil:
		fmt.Fprintln(e.log, "the agent crashed:", err)
		outcome = agent.Outcome{Stop: agent.Crashed, Detail: err.Error()}
	}
	e.row.Outcome, e.row.OutcomeDetail, e.row.Answer = string(cmp.Or(outcome.Stop, agent.Done)), outcome.Detail, outcome.Answer
	return nil
}

// await runs the agent, and leaves behind one that outstays ctx.
func (e *episode) await(ctx context.Context, goal agent.Goal) (agent.Outcome, error) {
	type result struct {
		outcome agent.Outcome
		err     error
	}
	done := make(chan result, 1)
	go func() {
		outcome, err := unpanicked(func() (agent.Outcome, error) {
			seed := seedFor(e.owner.Seed, e.task.Name, e.attempt)
			return e.player.new(e.task, e.attempt, seed).Run(ctx, goal, e.journal.desktop(), e.journal)
		})
		done <- result{outcome, err}
	}()
	select {
	case r := <-done:
		return r.outcome, r.err
	case <-ctx.Done():
	}
	select {
	case r := <-done:
		return r.outcome, r.err
	case <-time.After(agentGrace):
		return agent.Outcome{}, ctx.Err()
	}
}

// seedFor differs by task and attempt, and not by the order of play.
func seedFor(seed int64, task string, attempt int) int64 {
	h := fnv.New64a()
	fmt.Fprint(h, seed, " ", task, " ", attempt)
	return int64(h.Sum64() >> 1)
}

func (e *episode) score(ctx context.Context) error {
	// The last look also proves that the machine is alive, which the score of an
	// agent that gave up would not.
	if err := e.journal.recordEnd(ctx); err != nil {
		return err
	}
	result, err := evaluate.Score(ctx, e.rig, e.task, e.row.Outcome == string(agent.Infeasible))
	// A reader that is interrupted may take a file for broken, and a resumed run
	// would keep that 0.
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	checks := []results.Check{}
	for _, c := range result.Checks {
		checks = append(checks, results.Check{Func: c.Func, Score: c.Score, Reason: c.Reason})
	}
	e.row.Score, e.row.Reason = &result.Score, result.Reason
	return writeJSON(filepath.Join(e.dir, results.ChecksFile), checks, e.secrets)
}

func (e *episode) close() error {
	var err error
	if e.journal != nil {
		err = e.journal.close(&e.row)
	}
	if e.machine != nil {
		if err := e.phase(context.Background(), "close", func(context.Context) error { return e.machine.Close() }); err != nil {
			e.warn(err.Error())
		}
	}
	if e.rig != nil {
		e.tidyFiles()
	}
	if e.audit != nil {
		err = errors.Join(err, e.audit.Close())
	}
	return errors.Join(err, e.log.Close())
}

// maxWarnings keeps a row short whatever an agent does.
const maxWarnings = 20

func (e *episode) warn(text string) {
	fmt.Fprintln(e.log, "warning:", text)
	e.mu.Lock()
	defer e.mu.Unlock()
	if text = e.brief(text); len(e.row.Warnings) < maxWarnings && !slices.Contains(e.row.Warnings, text) {
		e.row.Warnings = append(e.row.Warnings, text)
	}
}

// brief makes text fit for a row. The log has all of it.
func (e *episode) brief(text string) string {
	const most = 4000
	runes := []rune(e.secrets.text(text))
	if len(runes) > most {
		runes = slices.Concat(runes[:most/2], []rune(" … "), runes[len(runes)-most/2:])
	}
	return string(runes)
}

// finish completes the row of an episode that was skipped, or for which run
// returned err.
func (e *episode) finish(err error) results.Row {
	e.mu.Lock()
	defer e.mu.Unlock()
	row := e.row
	switch {
	case err != nil:
		row.Status, row.Score, row.Reason = results.Error, nil, err.Error()
	case e.skip != "":
		row.Status, row.Reason = results.Skip, e.skip
	case *row.Score == 1:
		row.Status = results.Pass
	case e.player.hasGap(e.task):
		row.Status, row.Reason = results.Gap, e.task.Bench.Gap.Why+"; "+row.Reason
	case *row.Score > 0:
		row.Status = results.Partial
	default:
		row.Status = results.Fail
	}
	if row.Score != nil && *row.Score < 1 && row.Outcome != string(agent.Done) && row.OutcomeDetail != "" {
		row.Reason = fmt.Sprintf("%s (%s: %s)", row.Reason, row.Outcome, row.OutcomeDetail)
	}
	row.Reason, row.OutcomeDetail, row.Answer = e.brief(row.Reason), e.brief(row.OutcomeDetail), e.brief(row.Answer)
	row.Seconds, row.Started = seconds(time.Since(row.Started).Seconds()), row.Started.UTC().Truncate(time.Millisecond)
	return row
}

// seconds rounds to the millisecond.
func seconds(s float64) float64 { return math.Round(s*1000) / 1000 }
