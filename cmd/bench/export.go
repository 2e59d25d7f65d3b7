package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"bench/results"
	"bench/results/convert"
	"bench/results/tally"
)

func newExportCommand() *cobra.Command {
	var out, format string
	var attempt int
	var layout convert.Layout
	cmd := &cobra.Command{
		Use:   "export RUN",
		Short: "Write a run in OSWorld's layout, or as ATIF trajectories",
		Long: `Write a run in OSWorld's layout, or as ATIF trajectories. OSWorld's layout has one
result a task, which gets the mean of the task's attempts.

` + runHelp,
		Example: `  bench export runs/nightly --out exported
  bench export runs/nightly --format atif --out trajectories`,
		Args: wantArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := results.Open(args[0])
			if err != nil {
				return err
			}
			printWarnings(cmd, tally.Collect(run.Rows).Warnings(run))
			rows, err := convert.Episodes(run, attempt)
			if err != nil {
				return err
			}
			var hint string
			switch format {
			case "osworld":
				layout, err = convert.ExportOSWorld(run, rows, out, layout)
				hint = fmt.Sprintf("In OSWorld: python show_result.py --result_dir %s --action_space %s --observation_type %s --model %s\n",
					out, layout.ActionSpace, layout.Observation, layout.Model)
			case "atif":
				err = convert.ExportATIF(run, rows, out)
			default:
				err = fmt.Errorf("unknown --format %q; use osworld or atif", format)
			}
			if err != nil {
				return writeStatus(err)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Exported %s to %s.\n%s", count(len(rows), "episode"), out, hint)
			return err
		},
	}
	f := cmd.Flags()
	f.StringVar(&out, "out", "exported", "the new `folder`")
	f.StringVar(&format, "format", "osworld", "osworld or atif")
	f.IntVar(&attempt, "attempt", 0, "only this attempt of each task")
	f.StringVar(&layout.Model, "model", "", "OSWorld's folder for the model (default: the run's label)")
	f.StringVar(&layout.ActionSpace, "action-space", "pyautogui", "OSWorld's folder for the action space")
	f.StringVar(&layout.Observation, "observation-type", "screenshot", "OSWorld's folder for the observation type")
	return cmd
}
