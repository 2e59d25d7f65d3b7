// Package gettertest calls getters as the evaluator does.
package gettertest

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/metric"
	"bench/osworld/internal/rigtest"
	"bench/osworld/machine"
	"bench/osworld/setup"
)

// A Fixture is a machine, and the getters to try on it.
type Fixture struct {
	*rigtest.Rig
	Getters getter.Set
	// State is the state after the last getter.
	State *getter.State
}

// New returns a fixture for getters on m.
func New(t *testing.T, m rigtest.Machine, sets ...getter.Set) *Fixture {
	getters := getter.Set{}
	for _, set := range sets {
		maps.Copy(getters, set)
	}
	return &Fixture{Rig: rigtest.New(t, m), Getters: getters}
}

// Try waits for the late writes of a getter, and calls it once. The keys are the
// inside of its JSON object.
func (b *Fixture) Try(t *testing.T, name, keys string) (any, error) {
	t.Helper()
	require.Contains(t, b.Getters, name)
	g, err := b.Getters[name](json.RawMessage("{" + keys + "}"))
	require.NoError(t, err)
	b.Warnings = nil
	b.State = &getter.State{
		Rig: b.Rig.Rig, Store: getter.NewStore(nil), Progress: func() {}, Now: time.Now(),
		MachineTime: func(ctx context.Context) (time.Time, error) { return getter.ReadClock(ctx, b.Rig.Rig) },
	}
	if g.Late != nil {
		require.NoError(t, getter.Flush(t.Context(), b.Rig.Rig, g.Late.Paths(b.System)))
	}
	return g.Get(t.Context(), b.State)
}

// Get is [Fixture.Try] for a getter that must succeed.
func (b *Fixture) Get(t *testing.T, name, keys string) any {
	t.Helper()
	value, err := b.Try(t, name, keys)
	require.NoError(t, err)
	return value
}

// Text is [Fixture.Get] for a getter of a file, and returns its content.
func (b *Fixture) Text(t *testing.T, name, keys string) string {
	t.Helper()
	file, ok := b.Get(t, name, keys).(metric.File)
	require.True(t, ok, "%s gave no file: %v", name, b.State.Notes)
	data, err := os.ReadFile(string(file))
	require.NoError(t, err)
	return string(data)
}

// Zero is [Fixture.Try] for a getter that must find the agent at fault, and returns why.
func (b *Fixture) Zero(t *testing.T, name, keys string) string {
	t.Helper()
	_, err := b.Try(t, name, keys)
	require.True(t, getter.IsZero(err), "%s gave the error %v", name, err)
	return err.Error()
}

// Step runs a setup step. The keys are the inside of its parameters.
func (b *Fixture) Step(t *testing.T, name, keys string) {
	t.Helper()
	require.NoError(t, setup.Run(t.Context(), b.Rig.Rig, rigtest.Steps(t, `[{"type": "`+name+`", "parameters": {`+keys+`}}]`)))
}

// Shell runs a shell line that must succeed.
func (b *Fixture) Shell(t *testing.T, line string) {
	t.Helper()
	out, err := b.Machine.Commands.Exec(t.Context(), machine.Command{Line: line, Shell: true})
	require.NoError(t, err)
	require.Zero(t, out.Code, out.Stderr)
}

// StartChrome starts the browser as OSWorld's tasks do.
func (b *Fixture) StartChrome(t *testing.T) {
	t.Helper()
	b.Step(t, "launch", `"command": ["google-chrome", "--remote-debugging-port=1337"]`)
	b.Step(t, "launch", `"command": ["socat", "tcp-listen:9222,fork", "tcp:localhost:1337"]`)
}
