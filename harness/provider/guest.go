package provider

import (
	"context"

	"bench/osworld/machine"
)

// A Booter starts machines that run a guest server. The code above the connection
// to that server is shared by all Booters, local or remote.
type Booter interface {
	// Boot is like [Provider.Start], and returns once the guest server answers.
	Boot(ctx context.Context) (Guest, error)
	// Close is like [Provider.Close].
	Close() error
}

// IncidentsPort is not a port of the machine. Dialing it gives a JSON list of the
// [machine.Incident] values that the provider knows of, also after the machine has died.
const IncidentsPort = -1

// A Guest is a booted machine, reached only through its ports.
type Guest interface {
	machine.Ports
	Describe() Description
	// Close is like [Machine.Close].
	Close() error
}
