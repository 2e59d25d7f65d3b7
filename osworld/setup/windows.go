package setup

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"bench/osworld/internal/param"
	"bench/osworld/machine"
)

type windowParams struct {
	Name    string     `json:"window_name" param:"required"`
	Strict  param.Flag `json:"strict"`
	ByClass param.Flag `json:"by_class"`
}

func activateWindow(p windowParams) (step, error) {
	return onWindow(p, "activated", machine.Windows.ActivateWindow)
}

func closeWindow(p windowParams) (step, error) {
	return onWindow(p, "closed", machine.Windows.CloseWindow)
}

// onWindow makes a step for which a missing window is only a warning: the agent
// may have closed it.
func onWindow(p windowParams, done string, act func(machine.Windows, context.Context, machine.Window) error) (step, error) {
	if p.Name == "" {
		return step{}, errors.New(`"window_name" is empty`)
	}
	return step{needs: can(machine.CanWindows), run: func(ctx context.Context, r *machine.Rig) error {
		err := act(r.Machine.Windows, ctx, machine.Window{Name: p.Name, Strict: bool(p.Strict), ByClass: bool(p.ByClass)})
		if rejected(err) {
			warn(r, "the window %q was not %s: %v", p.Name, done, err)
			return nil
		}
		return err
	}}, nil
}

type pathParams struct {
	Path string `json:"path" param:"required"`
}

// openers are the programs that open files, with their extensions.
var openers = map[string][]string{
	"localc":        {".csv", ".ods", ".xls", ".xlsx"},
	"lowriter":      {".doc", ".docx", ".odt", ".rtf"},
	"loimpress":     {".odp", ".ppt", ".pptx"},
	"gedit":         {".json", ".txt"},
	"gimp":          {".xcf"},
	"google-chrome": {".htm", ".html"},
	"vlc":           {".mkv", ".mp3", ".mp4", ".wav"},
}

// openLimit allows for an office suite that starts in an emulated machine.
const openLimit = 5 * time.Minute

func open(p pathParams) (step, error) {
	needs := can(machine.CanWindows)
	for program, extensions := range openers {
		if slices.Contains(extensions, strings.ToLower(path.Ext(p.Path))) {
			needs.Programs = []string{program}
		}
	}
	if strings.Contains(p.Path, "/") && path.Ext(p.Path) == "" && !strings.Contains(p.Path, "/bin/") {
		needs.Programs = []string{"nautilus"} // a folder
	}
	if strings.Contains(p.Path, `:\`) {
		needs.Programs = []string{"explorer.exe"} // Windows picks the application
	}
	return step{needs: needs, limit: openLimit, run: func(ctx context.Context, r *machine.Rig) error {
		if err := r.Machine.Windows.OpenFile(ctx, p.Path); err != nil {
			return fmt.Errorf("opening %s: %w", p.Path, fileError(err))
		}
		return nil
	}}, nil
}

func changeWallpaper(p pathParams) (step, error) {
	return step{needs: can(machine.CanWindows), run: func(ctx context.Context, r *machine.Rig) error {
		return fileError(r.Machine.Windows.SetWallpaper(ctx, p.Path))
	}}, nil
}
