package chrome

import (
	"context"
	"fmt"
	"maps"
	"slices"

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

// readJSON returns a file of the profile, or nil if there is none. Chrome replaces
// these files whole, so one that does not parse is the rig's fault.
func readJSON(ctx context.Context, s *getter.Scene, name string) (any, error) {
	data, found, err := s.Read(ctx, place.Chrome, name)
	if !found {
		return nil, err
	}
	value, err := py.ParseJSON(data)
	if _, ok := value.(map[string]any); !ok {
		return nil, fmt.Errorf("the machine gave %.40q as Chrome's %s, which is not a JSON object", data, name)
	}
	return value, err
}

func readPreferences(ctx context.Context, s *getter.Scene) (any, error) {
	prefs, err := readJSON(ctx, s, preferencesFile)
	if prefs != nil || err != nil {
		return prefs, err
	}
	// An agent can delete a profile, but Chrome's own state outlives that.
	if _, ran, err := s.Read(ctx, place.Chrome, "Local State"); err != nil {
		return nil, err
	} else if !ran {
		return nil, fmt.Errorf("%s has no profile: Chrome never ran, or keeps its data elsewhere", place.Chrome.Paths(s.System, "")[0])
	}
	return nil, getter.Zerof("Chrome's Default profile is gone")
}

// preference makes a getter from a function of the profile's Preferences.
func preference(read func(s *getter.Scene, prefs any) any) getter.Kind {
	return getter.Plain(getter.Getter{
		Needs: readsProfile,
		Late:  latePreferences,
		Get: func(ctx context.Context, s *getter.Scene) (any, error) {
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

func doNotTrack(_ *getter.Scene, prefs any) any {
	return fmt.Sprint(py.Truth(at(prefs, "enable_do_not_track")))
}

func safeBrowsing(_ *getter.Scene, prefs any) any {
	return fmt.Sprint(py.Truth(at(prefs, "safebrowsing", "enabled")) || py.Truth(at(prefs, "safebrowsing", "enhanced")))
}

func profileName(_ *getter.Scene, prefs any) any { return at(prefs, "profile", "name") }

func searchEngine(_ *getter.Scene, prefs any) any {
	return or(at(prefs, "default_search_provider_data", "template_url_data", "short_name"), "Google")
}

func fontSizes(_ *getter.Scene, prefs any) any {
	return or(at(prefs, "webkit", "webprefs"), map[string]any{
		"default_fixed_font_size": int64(13), "default_font_size": int64(16), "minimum_font_size": int64(13),
	})
}

func deletesData(s *getter.Scene, prefs any) any {
	const sessionOnly = int64(4)
	settings := at(prefs, "profile", "default_content_setting_values")
	if settings != nil && at(settings, "cookies") != sessionOnly {
		s.Doubt("Chrome still keeps site data on exit; OSWorld asks only whether any default for sites has been saved")
	}
	return fmt.Sprint(settings != nil)
}

func startsOnNewTab(s *getter.Scene, prefs any) any {
	const newTab = int64(5)
	if at(prefs, "session") == nil {
		s.Doubt(`Chrome's Preferences have no "session", which OSWorld counts as success; setup may not have set a start page`)
		return "true"
	}
	return fmt.Sprint(py.Equal(at(prefs, "session", "restore_on_startup"), newTab))
}

// ofExtensions lists one field of every extension. If one of them lacks the field,
// OSWorld gives the text "Google" in place of the list.
func ofExtensions(keys ...string) func(*getter.Scene, any) any {
	return func(s *getter.Scene, prefs any) any {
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
	Get: func(ctx context.Context, s *getter.Scene) (any, error) {
		file, err := readJSON(ctx, s, bookmarksFile)
		if file == nil {
			return []any{}, err
		}
		return or(at(file, "roots"), map[string]any{}), nil
	},
}
