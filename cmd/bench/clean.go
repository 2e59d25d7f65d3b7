package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"bench/harness/doctor"
	"bench/harness/setting"
)

func newCleanCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove the containers and scratch files that dead runs left",
		Long:  "Remove the containers and scratch files that dead runs left.\nRuns under way, run folders and downloads are not touched.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := flags.options(cmd)
			if err != nil {
				return err
			}
			removed, err := doctor.Clean(cmd.Context(), o)
			for _, thing := range removed {
				fmt.Fprintln(cmd.OutOrStdout(), "Removed", thing)
			}
			if len(removed) == 0 && err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "Nothing to remove.")
			}
			return unfinished(err)
		},
	}
	flags.add(cmd, setting.Host)
	return cmd
}
