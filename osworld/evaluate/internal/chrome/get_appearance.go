package chrome

import (
	"context"
	"slices"
	"time"

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/internal/browse"
	"bench/osworld/machine"
)

// appearance gives "light", "dark" or "system". Like OSWorld's, it lets any sign of
// "light" win, even the absence of a GTK theme, which says nothing of the colors.
var appearance = getter.Getter{
	Needs:     getter.Can(machine.CanFiles, machine.CanPorts),
	Intrusive: true,
	Get: func(ctx context.Context, s *getter.State) (any, error) {
		signs, err := shownModes(ctx, s)
		if getter.IsZero(err) || err == nil && len(signs) == 0 {
			signs, err = savedModes(ctx, s)
		}
		if slices.Contains(signs, "light") && slices.Contains(signs, "dark") {
			s.Doubt("Chrome is still in dark mode; OSWorld takes its classic theme for light")
		}
		for _, mode := range []string{"light", "dark"} {
			if slices.Contains(signs, mode) {
				return mode, err
			}
		}
		return "system", err
	},
}

const readModes = `() => {
	const chosen = root => [...root.querySelectorAll("*")].flatMap(e => [
		...(e.matches('[selected], [checked], [aria-checked="true"], option:checked') ? [e.textContent] : []),
		...(e.shadowRoot ? chosen(e.shadowRoot) : [])]);
	const modes = Object.entries({light: /light/i, dark: /dark/i, system: /device|system|default/i});
	const theme = document.querySelector("settings-ui")?.prefs?.extensions?.theme?.system_theme?.value;
	return [["light", "dark"][theme], ...chosen(document).map(text => modes.find(([, words]) => words.test(text))?.[0])].filter(Boolean);
}`

// shownModes returns the modes that a new settings page gives signs of. It leaves
// that page in front, as OSWorld does, for the check that comes next.
func shownModes(ctx context.Context, s *getter.State) (modes []string, err error) {
	conn, err := s.Browser(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	tab, err := browse.NewTab(ctx, conn)
	if err == nil {
		err = tab.Load(ctx, "chrome://settings/appearance")
	}
	if err == nil {
		err = tab.Settle(ctx, 10*time.Second)
	}
	if err == nil {
		err = tab.Evaluate(ctx, &modes, readModes)
	}
	return modes, err
}

// savedModes returns the modes that the profile gives signs of.
func savedModes(ctx context.Context, s *getter.State) (modes []string, err error) {
	if err := getter.Flush(ctx, s.Rig, latePreferences.Paths(s.System)); err != nil {
		return nil, err
	}
	prefs, err := readPreferences(ctx, s)
	theme := at(prefs, "browser", "theme")
	for number, mode := range []string{"system", "light", "dark"} {
		if py.Equal(or(at(theme, "color_scheme2"), at(theme, "color_scheme")), int64(number)) {
			modes = append(modes, mode)
		}
	}
	if py.Equal(at(prefs, "extensions", "theme", "system_theme"), int64(0)) {
		modes = append(modes, "light")
	}
	return modes, err
}
