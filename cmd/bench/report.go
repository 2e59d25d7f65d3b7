package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bench/agent/classify"
	"bench/results/report"
)

func newReportCommand() *cobra.Command {
	var out string
	var only []string
	var megabytes uint16
	cmd := &cobra.Command{
		Use:   "report RUN...",
		Short: "Write runs as one HTML file that works offline",
		Long: `Write the page of bench view as one HTML file that works offline. It holds the steps
of as many episodes as fit, those of failures first.

` + runHelp + `
A folder of several runs stands for them all. Each run is compared with the first.`,
		Example: `  bench report runs/old runs/new --out report.html
  bench report runs/nightly --task chrome/030eeff7 --task 'os/*'`,
		Args: wantArgs(1, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if info, err := os.Stat(out); out == "" || err == nil && info.IsDir() {
				return errors.New("--out must name a file, such as report.html")
			}
			warnings, err := report.Write(cmd.Context(), out, report.Options{
				Runs: args, Tasks: only, Budget: int(megabytes) << 20, TargetOf: classify.TargetQuestion,
			})
			if err != nil {
				return writeStatus(err)
			}
			printWarnings(cmd, warnings)
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\n", out)
			return err
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "report.html", "the `file` to write")
	cmd.Flags().StringSliceVar(&only, "task", nil, "put in only these `tasks`: a name, the start of one, or a glob")
	cmd.Flags().Uint16Var(&megabytes, "max-size", report.DefaultBudget>>20, "the `MiB` of steps and screenshots to hold; failures come first")
	return cmd
}
