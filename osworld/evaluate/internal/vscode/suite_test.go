package vscode

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
	"bench/osworld/machine"
)

func TestTheSuiteRunsInsideTheMachine(t *testing.T) {
	guest := sandboxtest.Start(t, "python3")
	run := func(settings string, limit time.Duration) (metric.Verdict, error) {
		suite := metrictest.File(t, "test_suite.py", "import settings\ndef test():\n    print('noise')\n    return settings.value\n")
		dir := filepath.Dir(string(suite))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "settings.py"), []byte(settings), 0o600))
		rig := &machine.Rig{Machine: guest.Abilities(), System: machine.SystemLinux, Dir: dir}
		return runSuite(t.Context(), metric.Input{Expected: suite, Rig: rig}, limit)
	}
	onHost := metrictest.File(t, "mark", "")
	for settings, want := range map[string]float64{
		"value = True": 1, "value = 0.25": 0.25, "value = 7": 1, "value = []": 0, "value = (": 0, "import absent": 0, "exit()": 0,
		"import os\nvalue = not os.path.exists('" + string(onHost) + "')": 1,
	} {
		v, err := run(settings, suiteLimit)
		require.NoError(t, err, settings)
		assert.Equal(t, want, v.Score, "%s: %s", settings, v.Reason)
	}

	v, err := run("import time\ntime.sleep(600)", 100*time.Millisecond)
	require.NoError(t, err)
	assert.Equal(t, "want the test suite to return within 100ms, got no answer", v.Reason)

	_, err = run("raise ModuleNotFoundError(name='pygame')", suiteLimit)
	assert.ErrorContains(t, err, "needs pygame")
}
