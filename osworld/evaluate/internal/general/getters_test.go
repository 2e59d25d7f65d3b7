package general

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"bench/osworld/evaluate/internal/gettertest"
)

func TestWithoutAMachine(t *testing.T) {
	b := gettertest.New(t, nil, Getters)
	assert.Equal(t, []any{int64(1), 1.0}, b.Get(t, "rule", `"rules": [1, 1.0]`))
	assert.Equal(t, "60", b.Get(t, "time_diff_range", `"diff_range_in_minutes": "60"`))
}
