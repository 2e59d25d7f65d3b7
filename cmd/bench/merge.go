package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"bench/results/merge"
)

func newMergeCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "merge RUN...",
		Short: "Join the shards of a run into one run folder",
		Long: `Join the shards of a run, with their evidence, into one new run folder. It refuses
shards whose settings differ, and any two that hold the same attempt.`,
		Example: `  bench merge shards/* --out runs/all`,
		Args:    wantArgs(1, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			warnings, err := merge.Runs(args, out)
			if err != nil {
				return writeStatus(err)
			}
			printWarnings(cmd, warnings)
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Merged %s into %s.\n", count(len(args), "run"), out)
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", filepath.Join("runs", "merged"), "the new run `folder`")
	return cmd
}
