package vscode

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
	"bench/osworld/machine"
)

//go:embed run_suite.py
var runner []byte

const (
	runnerName = "bench_run_suite.py"
	suiteLimit = time.Minute
)

// A suiteReport is what the runner prints.
type suiteReport struct {
	Score            float64
	Failure, Missing string
}

func testSuite(ctx context.Context, in metric.Input) (metric.Verdict, error) {
	return runSuite(ctx, in, suiteLimit)
}

// runSuite runs the task's tests on the agent's code inside the machine. OSWorld
// imports both into its own process.
func runSuite(ctx context.Context, in metric.Input, limit time.Duration) (metric.Verdict, error) {
	if in.Rig == nil {
		return metric.Verdict{}, errors.New("a test suite runs only inside a machine, never on the host; score it with bench run")
	}
	options := judge.RulesOf(in.Options).Default("test_function_name", "test")
	function := options.Text("test_function_name")
	suite, err := judge.Path(in.Expected)
	lacking := in.Rig.Machine.Require(machine.CanCommands, machine.CanFiles)
	if err := errors.Join(options.Err, err, lacking); err != nil {
		return metric.Verdict{}, err
	}
	python, folder := "python3", "/tmp/bench-suite-"+rand.Text()+"/"
	if in.Rig.System == machine.SystemWindows {
		python, folder = "python", `C:\Users\Public\bench-suite-`+rand.Text()+`\`
	}
	ctx, cancel := context.WithTimeout(ctx, limit+time.Minute)
	defer cancel()
	err = upload(ctx, in.Rig, suite, folder)
	if getter.Rejected(err) || errors.Is(err, bounded.ErrLimit) {
		return metric.Fail("the code and its test suite cannot be copied into the machine: %v", err).
			Warn("the test suite could not be run, which is scored as the agent's doing"), nil
	}
	if err != nil {
		return metric.Verdict{}, fmt.Errorf("copying the test suite to the machine: %w", err)
	}
	out, err := in.Rig.Machine.Commands.Exec(ctx, machine.Command{
		Args: []string{python, folder + runnerName, filepath.Base(suite), function, fmt.Sprint(limit.Seconds())},
	})
	if err != nil {
		return metric.Verdict{}, fmt.Errorf("running the test suite: %w", err)
	}
	var report suiteReport
	switch err := json.Unmarshal([]byte(out.Stdout), &report); {
	case err != nil && out.Stderr != "": // the runner silences the suite, so it never began
		return metric.Verdict{}, fmt.Errorf("%s could not start the test suite: %s", python, py.Brief(out.Stderr))
	case err != nil:
		return metric.Fail("want the test suite to return within %s, got no answer", limit).
			Warn("OSWorld has no time limit here, and would hang or exit with the code under test"), nil
	case report.Missing == "pygame": // one of OSWorld's own requirements
		return metric.Verdict{}, fmt.Errorf("the test suite needs pygame, which %s in the machine lacks", python)
	case report.Failure != "":
		return metric.Fail("want the test suite to pass, got %s", py.Brief(report.Failure)), nil
	}
	return metric.Scored(max(0, min(1, report.Score)), "want 1 from the test suite, got %v", report.Score), nil
}

// upload copies the runner, the suite, and the Python files that the getters
// fetched: a suite imports those by name, whichever of them the task passes on.
func upload(ctx context.Context, rig *machine.Rig, suite, folder string) error {
	files := rig.Machine.Files
	entries, err := os.ReadDir(rig.Dir)
	if err != nil {
		return err
	}
	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".py" {
			paths = append(paths, filepath.Join(rig.Dir, entry.Name()))
		}
	}
	for _, path := range append(paths, suite) {
		data, err := bounded.ReadFile(path)
		if err == nil {
			err = files.Upload(ctx, folder+filepath.Base(path), bytes.NewReader(data))
		}
		if err != nil {
			return err
		}
	}
	return files.Upload(ctx, folder+runnerName, bytes.NewReader(runner))
}
