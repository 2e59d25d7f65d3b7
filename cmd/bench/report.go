package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bench/results"
	"bench/results/report"
)

func newReportCommand() *cobra.Command {
	var out string
	var megabytes uint16
	cmd := &cobra.Command{
		Use:   "report RUN...",
		Short: "Write runs as one HTML file that works offline",
		Long: `Write one HTML file that works offline: tables and plots, and each episode step by
step. The first two runs are compared, and their episodes stand side by side.

` + runHelp,
		Example: `  bench report runs/old runs/new --out report.html`,
		Args:    wantArgs(1, 0),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if info, err := os.Stat(out); out == "" || err == nil && info.IsDir() {
				return errors.New("--out must name a file, such as report.html")
			}
			runs := make([]*results.Run, len(args))
			for i, name := range args {
				if runs[i], err = results.Open(name); err != nil {
					return err
				}
			}
			warnings, err := report.Write(cmd.Context(), out, runs, int(megabytes)<<20)
			if err != nil {
				return writeStatus(err)
			}
			printWarnings(cmd, warnings)
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\n", out)
			return err
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "report.html", "the `file` to write")
	cmd.Flags().Uint16Var(&megabytes, "max-size", report.DefaultBudget>>20, "the `MiB` of steps and screenshots to hold; failures come first")
	return cmd
}
