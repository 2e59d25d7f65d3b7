package slides

import (
	"testing"

	"bench/osworld/evaluate/internal/metrictest"
)

func TestSharedCases(t *testing.T) { metrictest.Shared(t, Metrics, "slides/*") }
