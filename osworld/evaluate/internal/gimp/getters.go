package gimp

import (
	"context"
	"time"

	"bench/agent/clock"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/internal/place"
	"bench/osworld/machine"
)

// Getters are this package's getters.
var Getters = getter.Set{"gimp_config_file": getter.From(configFile)}

// quitLimit is how long GIMP gets to quit, which is when it writes its settings.
// Tasks tell it to in their postconfig.
const quitLimit = 10 * time.Second

func configFile(p struct {
	Name string `json:"file_name" param:"required"`
	Dest string `json:"dest" param:"required"`
}) (getter.Getter, error) {
	return getter.Getter{
		Needs: machine.Needs{Abilities: []machine.Ability{machine.CanCommands, machine.CanFiles}, Programs: []string{"gimp"}},
		Get: func(ctx context.Context, s *getter.State) (any, error) {
			if s.Pace != machine.Official && s.System != machine.SystemWindows {
				if _, err := clock.Poll(ctx, quitLimit, 100*time.Millisecond, func() (bool, error) {
					running, err := s.Running(ctx, "gimp(-[0-9.]+)?")
					return len(running) == 0, err
				}); err != nil {
					return nil, err
				}
			}
			return s.CopyFrom(ctx, place.GIMP, p.Name, p.Dest)
		},
	}, getter.CheckDest(p.Dest)
}
