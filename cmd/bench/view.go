package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"bench/agent/classify"
	"bench/results/report"
)

func newViewCommand() *cobra.Command {
	var asJSON bool
	var port uint16
	cmd := &cobra.Command{
		Use:   "view [RUN...]",
		Short: "Show runs as a local page, live while they go on",
		Long: `Show runs as a page on this computer: scores, comparisons, and every episode step by
step. While a run goes on, in any process, the page shows each machine's screen.
With no RUN it follows the newest runs in ./runs. Ctrl-C ends it.

` + runHelp + `
A folder of several runs stands for them all. Each run is compared with the first.`,
		Example: `  bench view
  bench view runs/old runs/new`,
		RunE: func(cmd *cobra.Command, args []string) error {
			handler, err := report.NewServer(args, classify.TargetQuestion)
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
			if err != nil {
				return fmt.Errorf("%w; choose another --port", err)
			}
			defer listener.Close()
			url := "http://" + listener.Addr().String()
			if asJSON {
				err = printJSONLines(cmd.OutOrStdout(), []map[string]string{{"url": url}})
			} else {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "The page is at %s until Ctrl-C.\n", url)
				openInBrowser(url)
			}
			if err != nil {
				return err
			}
			server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
			defer context.AfterFunc(cmd.Context(), func() { server.Close() })()
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return unfinished(err)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, `print {"url": ...} as one line, and open no browser`)
	cmd.Flags().Uint16Var(&port, "port", 0, "the `port` on 127.0.0.1, so that links last (default: any free one)")
	return cmd
}

// openInBrowser does nothing on a computer without one, where the printed address has to do.
func openInBrowser(url string) {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	cmd := exec.Command(opener, url)
	// In a group of its own, a browser that this starts outlives Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	go func() { _ = cmd.Run() }()
}
