package desktop

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheOfficeProfileNamesTheInstalledBuild(t *testing.T) {
	root := t.TempDir()
	mark, version := filepath.Join(root, Home, ".config/libreoffice/4/user/extensions/buildid"), filepath.Join(root, "usr/lib/libreoffice/program/versionrc")
	require.NoError(t, prepareOffice(root))
	assert.NoFileExists(t, mark, "LibreOffice is not installed")

	require.NoError(t, os.MkdirAll(filepath.Dir(version), 0o755))
	for _, build := range []string{"40(Build:2)", "a later one"} {
		require.NoError(t, os.WriteFile(version, []byte("[Version]\nbuildid="+build+"\nUpdateUserAgent=(${buildid})\n"), 0o644))
		require.NoError(t, prepareOffice(root))
		got, err := os.ReadFile(mark)
		require.NoError(t, err)
		assert.Equal(t, "40(Build:2)", string(got), "a profile that is there is left alone")
	}
}
