package guest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAListingOfBranchingLinksEnds(t *testing.T) {
	dir := t.TempDir()
	addLinkAndList := func(name string) error {
		require.NoError(t, os.Symlink(".", filepath.Join(dir, name)))
		body := strings.NewReader(fmt.Sprintf(`{"path": %q}`, dir))
		return listDirectory(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/list_directory", body))
	}
	assert.NoError(t, addLinkAndList("a"), "the system ends a single cycle")
	assert.ErrorContains(t, addLinkAndList("b"), "more than 50000 entries")
}
