package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bench/harness"
	"bench/harness/setting"
	"bench/results/table"
)

func newTasksCheckCommand() *cobra.Command {
	var flags runFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check [TASK...]",
		Short: "Check that tasks score correctly",
		Long: `Play each task by its solution, which must score 1, and by noop and its near miss, which
must score less. With --repeat, a task whose attempts differ is reported as flaky.

` + selectorHelp,
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := flags.optionsFor(cmd, args)
			if err != nil {
				return err
			}
			progress := newProgress(cmd.ErrOrStderr())
			progress.terse, o.OnEvent = true, progress.show
			found, dir, err := harness.Check(cmd.Context(), o)
			progress.close()
			if dir == "" {
				return unfinished(err)
			}
			if asJSON {
				err = errors.Join(err, printJSONLines(cmd.OutOrStdout(), found))
			} else {
				err = errors.Join(err, printChecks(cmd.OutOrStdout(), found, dir))
			}
			if err != nil {
				return unfinished(err)
			}
			return verdictOfChecks(found)
		},
	}
	flags.add(cmd, setting.Schedule, setting.Screen, setting.Episode, setting.Site, setting.Metric)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON line a task")
	flags.addLibrary(cmd)
	flags.add(cmd, setting.Machine, setting.Host)
	return cmd
}

func printChecks(w io.Writer, found []harness.TaskCheck, dir string) error {
	scores := func(all []float64) string {
		return strings.Join(each(slices.Compact(slices.Sorted(slices.Values(all))), func(s float64) string { return fmt.Sprintf("%.2g", s) }), ", ")
	}
	t := table.Table{Header: []string{"task", "verdict", "solution", "noop", "near miss", "reason"}}
	passed := 0
	for _, s := range found {
		t.Add(s.Task, string(s.Verdict), scores(s.Solution), scores(s.Noop), scores(s.NearMiss), table.Clip(s.Reason, 80))
		if s.Verdict == harness.VerdictOK {
			passed++
		}
	}
	if err := t.Write(w, table.Terminal); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "%d of %s ok.\nRun folders: %s\n", passed, count(len(found), "task"), dir)
	return err
}

func verdictOfChecks(found []harness.TaskCheck) error {
	byVerdict := map[harness.Verdict][]string{}
	for _, s := range found {
		byVerdict[s.Verdict] = append(byVerdict[s.Verdict], fmt.Sprintf("%s (%s): %s", s.Task, s.Verdict, s.Reason))
	}
	faults := slices.Concat(byVerdict[harness.VerdictFailed], byVerdict[harness.VerdictFlaky])
	switch {
	case len(faults) > 0:
		return checkFailed("%s", strings.Join(faults, "\n"))
	case len(byVerdict[harness.VerdictError]) > 0:
		return unfinished(errors.New(strings.Join(byVerdict[harness.VerdictError], "\n")))
	case len(found) > 0 && len(byVerdict[harness.VerdictOK]) == 0:
		return errors.New("nothing to check: every task was skipped, for the reasons above")
	}
	return nil
}
