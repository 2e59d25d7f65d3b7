package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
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
	var number int
	cmd := &cobra.Command{
		Use:   "inspect [GOAL | RUN]",
		Short: "Write the screen with its numbered items, and the exact request; call no model",
		Long: `Write the screen with its numbered items, and the request that a classifier gets. With a run
folder, they are those of a recorded step, whose move and probabilities are printed too; else
of a live screen. No model is called.`,
		Example: `  bench inspect --provider browser --open ./shop
  bench inspect runs/nightly --task chrome/030eeff7 --step 2`,
		Args: wantArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			at.Run = cmp.Or(args...)
			if cmd.Flags().Changed("step") {
				at.Step = &number
			}
			_, absent := os.Stat(at.Run)
			live := absent != nil && at.Step == nil && !cmd.Flags().Changed("task")
			if live {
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
			step, err := inspect.Find(at)
			if err != nil {
				return err
			}
			files, err := step.Write(out)
			if err != nil {
				return writeStatus(err)
			}
			page := step.Page(classify.TargetQuestion)
			if live { // nobody decided anything
				page = table.Page{Tables: []table.Table{step.ItemTable()}}
			}
			if err := page.Write(cmd.OutOrStdout(), table.Terminal); err != nil || len(files) == 0 {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\n", strings.Join(files, " and "))
			return err
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&out, "out", "inspect", "the `folder` to write to")
	f.StringVar(&at.Task, "task", "", "of a run: the task, or the start of its name")
	f.IntVar(&at.Attempt, "attempt", 1, "of a run: the attempt")
	f.IntVar(&number, "step", 1, "of a run: the step")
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
