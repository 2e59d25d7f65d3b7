package osworld

import (
	"context"

	"bench/osworld/internal/wire"
	"bench/osworld/machine"
)

// Incidents implements [machine.Monitor]. It needs our server.
func (m *Machine) Incidents(ctx context.Context) (incidents []machine.Incident, err error) {
	err = m.call(ctx, get(wire.IncidentsRoute), intoJSON(&incidents))
	return incidents, err
}
