package service

import (
	"fmt"
	"strings"
	"time"
)

// The variables that change [Limits].
const (
	TimeoutVariable  = "BENCH_MODEL_TIMEOUT"
	PatienceVariable = "BENCH_MODEL_PATIENCE"
)

const (
	// ChatTimeout is the default timeout for a language model.
	ChatTimeout     = 90 * time.Second
	defaultPatience = 3 * time.Minute
)

// Limits say how long to wait for a service.
type Limits struct {
	// Timeout bounds each try.
	Timeout time.Duration
	// Patience is how long one call goes on trying while the service fails.
	Patience time.Duration
}

// ReadLimits returns the limits that the variables set, with timeout as the default Timeout.
func ReadLimits(getenv func(string) string, timeout time.Duration) (Limits, error) {
	timeout, err := readDuration(getenv, TimeoutVariable, timeout)
	if err != nil {
		return Limits{}, err
	}
	patience, err := readDuration(getenv, PatienceVariable, defaultPatience)
	return Limits{timeout, patience}, err
}

func readDuration(getenv func(string) string, name string, fallback time.Duration) (time.Duration, error) {
	text := strings.TrimSpace(getenv(name))
	if text == "" {
		return fallback, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%s is %q: give a time such as 30s", name, text)
	}
	return d, nil
}
