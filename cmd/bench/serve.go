package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"bench/harness"
	"bench/harness/serve"
	"bench/harness/session"
	"bench/harness/setting"
	"bench/results"
	"bench/results/table"
)

func newServeCommand() *cobra.Command {
	var flags runFlags
	var config serve.Config
	var address string
	var asJSON, untilEOF bool
	cmd := &cobra.Command{
		Use:   "serve [TASK...]",
		Short: "Serve reset and step to a trainer, by OpenEnv's protocol",
		Long: `Serve episodes on OpenEnv's WebSocket, /ws, until Ctrl-C. Each connection is a session, and
each episode gets a fresh machine. A client names a built-in task, one of OSWorld's or one of
the TASKs, or sends a task whole. A reset that names none takes the TASKs in turn.

On any address but loopback, clients must send the token in ` + serve.TokenVariable + `.`,
		Example: `  bench serve --listen 127.0.0.1:8000 --jobs 4 --out runs/train
  bench serve builtin/web --provider browser --max-steps 15`,
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := flags.optionsForAny(cmd, args)
			if err != nil {
				return err
			}
			if config.Idle <= 0 {
				return errors.New("--idle-timeout must be more than 0")
			}
			config.Token, config.Log = os.Getenv(serve.TokenVariable), cmd.ErrOrStderr()
			listener, err := serve.Listen(address, config.Token)
			if err != nil {
				return err
			}
			defer listener.Close()
			ctx, stop := context.WithCancel(cmd.Context())
			defer stop()
			if untilEOF {
				go func() {
					_, _ = io.Copy(io.Discard, cmd.InOrStdin())
					stop()
				}()
			}
			o.OnEvent = func(event harness.Event) { printEnding(cmd.ErrOrStderr(), event) }
			host, err := session.Open(ctx, o, flags.library(cmd))
			if err != nil {
				return unfinished(err)
			}
			o = host.Options()
			out := cmd.OutOrStdout()
			if asJSON {
				err = printJSONLines(out, []map[string]string{{"url": serve.URL(listener)}})
				out = cmd.ErrOrStderr()
			}
			if err == nil {
				fmt.Fprintf(out, "Serving at %s: provider %s, tier %s, up to %s\n", serve.URL(listener), o.Provider, o.Tier, count(o.Jobs, "session"))
				err = serve.Serve(ctx, listener, host, config)
			}
			return unfinished(errors.Join(err, host.Close(), cmd.Context().Err()))
		},
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:0", "the `address` to serve at; port 0 is any that is free")
	flags.addNamed(cmd, "jobs", "the `number` of sessions at one time, or auto; a further client is told that the server is full")
	flags.addNamed(cmd, "spare-memory", "")
	cmd.Flags().DurationVar(&config.Idle, "idle-timeout", serve.DefaultIdle, "end a session that has sent nothing for this long")
	cmd.Flags().BoolVar(&untilEOF, "until-eof", false, "stop when standard input closes, as it does when the program that started bench ends")
	cmd.Flags().BoolVar(&asJSON, "json", false, `print {"url": ...} once ready, and nothing else, on standard output`)
	flags.add(cmd, setting.Screen, setting.Episode, setting.Site, setting.Metric)
	cmd.Flags().Lookup("out").Usage = "a run `folder`, in which each episode is a row; the same command adds to it (default: nothing is kept)"
	flags.addLibrary(cmd)
	flags.add(cmd, setting.Machine, setting.Host)
	return cmd
}

// printEnding prints a line for each episode that ends.
func printEnding(w io.Writer, event harness.Event) {
	ended, ok := event.(harness.EpisodeEnded)
	if !ok {
		return
	}
	row := ended.Row
	line := fmt.Sprintf("%-5s %s (%s, %.1f s)", row.Status, episodeName(ended.EpisodeID), count(row.Steps, "step"), row.Seconds)
	if row.Status == results.Error || row.Status == results.Skip {
		line += ": " + table.Clip(table.Text(row.Reason), 300)
	}
	fmt.Fprintln(w, line)
}
