package main

import (
	"github.com/spf13/cobra"

	"bench/osworld/evaluate"
	"bench/osworld/evaluate/cases"
)

func newMetricCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "metric CASES.jsonl",
		Short: "Score a list of metric cases, without a machine",
		Long: `Score a list of metric cases, without a machine.

Each line of the list is a JSON object with "name", "func" (one of OSWorld's metrics),
"result", and optionally "expected" and "options". {"$file": "a.png"} stands for a
file beside the list. For each case one JSON line is printed: "name" with "score",
"reason" and any "warnings", or with "error". The exit status is 0 whatever the scores.`,
		Example: `  echo '{"name":"on","func":"exact_match","result":"true","expected":{"expected":"true"}}' > cases.jsonl
  bench metric cases.jsonl`,
		Args: wantArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			list, err := cases.Read(args[0])
			if err != nil {
				return err
			}
			all := evaluate.Metrics()
			for _, c := range list {
				outcome := c.Outcome(cmd.Context(), all)
				if err := cmd.Context().Err(); err != nil {
					return err
				}
				if err := printJSONLines(cmd.OutOrStdout(), []cases.Outcome{outcome}); err != nil {
					return unfinished(err)
				}
			}
			return nil
		},
	}
}
