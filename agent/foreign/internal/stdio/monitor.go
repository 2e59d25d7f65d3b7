package stdio

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"bench/agent"
	"bench/agent/clock"
	"bench/agent/internal/service"
	"bench/agent/perceive"
)

// modelService is what errors call the service behind an agent.
const modelService = "the agent's model"

const (
	// The monitor measures time by counting ticks, which a suspended process misses.
	monitorTick = 100 * time.Millisecond
	// A request may take slowFactor times as long as the slowest one that was answered.
	slowFactor = 3
	// maxSilence bounds a request even while the agent has time left.
	maxSilence = 10 * time.Minute
	// An agent that answers while a request has been silent for minAbandoned has given up
	// on it. A younger request may be meant for a later step.
	minAbandoned = time.Second
	// maxRefusals is how often in a row an agent may be refused its key or credit. It
	// may have another to try.
	maxRefusals = 3
	// Past loggedFailures in a row, only one in that many is logged.
	loggedFailures = 100
)

// A monitor follows the requests that an agent makes to its model service in one
// episode. It keeps failed requests and the agent's back-off out of the agent's time.
type monitor struct {
	service.Limits
	// outages counts the agent's episodes that have ended in an outage since any answer.
	outages *atomic.Int32

	// failure is that of the last request, or nil. Failures and refusals count those in a row.
	failure            error
	failures, refusals int

	inFlight int
	// retrying is set from a failure until an answer, or the agent's next message.
	retrying bool
	wait     *clock.Wait // open while a request is in flight, or the agent is retrying

	// outage is the time since the failures began, and silence the time since a request
	// began or last made progress. slowest is the longest silence that ended well.
	outage, silence, slowest time.Duration
}

// resume is called when the agent is asked something.
func (m *monitor) resume(ctx context.Context) {
	if m.wait == nil && (m.inFlight > 0 || m.retrying) {
		m.wait = clock.StartWait(ctx)
	}
}

// pause is called when the agent has answered.
func (m *monitor) pause() {
	if m.inFlight > 0 && m.silence >= minAbandoned && !m.retrying {
		m.failure, m.retrying = fmt.Errorf("no answer in the %v that the agent waited", m.silence), true
	}
	m.settle()
	m.retrying = false
}

func (m *monitor) settle() {
	switch {
	case m.wait == nil:
	case m.retrying:
		m.wait.Refund()
	default:
		m.wait.Charge()
	}
	m.wait = nil
}

// observe records the start or end of a request. Its error ends the episode.
func (m *monitor) observe(ctx context.Context, r request) error {
	defer m.resume(ctx)
	if r.State == "started" {
		if m.inFlight == 0 {
			m.settle()
		}
		m.inFlight++
		return nil
	}
	defer m.settle()
	took := m.silence
	m.inFlight, m.silence = max(0, m.inFlight-1), 0
	status := &service.StatusError{Status: r.Status, Body: r.Body}
	switch {
	case status.NoCredit():
		return m.fail(ctx, r, "the account has no credit: ")
	case status.KeyRefused():
		return m.fail(ctx, r, "the key was refused: ")
	case r.Error != "" || status.Temporary() || r.Status == http.StatusNotFound:
		return m.fail(ctx, r, "")
	case r.Status != 0: // also a 400, which is the agent's own doing
		m.failure, m.failures, m.refusals, m.outage, m.retrying = nil, 0, 0, 0, false
		m.outages.Store(0)
	}
	m.slowest = max(m.slowest, took)
	return nil
}

// fail records a failed request. A refusal is a failure that no wait would cure.
func (m *monitor) fail(ctx context.Context, r request, refusal string) error {
	m.failure, m.retrying = errors.New(refusal+r.describe()), true
	m.failures++
	if refusal != "" {
		m.refusals++
	} else {
		m.refusals = 0
	}
	if m.failures < loggedFailures || m.failures%loggedFailures == 0 {
		clock.Notify(ctx, "a request to %s failed (%d in a row): %v", modelService, m.failures, m.failure)
	}
	if m.refusals >= maxRefusals {
		return m.failure
	}
	return m.checkPatience()
}

// describe leaves out the body, which may repeat a key that bench does not know.
func (r request) describe() string {
	const most = 200
	text := r.Error
	if text == "" {
		text = fmt.Sprintf("status %d", r.Status)
	}
	if r.Host != "" {
		text += " from " + r.Host
	}
	return perceive.Clip(perceive.Squeeze(text), most)
}

// tick counts one monitorTick. Its error ends the episode.
func (m *monitor) tick() error {
	if m.retrying {
		m.outage += monitorTick
	}
	if m.inFlight == 0 {
		return m.checkPatience()
	}
	m.silence += monitorTick
	if m.silence >= max(m.Timeout, slowFactor*m.slowest) && (m.silence >= maxSilence || m.wait.Overdue()) {
		m.failure = fmt.Errorf("no answer within %v (%s sets the limit)", m.silence, service.TimeoutVariable)
		m.retrying, m.refusals = true, 0
		return m.failure
	}
	return nil
}

func (m *monitor) checkPatience() error {
	if m.outage < m.Patience {
		return nil
	}
	m.failure = fmt.Errorf("still failing after %v (%s sets the limit): %w", m.outage, service.PatienceVariable, m.failure)
	return m.failure
}

// blame returns the error for an episode that ended with err, or with none. If the last
// request failed, the service is to blame, whatever the agent made of it.
func (m *monitor) blame(err error) error {
	failure := m.failure
	reported, isService := errors.AsType[*agent.ServiceError](err)
	halt, isHalt := errors.AsType[*agent.Halt](err)
	switch {
	case isService && reported.Service != modelService, isHalt && halt.Stop != agent.TimeLimit,
		errors.Is(err, context.Canceled), errors.Is(err, agent.ErrCostLimit):
		return err
	case failure == nil && isService:
		failure = reported.Err
	case failure == nil:
		return err
	}
	fatal := m.refusals > 0
	if inARow := m.outages.Add(1); inARow >= service.MaxOutages {
		failure, fatal = fmt.Errorf("%d episodes in a row got no answer: %w", inARow, failure), true
	}
	return &agent.ServiceError{Service: modelService, Err: failure, Fatal: fatal}
}
