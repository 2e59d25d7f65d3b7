package tasks

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bench/tasks/suggest"
)

// The keys that have an effect, in the objects that also allow unknown keys. Everything
// under "bench" is strict, and so are a setup step's parameters.
var (
	taskKeys      = []string{"id", "instruction", "config", "evaluator", "proxy", "bench"}
	evaluatorKeys = []string{"func", "conj", "result", "expected", "options", "postconfig"}
	stepKeys      = []string{"type", "parameters"}
	// getterKeys are the common keys of getters, and the optional ones. A getter reports
	// a missing required key itself.
	getterKeys = strings.Fields(`type path dest multi gives rules command shell time_suffix time_format timezone
		goto_prefix replace split_list needDeleteId order backups labelObject xpathObject inputObject
		class_singleObject class_multiObject class_multiObject_child class_multiObject_li class_multiObject_only_child
		class_multiObject_search_exist url_include_expected url_include_expected_multichoice`)
)

// checkKeys reports each key that is a misspelling of a known one. Such a key would
// have no effect, or with the wrong case, none in OSWorld. Values of the wrong type are
// left to the decoder.
func checkKeys(data []byte) error {
	var task map[string]any
	_ = json.Unmarshal(data, &task)
	evaluator, _ := task["evaluator"].(map[string]any)
	errs := slices.Concat(
		misspelled("", task, taskKeys, suggest.IsCloseTo),
		misspelled("config", task["config"], stepKeys, suggest.IsCloseTo),
		misspelled("evaluator", evaluator, evaluatorKeys, suggest.IsCloseTo),
		misspelled("evaluator.postconfig", evaluator["postconfig"], stepKeys, suggest.IsCloseTo),
		// Each getter lacks most of these keys, so a missing one is no hint.
		misspelled("evaluator.result", evaluator["result"], getterKeys, suggest.IsTypo),
		misspelled("evaluator.expected", evaluator["expected"], getterKeys, suggest.IsTypo),
	)
	if task["postconfig"] != nil {
		errs = append(errs, errors.New(`"postconfig" has no effect at the top level; move it into "evaluator"`))
	}
	if evaluator["config"] != nil {
		errs = append(errs, errors.New(`evaluator: "config" has no effect here; write "postconfig", or move it to the top level`))
	}
	return errors.Join(errs...)
}

// misspelled checks an object, or each object of a list. resembles is the test against
// a known key that the object lacks. A key that starts with "_" is a comment.
func misspelled(place string, value any, known []string, resembles func(typed, word string) bool) (errs []error) {
	list, _ := value.([]any)
	for i, item := range list {
		errs = append(errs, misspelled(fmt.Sprintf("%s[%d]", place, i), item, known, resembles)...)
	}
	object, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if slices.Contains(known, key) || strings.HasPrefix(key, "_") {
			continue
		}
		i := slices.IndexFunc(known, func(word string) bool {
			_, present := object[word]
			return suggest.IsTypo(key, word) || !present && resembles(key, word)
		})
		if i >= 0 {
			message := fmt.Sprintf("%s: unknown key %q; did you mean %q?", place, key, known[i])
			errs = append(errs, errors.New(strings.TrimPrefix(message, ": ")))
		}
	}
	return errs
}
