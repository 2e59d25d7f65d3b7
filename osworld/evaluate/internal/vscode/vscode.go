// Package vscode has the getters and metrics on VS Code's settings, and on code written in it.
package vscode

import (
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
	"bench/osworld/machine"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"check_json_keybindings": judge.Reading(judge.Plain(keybinding)),
	"check_json_settings":    judge.Reading(judge.Plain(settings)),
	"check_python_file_by_test_suite": judge.Reading(metric.Metric{
		Score:     testSuite,
		InMachine: true,
		Needs:     machine.Needs{Abilities: []machine.Ability{machine.CanCommands, machine.CanFiles}, Programs: []string{"python3"}},
	}, "test_function_name"),
	"compare_config":         judge.Reading(judge.Plain(config), "containment_ok"),
	"is_extension_installed": judge.Reading(judge.Types(judge.Plain(listed), "contain", "not_contain")),
}

func listed(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	name, wanted := rules.Value("expected"), rules.Text("type") == "contain"
	found, err := py.In(name, in.Result)
	if err != nil {
		return judge.Crash(err), rules.Err
	}
	verb := "want"
	if !wanted {
		verb = "want no"
	}
	return judge.If(found == wanted, "%s %s in the output, got %s", verb, py.Brief(name), py.Brief(in.Result)), rules.Err
}
