// Speed measures the harness on a real desktop. It is run by scripts/speed.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"bench/results/table"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := command().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

// settings are the flags.
type settings struct {
	against, server, osworld, task, screen, other string
	rounds, episodes, actions, tasks              int
	// spareMemory is the value of --spare-memory.
	spareMemory string
	seed        uint64
}

func command() *cobra.Command {
	var s settings
	mode := func(name, short string, run func(context.Context, settings, io.Writer) error) *cobra.Command {
		return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, SilenceUsage: true, RunE: func(cmd *cobra.Command, _ []string) error {
			if min(s.rounds, s.episodes, s.actions, s.tasks) < 1 {
				return fmt.Errorf("a count must be at least 1; see %s --help", cmd.CommandPath())
			}
			return run(cmd.Context(), s, cmd.OutOrStdout())
		}}
	}
	root := mode("speed", "Time a step on three screens, against another guest server or pace", compareSteps)
	root.Flags().StringVar(&s.screen, "screen", "", "only this one: settings, table or calc")
	paces := mode("paces", "Time an episode by phase at both paces, and find its peak memory", comparePaces)
	for _, cmd := range []*cobra.Command{root, paces} {
		cmd.Flags().StringVar(&s.against, "against", "", "the `URL` of a guest server in a fresh machine, as for --provider attach")
	}
	root.Flags().StringVar(&s.server, "server", "", "the `folder` of OSWorld's server, to run in the sandbox")
	root.MarkFlagsMutuallyExclusive("against", "server")
	proved := mode("proved", "Time proved tasks of every application at both paces", compareProved)
	proved.Flags().IntVar(&s.tasks, "tasks", 20, "how many tasks")
	reset := mode("reset", "Time a reset with a spare machine and without", compareResets)
	web := mode("web", "Time ten web tasks against another build of bench", compareWeb)
	web.Flags().StringVar(&s.other, "other", "", "the `file` of that build")
	for _, cmd := range []*cobra.Command{root, paces, reset, web} {
		cmd.Flags().IntVar(&s.rounds, "rounds", 7, "how many times to take the median of")
	}
	stale := mode("stale", "Look for stale screens, with one processor kept busy", checkStale)
	stale.Flags().IntVar(&s.actions, "actions", 200, "how many actions")
	stale.Flags().Uint64Var(&s.seed, "seed", 1, "the seed of their kinds and delays")
	soak := mode("soak", "Follow memory, open files and time over many episodes", soak)
	soak.Flags().IntVar(&s.episodes, "episodes", 300, "how many episodes")
	for _, cmd := range []*cobra.Command{paces, reset, soak} {
		cmd.Flags().StringVar(&s.task, "task", "", "a task with a solution, in place of the mode's own")
	}
	for _, cmd := range []*cobra.Command{paces, proved, reset, soak} {
		cmd.Flags().StringVar(&s.osworld, "osworld", os.Getenv("BENCH_OSWORLD"), "a checkout of OSWorld, as for bench")
	}
	root.AddCommand(paces, proved, reset, web, stale, soak)
	root.CompletionOptions.DisableDefaultCmd = true
	return root
}

func median[T time.Duration | float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func milliseconds(d time.Duration) string { return fmt.Sprint(d.Milliseconds(), " ms") }

func mebibytes(bytes int) string { return fmt.Sprint(bytes>>20, " MiB") }

func show(w io.Writer, t table.Table) error { return t.Write(w, table.Terminal) }
