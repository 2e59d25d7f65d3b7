package tasks

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const fullTask = `{"id": "a", "instruction": "x", "proxy": false, "config": [{"type": "sleep", "parameters": {}}],
	"evaluator": {"func": ["a"], "conj": "or", "options": [{}], "postconfig": [{"type": "sleep"}],
		"result": [{"type": "vm_command_line", "shell": true}], "expected": [{"type": "rule", "rules": {}}]},
	"bench": {"solution": [{"click": {"name": "a", "near": "b"}}]}}`

func TestAMisspelledKeyIsAnError(t *testing.T) {
	for key, typos := range map[string][]string{
		"config":      {"confg", "cnofig", "configs", "conf", "Config", "config ", "\u00a0config", "configuration"},
		"postconfig":  {"postconfg", "post_config", "postConfig", "pstconfg"},
		"evaluator":   {"evaluater", "evaluation"},
		"instruction": {"instructions"},
		"id":          {"ID"},
		"proxy":       {"proxi"},
		"bench":       {"bnech"},
		"func":        {"fun", "function"},
		"conj":        {"cnj", "conjunction"},
		"options":     {"option"},
		"expected":    {"expect", "excepted"},
		"parameters":  {"paramters", "params"},
		"type":        {"tpye", "Type"},
		"shell":       {"shel", "Shell"},
		"rules":       {"rule"},
		"solution":    {"Solution", "solution "},
		"click":       {"clik"},
		"near":        {"nearr"},
	} {
		for _, typo := range typos {
			_, err := load(t, strings.Replace(fullTask, `"`+key+`":`, `"`+typo+`":`, 1))
			require.ErrorContains(t, err, "task.json: ", typo)
			assert.ErrorContains(t, err, strings.TrimSpace(typo))
			assert.Regexp(t, `(did you mean "|the nearest are )`+key, err.Error())
		}
	}
	for text, want := range map[string]string{
		with(`"config": [], "confg": []`):             `task.json: unknown key "confg"; did you mean "config"?`,
		with(`"config": [{"type": "a"}, {"typ": 1}]`): `config[1]: unknown key "typ"`,
		with(`"postconfig": []`):                      `move it into "evaluator"`,
	} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestUnrelatedKeysAreAccepted(t *testing.T) {
	for _, key := range strings.Fields(`comment comments note notes $schema _config config_note description desc name title tags
		author source info hint idea uid branch context prompt reason text expected_steps`) {
		for _, beside := range []string{`"instruction"`, `"func"`, `"parameters"`, `"shell"`} {
			_, err := load(t, strings.Replace(fullTask, beside, fmt.Sprintf("%q: 1, %s", key, beside), 1))
			assert.NoError(t, err)
		}
		_, err := load(t, with(fmt.Sprintf("%q: 1", key)))
		assert.NoError(t, err)
	}
}

func TestOSWorldsOwnTaskIsNotCheckedForTypos(t *testing.T) {
	_, err := Load(write(t, filepath.Join(t.TempDir(), "evaluation_examples/examples/os/a.json"), with(`"confg": []`)))
	assert.NoError(t, err)
}

func TestNoKeyOfOSWorldsIsATypo(t *testing.T) {
	_, files := osworldFiles("../../shared/osworld/evaluation_examples")
	if len(files) == 0 {
		t.Skip("../shared/osworld is absent")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.NoError(t, checkKeys(data), file)
	}
}

func TestKeyListsMatchTheDecoder(t *testing.T) {
	for of, keys := range map[reflect.Type][]string{
		reflect.TypeFor[taskFile](): taskKeys, reflect.TypeFor[evaluatorFile](): evaluatorKeys, reflect.TypeFor[Step](): stepKeys,
	} {
		var tags []string
		for field := range of.Fields() {
			tags = append(tags, field.Tag.Get("json"))
		}
		assert.ElementsMatch(t, tags, keys)
	}
}
