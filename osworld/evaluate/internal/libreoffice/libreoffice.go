// Package libreoffice has the metrics on LibreOffice's settings and windows.
package libreoffice

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/officexml"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"check_auto_saving_time":          judge.Positional(autoSaveTime),
	"check_left_panel":                judge.Positional(leftPanel),
	"check_libre_locale":              judge.Positional(locale),
	"check_presenter_console_disable": judge.Positional(presenterConsole),
	"find_default_font":               judge.Positional(defaultFont),
}

// settings returns each entry of registrymodifications.xcu for one setting, in
// the file's order. The path of its group need only end in path.
func settings(root *officexml.Element, path, name string) (props []*officexml.Element) {
	for _, item := range root.Descendants("item") {
		if !strings.HasSuffix(item.Attr("oor:path"), path) {
			continue
		}
		for _, prop := range item.All("prop") {
			if prop.Attr("oor:name") == name {
				props = append(props, prop)
			}
		}
	}
	return props
}

// values returns the values in all the entries for one setting.
func values(root *officexml.Element, path, name string) (texts []string) {
	for _, prop := range settings(root, path, name) {
		for _, value := range prop.All("value") {
			texts = append(texts, value.Text())
		}
	}
	return texts
}

func defaultFont(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	want := rules.Text("font_name")
	if rules.Err != nil {
		return metric.Verdict{}, rules.Err
	}
	root, err := judge.Read(in.Result, officexml.ReadFile)
	if err != nil {
		return metric.Fail("%v", err), nil
	}
	fonts := values(root, "/org.openoffice.Office.Writer/DefaultFont", "Standard")
	if len(fonts) == 0 {
		return metric.Fail("default font: want %s, got no setting", py.Brief(want)), nil
	}
	got := fonts[len(fonts)-1]
	return judge.If(got == want, "default font: want %s, got %s", py.Brief(want), py.Brief(got)), nil
}

func presenterConsole(in metric.Input) (metric.Verdict, error) {
	root, err := judge.Read(in.Result, officexml.ReadFile)
	if err != nil {
		return metric.Fail("%v", err), nil
	}
	props := settings(root, "/org.openoffice.Office.Impress/Misc/Start", "EnablePresenterScreen")
	if len(props) == 0 {
		return metric.Fail("EnablePresenterScreen: want 'false', got no setting"), nil
	}
	got := props[0].Find("value").Text()
	return judge.If(py.Lower(got) == "false", "EnablePresenterScreen: want 'false', got %s", py.Brief(got)), nil
}

func autoSaveTime(in metric.Input) (metric.Verdict, error) {
	const group = "/org.openoffice.Office.Common/Save/Document"
	rules := judge.RulesOf(in.Expected)
	want := rules.Value("minutes")
	if rules.Err != nil {
		return metric.Verdict{}, rules.Err
	}
	root, err := judge.Read(in.Result, officexml.ReadFile)
	if err != nil {
		return judge.Crash(err), nil
	}
	text := ""
	for _, prop := range settings(root, group, "AutoSaveTimeIntervall") {
		if prop.Find("value") == nil {
			return judge.Crash(errors.New("the auto-save interval has no value")), nil
		}
		text = prop.Find("value").Text()
	}
	if text == "" {
		return metric.Fail("auto-save interval: want %s minutes, got no setting", py.Brief(want)), nil
	}
	got, err := py.Int(text)
	if err != nil {
		return judge.Crash(fmt.Errorf("auto-save interval: %w", err)), nil
	}
	v := judge.If(py.Equal(got, want), "auto-save interval: want %s minutes, got %d", py.Brief(want), got)
	switches := slices.Concat(values(root, group, "AutoSave"), values(root, "/org.openoffice.Office.Recovery/AutoSave", "Enabled"))
	if v.Score == 1 && slices.Contains(switches, "false") {
		v = v.Warn("auto-save is switched off, but OSWorld reads only its interval")
	}
	return v, nil
}

func locale(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	patterns := rules.Texts("locale_set")
	if rules.Err != nil {
		return metric.Verdict{}, rules.Err
	}
	root, err := judge.Read(in.Result, officexml.ReadFile)
	if err != nil {
		return judge.Crash(err), nil
	}
	found := slices.Concat(values(root, "L10N", "ooSetupSystemLocale"), values(root, "L10N", "ooLocale"))
	if len(found) == 0 || found[0] == "" {
		return judge.Crash(fmt.Errorf("locale: want one of %s, got no setting", py.Brief(patterns))), nil
	}
	ok := slices.ContainsFunc(patterns, func(pattern string) bool { return matchGlob(pattern, found[0]) })
	return judge.If(ok, "locale: want one of %s, got %s", py.Brief(patterns), py.Brief(found[0])), nil
}

func leftPanel(in metric.Input) (metric.Verdict, error) {
	tree, ok := in.Result.(string)
	if !ok {
		return judge.Crash(fmt.Errorf("want an accessibility tree, got %s", py.Brief(in.Result))), nil
	}
	root, err := officexml.Parse([]byte(tree))
	if err != nil {
		return judge.Crash(fmt.Errorf("the accessibility tree: %w", err)), nil
	}
	for _, frame := range append(root.Descendants("document-frame"), root) {
		if frame.Name == "document-frame" && frame.Attr("name") == "Slides View" {
			return metric.Pass("the slide pane is there").
				Warn("OSWorld's setup hides the pane with blind key presses and does not check, so this may pass with no action"), nil
		}
	}
	return metric.Fail("want a document frame named 'Slides View', got none"), nil
}
