package chrome

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/internal/place"
	"bench/osworld/machine"
)

const (
	// process is the name by which tasks end Chrome.
	process         = "chrome"
	preferencesFile = "Default/Preferences"
	bookmarksFile   = "Default/Bookmarks"
)

var (
	readsProfile    = getter.Can(machine.CanFiles)
	latePreferences = getter.LateIn(place.Chrome, preferencesFile, process)
)

// readJSON returns a file of the profile, or nil if there is none.
func readJSON(ctx context.Context, s *getter.State, name string) (any, error) {
	data, found, err := s.Read(ctx, place.Chrome, name)
	if !found {
		return nil, err
	}
	value, err := py.ParseJSON(data)
	if _, ok := value.(map[string]any); !ok {
		return nil, damaged(ctx, s, name, int64(len(data)), fmt.Errorf("the machine gave %.40q as Chrome's %s, which is not a JSON object", data, name))
	}
	return value, err
}

// damaged marks err as [getter.Broken] if a command confirms that the profile's file has
// the size that arrived. Otherwise the server sent something else, and the rig is at fault.
func damaged(ctx context.Context, s *getter.State, name string, size int64, err error) error {
	for _, path := range place.Chrome.Paths(s.System, name) {
		if printed(ctx, s, `wc -c < "$HOME`+strings.TrimPrefix(path, "~")+`"`) == fmt.Sprint(size) {
			return &getter.Broken{Err: err}
		}
	}
	return err
}

// printed returns the output of a shell line, or "" if the machine cannot run it.
func printed(ctx context.Context, s *getter.State, line string) string {
	if s.Machine.Commands == nil {
		return ""
	}
	out, _ := s.Machine.Commands.Exec(ctx, machine.Command{Line: line, Shell: true}) // a failure prints nothing
	return strings.TrimSpace(out.Stdout)
}

func readPreferences(ctx context.Context, s *getter.State) (any, error) {
	prefs, err := readJSON(ctx, s, preferencesFile)
	if prefs != nil || err != nil {
		return prefs, err
	}
	// An agent can delete a profile, but Chrome's own state outlives that.
	_, ran, err := s.Read(ctx, place.Chrome, "Local State")
	if err != nil {
		return nil, err
	}
	if ran {
		return nil, getter.Zerof("Chrome's Default profile is gone")
	}
	err = fmt.Errorf("%s has no profile: it was deleted, Chrome never ran, or Chrome keeps its data elsewhere", place.Chrome.Paths(s.System, "")[0])
	if strings.HasPrefix(printed(ctx, s, "command -v google-chrome"), "/") {
		return nil, &getter.Broken{Err: err}
	}
	return nil, err
}

// preference makes a getter from a function of the profile's Preferences.
func preference(read func(s *getter.State, prefs any) any) getter.Kind {
	return getter.Plain(getter.Getter{
		Needs: readsProfile,
		Late:  latePreferences,
		Get: func(ctx context.Context, s *getter.State) (any, error) {
			prefs, err := readPreferences(ctx, s)
			if err != nil {
				return nil, err
			}
			return read(s, prefs), nil
		},
	})
}

// at returns what lies under keys in nested objects, or nil.
func at(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func or(value, otherwise any) any {
	if value == nil {
		return otherwise
	}
	return value
}

func doNotTrack(_ *getter.State, prefs any) any {
	return fmt.Sprint(py.Truth(at(prefs, "enable_do_not_track")))
}

func safeBrowsing(_ *getter.State, prefs any) any {
	return fmt.Sprint(py.Truth(at(prefs, "safebrowsing", "enabled")) || py.Truth(at(prefs, "safebrowsing", "enhanced")))
}

func profileName(_ *getter.State, prefs any) any { return at(prefs, "profile", "name") }

func searchEngine(_ *getter.State, prefs any) any {
	return or(at(prefs, "default_search_provider_data", "template_url_data", "short_name"), "Google")
}

func fontSizes(_ *getter.State, prefs any) any {
	return or(at(prefs, "webkit", "webprefs"), map[string]any{
		"default_fixed_font_size": int64(13), "default_font_size": int64(16), "minimum_font_size": int64(13),
	})
}

func deletesData(s *getter.State, prefs any) any {
	const sessionOnly = int64(4)
	settings := at(prefs, "profile", "default_content_setting_values")
	if settings != nil && at(settings, "cookies") != sessionOnly {
		s.Doubt("Chrome still keeps site data on exit; OSWorld asks only whether any default for sites has been saved")
	}
	return fmt.Sprint(settings != nil)
}

func startsOnNewTab(s *getter.State, prefs any) any {
	const newTab = int64(5)
	if at(prefs, "session") == nil {
		s.Doubt(`Chrome's Preferences have no "session", which OSWorld counts as success; setup may not have set a start page`)
		return "true"
	}
	return fmt.Sprint(py.Equal(at(prefs, "session", "restore_on_startup"), newTab))
}

// ofExtensions lists one field of every extension. If one of them lacks the field,
// OSWorld gives the text "Google" in place of the list.
func ofExtensions(keys ...string) func(*getter.State, any) any {
	return func(s *getter.State, prefs any) any {
		extensions, _ := at(prefs, "extensions", "settings").(map[string]any)
		list := []any{}
		for _, id := range slices.Sorted(maps.Keys(extensions)) {
			value := at(extensions[id], keys...)
			if value == nil {
				s.Warn(fmt.Sprintf("the extension %q has no %s in Preferences, so, as in OSWorld, no extension counts", id, keys[0]))
				return "Google"
			}
			list = append(list, value)
		}
		return list
	}
}

var getBookmarks = getter.Getter{
	Needs: readsProfile,
	Late:  getter.LateIn(place.Chrome, bookmarksFile, ""), // Chrome does not save them on exit
	Get: func(ctx context.Context, s *getter.State) (any, error) {
		file, err := readJSON(ctx, s, bookmarksFile)
		if file == nil {
			return []any{}, err
		}
		return or(at(file, "roots"), map[string]any{}), nil
	},
}
