package libreoffice

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/metric"
)

func TestSettings(t *testing.T) {
	file := func(entries ...[3]string) metric.File {
		text := `<oor:items xmlns:oor="http://openoffice.org/2001/registry">`
		for _, e := range entries {
			text += `<item oor:path="/org.openoffice.` + e[0] + `"><prop oor:name="` + e[1] + `"><value>` + e[2] + `</value></prop></item>`
		}
		return metrictest.File(t, "registrymodifications.xcu", text+`</oor:items>`)
	}
	font := func(name string) [3]string { return [3]string{"Office.Writer/DefaultFont", "Standard", name} }
	save := func(name, value string) [3]string { return [3]string{"Office.Common/Save/Document", name, value} }
	serif, minutes, russian := metrictest.JSON(`{"font_name":"Serif"}`), metrictest.JSON(`{"minutes":3}`), metrictest.JSON(`{"locale_set":["ru-*"]}`)
	metrictest.Run(t, Metrics, []metrictest.Row{
		{Name: "the last counts", Func: "find_default_font", Result: file(font("Sans"), font("Serif")), Expected: serif, Score: 1},
		{Name: "other", Func: "find_default_font", Result: file(font("Sans")), Expected: serif, Reason: "want 'Serif', got 'Sans'"},
		{Name: "no rule", Func: "find_default_font", Result: file(), Expected: minutes, Err: "font_name"},
		{Name: "off", Func: "check_presenter_console_disable", Result: file([3]string{"Office.Impress/Misc/Start", "EnablePresenterScreen", "false"}), Score: 1},
		{Name: "unset", Func: "check_presenter_console_disable", Result: file(), Reason: "no setting"},
		{Name: "right", Func: "check_auto_saving_time", Result: file(save("AutoSaveTimeIntervall", "3")), Expected: minutes, Score: 1},
		{Name: "other", Func: "check_auto_saving_time", Result: file(save("AutoSaveTimeIntervall", "10")), Expected: minutes, Reason: "want 3 minutes, got 10"},
		{Name: "off", Func: "check_auto_saving_time", Result: file(save("AutoSaveTimeIntervall", "3"), save("AutoSave", "false")), Expected: minutes, Score: 1, Warning: "switched off"},
		{Name: "broken", Func: "check_auto_saving_time", Result: metrictest.File(t, "a.xcu", "<"), Expected: minutes, Warning: "raises"},
		{Name: "fallback", Func: "check_libre_locale", Result: file([3]string{"Setup/L10N", "ooLocale", "ru-RU"}), Expected: russian, Score: 1},
		{Name: "the system's comes first", Func: "check_libre_locale", Expected: russian, Reason: "got 'de-DE'",
			Result: file([3]string{"Setup/L10N", "ooLocale", "ru-RU"}, [3]string{"Setup/L10N", "ooSetupSystemLocale", "de-DE"})},
		{Name: "unset", Func: "check_libre_locale", Result: file(), Expected: russian, Warning: "raises"},
		{Name: "there", Func: "check_left_panel", Result: `<desktop><document-frame name="Slides View"/></desktop>`, Score: 1, Warning: "no action"},
		{Name: "hidden", Func: "check_left_panel", Result: `<desktop><document-frame name="Drawing View"/></desktop>`, Reason: "got none"},
	})
}

func TestGlob(t *testing.T) {
	for pair, want := range map[string]bool{
		"e?-* en-US": true, "[!e]* de": true, "[!e]* en": false, "[a-f]e de": true, "[]a] ]": true,
		"[ [": true, "[^a] ^": true, "[^a] b": false, "a.c abc": false, "* a/b": true, "[z-a] m": false,
	} {
		pattern, name, _ := strings.Cut(pair, " ")
		assert.Equal(t, want, matchGlob(pattern, name), pair)
	}
}

func FuzzGlob(f *testing.F) {
	special := regexp.MustCompile(`[*?[]`)
	f.Add(`a[!b]*?\`)
	f.Fuzz(func(t *testing.T, name string) {
		matchGlob(name, name)
		if utf8.ValidString(name) {
			assert.True(t, matchGlob(special.ReplaceAllString(name, "[$0]"), name), "an escaped name matches itself")
		}
	})
}
