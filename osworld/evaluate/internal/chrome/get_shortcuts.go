package chrome

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/internal/place"
	"bench/osworld/machine"
)

var shortcutExtensions = map[string]string{machine.SystemWindows: ".lnk", machine.SystemMac: ".webloc"}

// shortcuts gives the content of each launcher on the desktop, by its file's name.
var shortcuts = getter.Getter{Needs: getter.Can(machine.CanFiles, machine.CanCommands), Late: getter.LateIn(place.Desktop, "", ""), Get: func(ctx context.Context, s *getter.State) (any, error) {
	folder, err := desktopFolder(ctx, s)
	if err != nil {
		return nil, err
	}
	desktop, err := s.Machine.Files.List(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) || getter.Rejected(err) {
		return nil, getter.Zerof("%s is not a folder", folder)
	}
	found, size := map[string]any{}, 0
	for _, entry := range desktop.Children {
		if entry.Type != "file" || !strings.HasSuffix(entry.Name, cmp.Or(shortcutExtensions[s.System], ".desktop")) {
			continue
		}
		content, ok, err := s.Read(ctx, place.Desktop, entry.Name)
		if err != nil {
			return nil, err
		}
		size += len(content)
		if size > getter.MaxText {
			return nil, getter.Zerof("the desktop's launchers are larger than the limit of %d MiB", getter.MaxText>>20)
		}
		if ok {
			found[entry.Name] = string(content)
		}
	}
	return found, err
}}

// desktopFolder spells out the desktop's path, since OSWorld's server lists no "~".
func desktopFolder(ctx context.Context, s *getter.State) (string, error) {
	line := `echo "$HOME"`
	if s.System == machine.SystemWindows {
		line = "echo %USERPROFILE%"
	}
	out, err := s.Machine.Commands.Exec(ctx, machine.Command{Line: line, Shell: true})
	if err != nil {
		return "", fmt.Errorf("asking for the home folder: %w", err)
	}
	return strings.Replace(place.Desktop.Paths(s.System, "")[0], "~", strings.TrimSpace(out.Stdout), 1), nil
}
