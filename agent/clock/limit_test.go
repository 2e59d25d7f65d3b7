package clock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
)

var errTimeUp = errors.New("time is up")

func TestALimitCountsOnlyTheAgentsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := WithLimit(t.Context(), 20*time.Second, errTimeUp, io.Discard)
		defer cancel()
		derived, cancelDerived := context.WithCancel(ctx)
		defer cancelDerived()

		answered := StartWait(ctx)
		time.Sleep(5 * time.Second)
		answered.Charge()
		failed, overlapping := StartWait(ctx), StartWait(ctx)
		assert.False(t, failed.Overdue())
		time.Sleep(time.Minute)
		assert.True(t, failed.Overdue())
		failed.Refund()
		overlapping.Refund()

		<-derived.Done()
		assert.Equal(t, 80*time.Second, time.Since(start))
		for _, c := range []context.Context{ctx, derived} {
			assert.Equal(t, context.DeadlineExceeded, c.Err())
			assert.Equal(t, errTimeUp, context.Cause(c))
		}
	})
}

func TestALateAnswerEndsTheTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := WithLimit(t.Context(), time.Second, errTimeUp, io.Discard)
		defer cancel()
		w := StartWait(ctx)
		time.Sleep(time.Minute)
		require.NoError(t, ctx.Err())
		w.Charge()
		assert.Equal(t, errTimeUp, context.Cause(ctx))
	})
}

func TestWaitsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := WithLimit(t.Context(), time.Minute, errTimeUp, io.Discard)
		defer cancel()
		for ctx.Err() == nil {
			w := StartWait(ctx)
			_ = Sleep(ctx, 7*time.Minute)
			w.Refund()
		}
		assert.Equal(t, time.Minute+MaxWait, time.Since(start))
		assert.ErrorAs(t, context.Cause(ctx), new(*agent.ServiceError))
	})
}

func TestACanceledTurnIsNotOutOfTime(t *testing.T) {
	parent, interrupt := context.WithCancel(t.Context())
	ctx, cancel := WithLimit(parent, time.Hour, errTimeUp, io.Discard)
	defer cancel()
	interrupt()
	assert.Equal(t, context.Canceled, ctx.Err())
	assert.Equal(t, context.Canceled, context.Cause(ctx))
}

func TestAComputersSleepIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		var told []string
		ctx := WithNotifier(t.Context(), func(text string) { told = append(told, text) })
		ctx, cancel := WithLimit(ctx, time.Minute, errTimeUp, &log)
		defer cancel()
		timer := ctx.Value(timerKey{}).(*timer)
		timer.update(func() { timer.advance(0, time.Hour) })
		require.NoError(t, ctx.Err())
		assert.Equal(t, time.Hour, Suspended(ctx))
		assert.Contains(t, log.String(), "suspended for 1h0m0s")
		assert.Equal(t, []string{strings.TrimSpace(log.String())}, told)
	})
}

func TestAStoppedProcessKeepsItsTime(t *testing.T) {
	const variable, limit = "BENCH_TEST_STOP", 3 * time.Second
	if os.Getenv(variable) != "" {
		turn, cancel := WithLimit(t.Context(), limit, errTimeUp, os.Stdout)
		defer cancel()
		call, cancelCall := WithTimeout(turn, limit)
		defer cancelCall()
		start := time.Now()
		require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGSTOP))
		for time.Since(start) < limit {
			time.Sleep(10 * time.Millisecond)
		}
		fmt.Println("suspended:", Suspended(call) > 0, Suspended(turn) > 0, "error:", call.Err())
		return
	}
	var out strings.Builder
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env, child.Stdout = append(os.Environ(), variable+"=1"), &out
	require.NoError(t, child.Start())
	_, err := syscall.Wait4(child.Process.Pid, nil, syscall.WUNTRACED, nil)
	for errors.Is(err, syscall.EINTR) {
		_, err = syscall.Wait4(child.Process.Pid, nil, syscall.WUNTRACED, nil)
	}
	require.NoError(t, err)
	time.Sleep(limit + tick)
	require.NoError(t, child.Process.Signal(syscall.SIGCONT))
	require.NoError(t, child.Wait(), out.String())
	assert.Contains(t, out.String(), "bench was suspended for")
	assert.Contains(t, out.String(), "suspended: true true error: <nil>")
}
