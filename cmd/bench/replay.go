package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"bench/agent/classify/replay"
	"bench/agent/loop"
	"bench/harness/redecide"
	"bench/harness/setting"
	"bench/results/table"
)

func newReplayCommand() *cobra.Command {
	var flags runFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "replay RUN --classifier X",
		Short: "Put a run's recorded questions to another classifier, with no machine",
		Long: `Put a run's recorded questions to another classifier, with no machine, and report how far it
agrees. In a run of the reference solutions the recorded answers are known to work.`,
		Args: wantArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := flags.options(cmd)
			if err != nil {
				return err
			}
			trials, err := redecide.Run(cmd.Context(), args[0], o)
			if len(trials) == 0 {
				return cmp.Or(unfinished(err), fmt.Errorf("%s holds no recorded decisions; give the folder of a run of the loop", args[0]))
			}
			agreement := replay.Summarize(trials)
			if i := slices.IndexFunc(trials, func(t replay.Trial) bool { return t.Error != "" }); i >= 0 {
				err = errors.Join(err, fmt.Errorf("%s got no answer, the first: %s", count(agreement.Errors, "question"), trials[i].Error))
			}
			if asJSON {
				return unfinished(errors.Join(err, printJSONLines(cmd.OutOrStdout(), []replay.Agreement{agreement})))
			}
			return unfinished(errors.Join(err, printAgreement(cmd.OutOrStdout(), agreement)))
		},
	}
	cmd.Flags().StringArrayVar(&flags.Classifiers, "classifier", nil, "baseline, random, systemone[:MODEL][@URL] or openai:MODEL[@URL]")
	flags.add(cmd, setting.Spending)
	cmd.Flags().IntVarP(&flags.Jobs, "jobs", "j", 1, "questions at one time")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as one JSON line")
	return cmd
}

func printAgreement(w io.Writer, a replay.Agreement) error {
	if a.Decisions == 0 {
		return nil
	}
	share := func(part, whole int) string {
		if whole == 0 {
			return ""
		}
		return fmt.Sprintf("%.1f%% (%d of %d)", 100*float64(part)/float64(whole), part, whole)
	}
	flipped := table.Table{Title: "Steps that flipped", Header: []string{"task", "attempt", "step", "recorded", "now", "confidence"}}
	for _, t := range a.Flipped {
		flipped.Add(t.Task, strconv.Itoa(t.Attempt), strconv.Itoa(t.Step), table.Clip(t.Was, 44), table.Clip(t.Now, 44), fmt.Sprintf("%.2f", t.Confidence))
	}
	calibration := table.Table{Title: fmt.Sprintf("Calibration (mean gap %.2f)", a.CalibrationError), Header: []string{"confidence", "mean", "agreed"}}
	for _, b := range a.Calibration {
		if b.Decisions > 0 {
			calibration.Add(fmt.Sprintf("%.1f to %.1f", b.From, b.To), fmt.Sprintf("%.2f", b.MeanConfidence), share(b.Agreed, b.Decisions))
		}
	}
	gates := table.Table{Title: "What each gate would let through", Header: []string{"--min-confidence", "let through", "of those, agreed", ""}}
	advice := fmt.Sprintf("Keep --min-confidence %v, the default: no other gate does better on these decisions.", loop.DefaultGate)
	best := loop.DefaultGate
	if a.MinConfidence != nil {
		best = *a.MinConfidence
		advice = fmt.Sprintf("Run with --min-confidence %v: it lets through the most decisions that agree, less those that do not.", best)
	}
	for _, b := range a.Gates {
		note := ""
		if b.From == best {
			note = "recommended"
		}
		gates.Add(fmt.Sprintf("%.1f", b.From), share(b.Decisions, a.Decisions), share(b.Agreed, b.Decisions), note)
	}
	for _, t := range []table.Table{flipped, calibration, gates} {
		if len(t.Rows) > 0 {
			if err := t.Write(w, table.Terminal); err != nil {
				return err
			}
		}
	}
	cost := "unknown"
	if a.CostUSD != nil {
		cost = fmt.Sprintf("$%.4f", *a.CostUSD)
	}
	_, err := fmt.Fprintf(w, "Agreement %s. Latency: median %.3f s, 95th percentile %.3f s. Cost %s.\n%s\n",
		share(a.Agreed, a.Decisions), a.MedianSeconds, a.P95Seconds, cost, advice)
	return err
}
