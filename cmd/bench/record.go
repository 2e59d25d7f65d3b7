package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"bench/results"
	"bench/results/record"
	"bench/results/tally"
)

func newRecordCommand() *cobra.Command {
	var label string
	cmd := &cobra.Command{
		Use:   "record RUN",
		Short: "Add a run to results/records of this repository",
		Long: `Add a run's rows and settings to results/records of this repository, as one file
with no key and no local path. A record is never edited. Its label then names it
to every command that takes a RUN.`,
		Example: `  bench record runs/nightly --label main && bench results`,
		Args:    wantArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := results.Open(args[0])
			if err != nil {
				return err
			}
			printWarnings(cmd, tally.Collect(run.Rows).Warnings(run))
			file, added, err := record.Add(run, label)
			if err != nil {
				return writeStatus(err)
			}
			format := "Recorded %s. Run bench results, and commit the results folder.\n"
			if !added {
				format = "%s already records this run.\n"
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), format, file)
			return err
		},
	}
	cmd.Flags().StringVar(&label, "label", "", "the record's label, instead of the run's")
	return cmd
}
