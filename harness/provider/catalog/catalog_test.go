package catalog

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"bench/harness/provider"
)

func TestTableNamesOnlyRealFlags(t *testing.T) {
	for _, e := range table {
		for _, flag := range e.flags {
			assert.Contains(t, optionalFlags(provider.Config{}), flag, e.name)
		}
	}
}

func TestEachProviderHasTheFunctionsThatAreAlwaysCalled(t *testing.T) {
	for _, e := range table {
		assert.NotNil(t, e.kind.Offer, e.name)
		assert.NotNil(t, e.kind.Open, e.name)
		assert.NotNil(t, e.kind.Doctor, e.name)
	}
}

func TestOpenWarnsOfIgnoredSettings(t *testing.T) {
	t.Setenv("BENCH_ACCEL", "tcg")
	var out strings.Builder
	_, err := Place{}.Kind("attach").Open(t.Context(), provider.Config{URL: "ftp://bad", Disk: "a.qcow2", Accel: "tcg", Progress: &out})
	assert.ErrorContains(t, err, "--url")
	assert.Equal(t, "warning: provider attach ignores --disk\n", out.String())
}
