package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"bench/results/convert"
	"bench/results/table"
)

func newImportCommand() *cobra.Command {
	var out, provider string
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Turn OSWorld's or typesafe-computer-use's results into run folders",
		Long: `Turn another harness's results into run folders. PATH is a folder with OSWorld's
results at any depth, a file of typesafe-computer-use's rows, or a folder of such
files. One run goes to --out itself, and several to a folder each within it.`,
		Example: `  bench import OSWorld/results --out runs/imported`,
		Args:    wantArgs(1, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			var runs []*convert.Imported
			for _, path := range args {
				found, err := convert.Find(path, provider)
				if err != nil {
					return err
				}
				runs = append(runs, found...)
			}
			dirs, err := convert.Import(runs, out)
			if err != nil {
				return writeStatus(err)
			}
			for i, run := range runs {
				printWarnings(cmd, run.Warnings)
				fmt.Fprintf(cmd.OutOrStdout(), "Imported %s from %s into %s.\n", count(len(run.Rows), "row"), table.Text(run.Source), dirs[i])
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&out, "out", filepath.Join("runs", "imported"), "the new `folder`")
	cmd.Flags().StringVar(&provider, "provider", "", "the provider to put on the rows (default: what the source says, else osworld)")
	return cmd
}
