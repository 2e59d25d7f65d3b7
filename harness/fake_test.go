package harness

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/agent/desktoptest"
	"bench/harness/internal/variant"
	"bench/harness/provider"
	"bench/harness/provider/catalog"
	"bench/osworld/machine"
	"bench/results"
	"bench/tasks"
)

// A lampRig provides simulated machines with one lamp, which a button turns on.
// It is there to inject faults.
type lampRig struct {
	offer provider.Offer
	// fault, if set, is called before "start", "observe", "do", "exec" and "monitor".
	fault func(ctx context.Context, at string) error

	mu              sync.Mutex
	started, closed int
	incidents       []machine.Incident
	live            bool
}

func (r *lampRig) at(ctx context.Context, point string) error {
	if r.fault == nil {
		return nil
	}
	return r.fault(ctx, point)
}

func (r *lampRig) Start(ctx context.Context, _ *tasks.Task) (provider.Machine, error) {
	if err := r.at(ctx, "start"); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started++
	m := &lamp{rig: r, state: "off"}
	m.sim = &desktoptest.Sim{App: "Lamp", Widgets: []*desktoptest.Widget{
		desktoptest.NewWidget(agent.RoleButton, "Switch on").Does(func() { m.state = "on" }),
		desktoptest.NewWidget(agent.RoleButton, "Buy a bulb"),
		desktoptest.NewWidget(agent.RoleField, "Note").With(agent.Editable),
	}}
	return m, nil
}

type lamp struct {
	rig   *lampRig
	sim   *desktoptest.Sim
	state string
}

func (m *lamp) Desktop() agent.Desktop { return m }

func (m *lamp) Observe(ctx context.Context, want agent.Senses) (*agent.Screen, error) {
	if err := m.rig.at(ctx, "observe"); err != nil {
		return nil, err
	}
	return m.sim.Observe(ctx, want)
}

func (m *lamp) Do(ctx context.Context, a agent.Action) (agent.Effect, error) {
	if err := m.rig.at(ctx, "do"); err != nil {
		return agent.Possible, err
	}
	return m.sim.Do(ctx, a)
}

func (m *lamp) Exec(ctx context.Context, _ machine.Command) (machine.Output, error) {
	return machine.Output{Stdout: m.state}, m.rig.at(ctx, "exec")
}

func (m *lamp) Launch(ctx context.Context, _ machine.Command) error { return m.rig.at(ctx, "launch") }

func (m *lamp) Close() error {
	m.rig.mu.Lock()
	defer m.rig.mu.Unlock()
	m.rig.closed++
	return nil
}

const switchOn = `"solution": [{"click": {"name": "Switch on"}}]`

// lampTask is a task to turn the lamp on, with the given keys under "bench".
func lampTask(t *testing.T, id, bench string) *tasks.Task {
	t.Helper()
	file := filepath.Join(t.TempDir(), id+".json")
	require.NoError(t, os.WriteFile(file, []byte(`{"instruction": "Switch on the lamp",
		"config": [{"type": "launch", "parameters": {"command": ["lamp"]}}],
		"evaluator": {"func": "exact_match", "result": {"type": "vm_command_line", "command": ["lamp"]},
		"expected": {"type": "rule", "rules": {"expected": "on"}}}, "bench": {`+bench+`}}`), 0o644))
	task, err := tasks.Load(file)
	require.NoError(t, err)
	return task
}

// A lampRun is options, and the provider that stands behind the name "lamps".
type lampRun struct {
	Options
	kind *provider.Kind
}

func (o lampRun) context(ctx context.Context) context.Context {
	return catalog.WithSubstitute(ctx, "lamps", *o.kind)
}

func (o lampRun) run(ctx context.Context) (Result, error) { return Run(o.context(ctx), o.Options) }

// lampOptions are a run of the lamp task by its solution.
func lampOptions(t *testing.T) (lampRun, *lampRig) {
	rig := &lampRig{offer: provider.Offer{Abilities: []machine.Ability{machine.CanCommands}, System: machine.SystemLinux, Desktop: true}}
	return lampRun{Options{
		Tasks: []*tasks.Task{lampTask(t, "lamp", switchOn)}, Out: filepath.Join(t.TempDir(), "run"), OCR: "off",
		Provider: "lamps",
	}, &provider.Kind{
		Offer: func(context.Context, provider.Config) (provider.Offer, error) { return rig.offer, nil },
		Open: func(_ context.Context, c provider.Config) (provider.Provider, error) {
			rig.live = c.Live
			return rig, nil
		},
	}}, rig
}

func (o *lampRun) playedBy(f variant.Func) {
	o.Agent, o.NewAgent = "own", func() agent.Agent { return f }
}

// press takes one step, which clicks the named node.
func press(ctx context.Context, d agent.Desktop, j agent.Journal, name string) error {
	if err := j.Begin(); err != nil {
		return err
	}
	screen, err := d.Observe(ctx, agent.Tree)
	if err != nil {
		return err
	}
	for _, node := range screen.Nodes {
		if node.Name == name {
			_, err = d.Do(ctx, agent.Action{Kind: agent.Click, Target: node.Ref})
		}
	}
	return err
}

func mustRun(t *testing.T, o lampRun) (Result, []results.Row) {
	t.Helper()
	report, err := o.run(t.Context())
	require.NoError(t, err)
	return report, report.Rows
}

func stepsOf(t *testing.T, dir string, row results.Row) []results.Step {
	t.Helper()
	stored, err := results.Open(dir)
	require.NoError(t, err)
	steps, err := stored.Steps(row)
	require.NoError(t, err)
	return steps
}

// everythingIn returns the contents of all the files under dir.
func everythingIn(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	require.NoError(t, filepath.WalkDir(dir, func(file string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(file)
		all.Write(data)
		return err
	}))
	return all.String()
}

func (r *lampRig) Close() error { return nil }

func (m *lamp) Abilities() machine.Abilities { return machine.Abilities{Commands: m, Monitor: m} }

func (m *lamp) Incidents(ctx context.Context) ([]machine.Incident, error) {
	return m.rig.incidents, m.rig.at(ctx, "monitor")
}

func (m *lamp) Describe() provider.Description { return provider.Description{} }
