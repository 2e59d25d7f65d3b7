package vlc

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// A config is the lines of a vlcrc.
type config []string

// onConfig makes a metric of a check, and warns where comments decide its score.
func onConfig(check func(config, *judge.Rules) metric.Verdict) metric.Metric {
	return judge.Positional(func(in metric.Input) (metric.Verdict, error) {
		data, err := judge.Read(in.Result, bounded.ReadPlain)
		if err == nil && !utf8.Valid(data) {
			err = errors.New("vlcrc is not UTF-8")
		}
		if err != nil {
			return judge.Crash(err), nil
		}
		rules, lines := judge.RulesOf(in.Expected), config(strings.Split(string(data), "\n"))
		v := check(lines, rules)
		if check(lines.inForce(), rules).Score != v.Score {
			v = v.Warn("OSWorld reads a line that is commented out as if it were in force")
		}
		return v, rules.Err
	})
}

func (c config) inForce() config {
	return slices.DeleteFunc(slices.Clone(c), func(line string) bool { return strings.HasPrefix(line, "#") })
}

// last returns the last line that holds part, or else the fallback.
func (c config) last(part, fallback string) string {
	for _, line := range slices.Backward(c) {
		if strings.Contains(line, part) {
			return line
		}
	}
	return fallback
}

// value is what follows a line's last equals sign.
func value(line string) string { return py.Strip(line[strings.LastIndex(line, "=")+1:]) }

// A setting is a key of vlcrc that a rule gives a value for.
type setting struct {
	key, fallback string
	// onlyWhetherSet compares "1" for any value, and "0" for none.
	onlyWhetherSet bool
}

func (s setting) metric() metric.Metric { return onConfig(s.check) }

func (s setting) check(c config, rules *judge.Rules) metric.Verdict {
	want := rules.Value("expected_" + strings.ReplaceAll(s.key, "-", "_"))
	if n, ok := want.(int64); ok {
		want = py.Str(n)
	}
	line := c.last(s.key+"=", s.fallback)
	got := value(line)
	if !s.onlyWhetherSet {
		return judge.If(want == got, "%s: want %s, got %s", s.key, py.Brief(want), py.Brief(got))
	}
	set := "1"
	if got == "" {
		set = "0"
	}
	v := judge.If(want == set, "%s: want %s (1 is set, 0 unset), got %s", s.key, py.Brief(want), py.Brief(line))
	if got == "" && strings.Count(line, "=") > 1 {
		v = v.Warn("OSWorld reads a hotkey that ends in = as unset")
	}
	return v
}

func recordingsFolder(c config, rules *judge.Rules) metric.Verdict {
	const key = "input-record-path"
	want, lines := rules.Value("recording_file_path"), c.inForce()
	i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, key) })
	if i < 0 {
		return metric.Fail("%s: want %s, got nothing", key, py.Brief(want))
	}
	return judge.If(want == value(lines[i]), "%s: want %s, got %s", key, py.Brief(want), py.Brief(value(lines[i])))
}

func sliderColors(c config, rules *judge.Rules) metric.Verdict {
	const key, standard, dark = "qt-slider-colours", "153;210;153;20;210;20;255;199;15;245;39;29", 100
	got := value(c.last(key, standard))
	if rules.Text("type") == "match" {
		want := rules.Value("expected_qt_slider_colours")
		return judge.If(want == got, "%s: want %s, got %s", key, py.Brief(want), py.Brief(got))
	}
	levels, allDark := strings.Split(got, ";"), true
	for i, level := range levels {
		n, err := py.Int(level)
		inWholeColor := i < len(levels)/3*3
		allDark = allDark && err == nil && (n < dark || !inWholeColor)
	}
	v := judge.If(allDark, "%s: want numbers below %d, got %s", key, dark, py.Brief(got))
	if allDark && len(levels) < 3 {
		v = v.Warn("the setting holds no whole colour, and OSWorld accepts that")
	}
	return v
}
