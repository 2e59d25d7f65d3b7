package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"bench/harness/rescore"
	"bench/harness/setting"
	"bench/results"
	"bench/results/table"
)

func newRescoreCommand() *cobra.Command {
	var flags runFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "rescore RUN [TASK...] --out DIR",
		Short: "Score a run again from its stored evidence, with no machine",
		Long: `Judge each episode's stored evidence again, and write the result as a new run. A TASK
replaces the stored task of its name, so that a corrected check costs no new episode. A row is
skip if its check needs evidence that was never collected.

Exit status: 0 done; 2 bad usage, or no row could be scored; 3 a row is an error.`,
		Example: `  bench rescore runs/night shop.json --out runs/night-fixed`,
		Args:    wantArgs(1, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := flags.optionsForAny(cmd, args[1:])
			if err != nil {
				return err
			}
			result, err := rescore.Run(cmd.Context(), args[0], o)
			if err != nil {
				return unfinished(err)
			}
			out := cmd.OutOrStdout()
			if asJSON {
				err, out = printJSONLines(out, result.Rows), cmd.ErrOrStderr()
			}
			if err := errors.Join(err, printSummary(out, result.Result)); err != nil {
				return unfinished(err)
			}
			printChanges(out, result)
			return verdictOfRescore(args[0], result)
		},
	}
	flags.addNamed(cmd, "out", "the new run's `folder`")
	flags.addNamed(cmd, "label", "a name for the new run (default: the old one's)")
	flags.add(cmd, setting.Metric)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the rows as JSON Lines, and nothing else, on standard output")
	flags.addLibrary(cmd)
	return cmd
}

func printChanges(w io.Writer, result rescore.Result) {
	score := func(row results.Row) string {
		if row.Score == nil {
			return string(row.Status)
		}
		return fmt.Sprint(*row.Score)
	}
	changed := 0
	for i, row := range result.Rows {
		if was := score(result.Before[i]); was != score(row) {
			changed++
			fmt.Fprintf(w, "%s #%d was %s, and is %s: %s\n", table.Text(row.Task), row.Attempt, was, score(row), table.Clip(table.Text(row.Reason), 300))
		}
	}
	fmt.Fprintf(w, "%d of %s changed.\n", changed, count(len(result.Rows), "score"))
}

func verdictOfRescore(from string, result rescore.Result) error {
	scored := slices.ContainsFunc(result.Rows, func(row results.Row) bool { return row.Score != nil })
	switch {
	case !scored && result.NoEvidence > 0:
		return fmt.Errorf("%s holds no evidence to judge: it was imported, or written by a bench that stored none; run its tasks again", from)
	case slices.ContainsFunc(result.Rows, func(row results.Row) bool { return row.Status == results.Error }):
		return unfinished(errors.New("some rows are errors, for the reasons above"))
	case !scored:
		return errors.New("nothing to score: every row is skipped, for the reasons above")
	}
	return nil
}
