package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"bench/agent"
	"bench/agent/classify"
	"bench/harness"
	"bench/harness/setting"
	"bench/results/inspect"
	"bench/results/table"
)

func newInspectCommand() *cobra.Command {
	var flags runFlags
	var goal harness.AdHocGoal
	var at inspect.Place
	var out string
	cmd := &cobra.Command{
		Use:   "inspect [GOAL | RUN]",
		Short: "Write the screen with its numbered items, and the exact request; call no model",
		Long: `Write the screen with its numbered items, and the request that a classifier gets. With a run
folder, they are those of a recorded step; else of a live screen. No model is called.`,
		Example: `  bench inspect --provider browser --open ./shop
  bench inspect runs/nightly --task chrome/030eeff7 --step 2`,
		Args: wantArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			at.Run = cmp.Or(args...)
			if _, err := os.Stat(at.Run); err != nil && !cmd.Flags().Changed("step") && !cmd.Flags().Changed("task") {
				o, err := flags.options(cmd)
				if err != nil {
					return err
				}
				if o.Out, err = os.MkdirTemp("", "bench-inspect-"); err != nil {
					return err
				}
				defer os.RemoveAll(o.Out)
				// A dry step records the question that the loop asks.
				goal.Text, o.Act, o.Classifier = cmp.Or(at.Run, "(no goal)"), false, "nobody"
				o.NewClassifier = func() classify.Classifier { return abstainer{} }
				result, err := harness.Do(cmd.Context(), goal, o)
				if err != nil {
					return unfinished(err)
				}
				at.Run = result.Dir
			}
			step, err := inspect.Write(at, out)
			if err != nil {
				return writeStatus(err)
			}
			t := table.Table{Header: []string{"item", "role", "text", "value", "facts"}}
			for _, item := range step.Items {
				t.Add(strconv.Itoa(item.Index), item.Role, table.Clip(item.Text, 60), table.Clip(item.Value, 30), table.Clip(strings.Join(item.Facts, "; "), 40))
			}
			if err := t.Write(cmd.OutOrStdout(), table.Terminal); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s and %s.\n", filepath.Join(out, inspect.ScreenFile), filepath.Join(out, inspect.RequestFile))
			return err
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&out, "out", "inspect", "the `folder` to write to")
	f.StringVar(&at.Task, "task", "", "of a run: the task, or the start of its name")
	f.IntVar(&at.Attempt, "attempt", 1, "of a run: the attempt")
	f.IntVar(&at.Step, "step", 1, "of a run: the step")
	addOpenFlag(cmd, &goal)
	flags.add(cmd, setting.Screen, setting.Machine, setting.Host)
	return cmd
}

// An abstainer answers with the last option, which for the kind of move is to make none.
type abstainer struct{}

func (abstainer) Ask(_ context.Context, r classify.Request) (classify.Reply, error) {
	reply := classify.Reply{Answers: map[string]classify.Answer{}, Usage: agent.Usage{CostUSD: new(0.0)}}
	for _, q := range r.Questions {
		reply.Answers[q.ID] = classify.Pick(q.Options[len(q.Options)-1].Key)
	}
	return reply, nil
}
