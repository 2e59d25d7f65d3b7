package desktop

import (
	"os"
	"path/filepath"
	"regexp"
)

var officeBuild = regexp.MustCompile(`(?m)^buildid=(.+)$`)

// prepareOffice marks the user's LibreOffice profile as made by the build that is installed.
// Otherwise LibreOffice empties its extension cache at its first start, and then starts again.
func prepareOffice(root string) error {
	version, _ := os.ReadFile(filepath.Join(root, "/usr/lib/libreoffice/program/versionrc")) // it may not be installed
	build, dir := officeBuild.FindSubmatch(version), filepath.Join(root, Home, ".config/libreoffice/4/user/extensions")
	if build == nil || exists(dir)() {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "buildid"), build[1], 0o644)
}
