package stdio

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"bench/agent"
	"bench/agent/clock"
	"bench/agent/internal/service"
)

// An event is a message that an agent sends after a delay.
type event struct {
	after time.Duration
	keys  string
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }

func TestTheClockOfAnAgentThatCallsAModel(t *testing.T) {
	const (
		started  = `"type":"request","state":"started"`
		limited  = `"type":"request","state":"ended","status":429`
		answered = `"type":"request","state":"ended","status":200`
		chunk    = `"type":"request","state":"ended"`
		actions  = `"type":"actions"`
		second   = time.Second
	)
	for name, c := range map[string]struct {
		limit  time.Duration
		events []event
		want   string // "" for an answer in time
		took   time.Duration
	}{
		"back-off": {20 * second, []event{
			{0, started}, {30 * second, limited}, {time.Minute, started}, {15 * second, answered}, {second, actions},
		}, "", 106 * second},
		"slow after back-off": {20 * second, []event{{0, started}, {0, limited}, {second, started}, {25 * second, answered}}, "time", 26 * second},
		"slow stream":         {20 * second, []event{{0, started}, {0, answered}, {0, started}, {25 * second, chunk}}, "time", 25 * second},
		"hangs by itself":     {20 * second, []event{{0, started}, {second, answered}}, "time", 20 * second},
		"silent":              {20 * second, []event{{0, started}}, "no answer within 1m30s", 90 * second},
		"silent, with time":   {time.Hour, []event{{0, started}}, "no answer within 10m0s", 10 * time.Minute},
		"always this slow": {3 * time.Minute, []event{
			{0, started}, {2 * time.Minute, answered}, {0, started}, {2 * time.Minute, answered},
		}, "time", 4 * time.Minute},
		"abandoned":      {20 * second, []event{{0, started}, {5*second + monitorTick/2, actions}}, "no answer in the 5s", 5*second + monitorTick/2},
		"never recovers": {20 * second, []event{{0, started}, {0, limited}}, "still failing after 3m0s", 3 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				ctx, cancel := clock.WithLimit(t.Context(), c.limit, errors.New("time is up"), io.Discard)
				defer cancel()
				m := &monitor{Limits: service.Limits{Timeout: 90 * second, Patience: 3 * time.Minute}, outages: new(atomic.Int32)}
				conn := &conn{stdin: discard{io.Discard}, messages: make(chan []byte), requests: m}
				go func() {
					for _, e := range c.events {
						time.Sleep(e.after)
						conn.messages <- []byte(`{"bench":1,` + e.keys + "}")
					}
				}()
				_, err := conn.ask(ctx, nil, "actions")
				err = m.blame(err)
				switch c.want {
				case "":
					assert.NoError(t, errors.Join(err, ctx.Err()))
				case "time":
					assert.Equal(t, context.DeadlineExceeded, err)
				default:
					assert.ErrorAs(t, err, new(*agent.ServiceError))
					assert.ErrorContains(t, err, c.want)
				}
				assert.Equal(t, c.took, time.Since(start))
			})
		})
	}
}
