package booted

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"bench/harness/provider"
	"bench/osworld/machine"
)

// storedLimit bounds the request for the incidents that the guest's provider has stored.
const storedLimit = 5 * time.Second

// Incidents implements [machine.Monitor]. The guest server has the latest, and the
// provider has those from before the server died or froze.
func (m *Machine) Incidents(ctx context.Context) ([]machine.Incident, error) {
	stored := m.storedIncidents(ctx)
	if slices.ContainsFunc(stored, func(i machine.Incident) bool { return i.Fatal }) {
		return stored, nil
	}
	incidents, err := m.Machine.Incidents(ctx)
	if err == nil {
		return incidents, nil
	}
	stored = m.storedIncidents(ctx)
	if len(stored) == 0 {
		return nil, err
	}
	return stored, nil
}

// storedIncidents returns nil if the provider has none or does not answer. It works after ctx has ended.
func (m *Machine) storedIncidents(ctx context.Context) (incidents []machine.Incident) {
	if !m.about.StoresIncidents {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storedLimit)
	defer cancel()
	conn, err := m.guest.Dial(ctx, provider.IncidentsPort)
	if err != nil {
		return nil
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	if json.NewDecoder(conn).Decode(&incidents) != nil {
		return nil
	}
	return incidents
}
