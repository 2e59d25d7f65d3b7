package remote

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"bench/harness/provider"
)

// A Backend is a provider whose machines run a guest server.
type Backend struct {
	provider.Kind
	// OpenBooter replaces the Kind's Open on the remote host.
	OpenBooter func(context.Context, provider.Config) (provider.Booter, error)
}

// ServeIfRequested serves the back ends and exits, if [Connect] started this process.
// Otherwise it returns at once.
func ServeIfRequested(backends map[string]Backend) {
	if len(os.Args) != 2 || os.Args[1] != serverArg {
		return
	}
	// By default, any of these would end the process before it has cleaned up.
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	fmt.Printf("\n%s\n", greeting)
	if err := serve(ctx, join(os.Stdin, os.Stdout), backends); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
