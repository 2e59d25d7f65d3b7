package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"bench/agent/classify"
	"bench/results"
	"bench/results/convert"
	"bench/results/output"
	"bench/results/tally"
)

func newExportCommand() *cobra.Command {
	var out, format string
	var attempt int
	var layout convert.Layout
	cmd := &cobra.Command{
		Use:   "export RUN",
		Short: "Write a run in OSWorld's layout, as ATIF trajectories, or as decisions to train on",
		Long: `Write a run in OSWorld's layout, or as ATIF trajectories. OSWorld's layout has one
result a task, which gets the mean of the task's attempts.

--format decisions writes a JSON line for each request to the classifier, with its
reply and its episode's score: to the file --out, or else to standard output.

` + runHelp,
		Example: `  bench export runs/nightly --out exported
  bench export runs/nightly --format atif --out trajectories
  bench export runs/nightly --format decisions --out decisions.jsonl`,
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
			case "decisions":
				return exportDecisions(cmd, run, rows, out)
			default:
				err = fmt.Errorf("unknown --format %q; use osworld, atif or decisions", format)
			}
			if err != nil {
				return writeStatus(err)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Exported %s to %s.\n%s", count(len(rows), "episode"), out, hint)
			return err
		},
	}
	f := cmd.Flags()
	f.StringVar(&out, "out", "exported", "the new `folder`; for decisions, a file")
	f.StringVar(&format, "format", "osworld", "osworld, atif or decisions")
	f.IntVar(&attempt, "attempt", 0, "only this attempt of each task")
	f.StringVar(&layout.Model, "model", "", "OSWorld's folder for the model (default: the run's label)")
	f.StringVar(&layout.ActionSpace, "action-space", "pyautogui", "OSWorld's folder for the action space")
	f.StringVar(&layout.Observation, "observation-type", "screenshot", "OSWorld's folder for the observation type")
	return cmd
}

func exportDecisions(cmd *cobra.Command, run *results.Run, rows []results.Row, out string) error {
	var n int
	write := func(w io.Writer) (err error) {
		n, err = convert.ExportDecisions(w, run, rows, classify.TargetQuestion)
		return err
	}
	if !cmd.Flags().Changed("out") {
		return write(cmd.OutOrStdout())
	}
	if info, err := os.Stat(out); err == nil && info.IsDir() {
		out = filepath.Join(out, "decisions.jsonl")
	}
	if err := output.Stream(out, write); err != nil {
		return writeStatus(err)
	}
	_, err := fmt.Fprintf(cmd.ErrOrStderr(), "Exported %s to %s.\n", count(n, "decision"), out)
	return err
}
