package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"bench/harness/setting"
)

// workerFlags are those of bench worker that are not settings.
type workerFlags struct {
	addr, name, store string
	allowAgents       []string
}

// workerHelp is for the settings that mean something else on a worker than in a run.
var workerHelp = map[string]string{
	"jobs":      "the `number` of machines at one time, for all runs together, or auto",
	"provider":  "offer only this provider",
	"image":     "take only the runs that name this Docker image",
	"allow-net": "private hosts or `ranges` that a run's --allow-net may name",
	"site":      "the `URL` that a run's --site may name",
	"metric":    "a `NAME=COMMAND` that a run's --metric may name",
}

func newWorkerCommand() *cobra.Command {
	var flags runFlags
	var own workerFlags
	cmd := &cobra.Command{
		Use:   "worker --fleet ADDR",
		Short: "Play episodes for the runs of a fleet",
		Long: `Offer this host's providers to every bench run --fleet on a Temporal server.

Models' keys come from this process's environment. TLS, the namespace and Temporal's API
key come from the TEMPORAL_ variables or temporal.toml, as in Temporal's own tools.

SIGTERM or Ctrl-C drains the worker: it finishes its episodes, and exits with 0. A second
signal ends it at once, and its episodes are tried again elsewhere.`,
		Example: `  bench worker --fleet temporal.internal:7233 --jobs 8
  bench worker --fleet temporal.internal:7233 --allow-agent python:/opt/agent.py:Agent`,
		Args: wantArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := flags.options(cmd)
			if err != nil {
				return err
			}
			if own.addr == "" {
				return errors.New("give --fleet HOST:PORT, the address of a Temporal server; scripts/fleet starts one to try")
			}
			if err := enterFleet(cmd); err != nil {
				return err
			}
			return unfinished(own.serve(cmd.Context(), o))
		},
	}
	cmd.Flags().StringVar(&own.addr, "fleet", "", "the Temporal server, as `HOST:PORT`")
	cmd.Flags().StringVar(&own.name, "name", "", "the `host` on this worker's rows (default: the host's name)")
	cmd.Flags().StringVar(&own.store, "store", "", "the `URL` or folder at which this host reaches the runs' store (default: as each run says)")
	cmd.Flags().StringArrayVar(&own.allowAgents, "allow-agent", nil, "a python: or exec: `agent` that a run's --agent may name")
	for _, s := range setting.All() {
		if s.ForWorker() {
			s.Help = cmp.Or(workerHelp[s.Flag], s.Help)
			flags.addSetting(cmd, s)
		}
	}
	return cmd
}
