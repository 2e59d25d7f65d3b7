package pyautogui

import (
	"encoding/json"
	"image"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bench/agent"
)

var start = Start{Size: image.Pt(1920, 1080), Pointer: &image.Point{500, 400}}

func TestActions(t *testing.T) {
	for code, want := range map[string]string{
		Prelude + "pyautogui.click(100.6, y=2*100, clicks=2)":            "click x2 at (100,200)",
		"pyautogui.rightClick((5000, -3))":                               "click right at (1919,0)",
		"pyautogui.moveTo(None, 20); pyautogui.drag(5, 5, 1)":            "move at (500,20); drag through [(505,25)]",
		"w, h = pyautogui.size()\npyautogui.scroll(-2, w // 2, h / 2)":   "scroll at (960,540) by (0,2)",
		"import pyautogui as pg\r\npg.hotkey(['Control', 'S'])":          "key ctrl+S",
		"from time import sleep\nsleep(0.5)  # rest":                     "wait for 500ms",
		"keys = ['cmd', 'l']\npyautogui.hotkey(*keys)":                   "key win+l",
		"for k in 'ab':\n    pyautogui.press(k, presses=2)":              "key a x2; key b x2",
		"for i in range(3, 1, -1): pyautogui.click(i, i)":                "click at (3,3); click at (2,2)",
		"with pyautogui.hold('shift'):\n  pyautogui.write(['left'])":     "key_down shift; key left; key_up shift",
		"pyautogui.write('''a\n\"b''' + r'\\n' 'é\\xe9\\\\')":            `type "a\n\"b\\néé\\"`,
		"pyautogui.moveTo(1, 2, 0.5, pyautogui.easeInQuad); pass":        "move at (1,2)",
		"pyautogui.scroll(0); pyautogui.write(''); pyautogui.PAUSE = .5": "",

		"pyautogui.press('Down Down ISO_Left_Tab'); pyautogui.drag(0, 0)":                       "key down; key down; key shift+tab",
		"p = pyautogui.position(); x = p.x; x += p[1]; pyautogui.click(x, p.y)":                 "click at (900,400)",
		"try:\n import pyperclip\nexcept ImportError:\n install()\nfinally:\n print(1, end='')": "",
		"for i, s in enumerate('ab', 1):\n if i % 2 == 0: pyautogui.write(f'{{{s}{i:02d}}}')":   `type "{b02}"`,
		`pyautogui.write("f'{1}'") # f'`:                                                        `type "f'{1}'"`,
		"import base64; pyautogui.write(base64.b64decode('w6k=').decode('utf-8'))":              `type "é"`,
	} {
		actions, err := Actions(code, start)
		require.NoError(t, err, code)
		assert.Equal(t, want, describe(actions), code)
	}
}

func describe(actions []agent.Action) string {
	var parts []string
	for _, a := range actions {
		parts = append(parts, a.String())
	}
	return strings.Join(parts, "; ")
}

func TestTiming(t *testing.T) {
	ops, err := Parse("pyautogui.write('a', 0.25); pyautogui.PAUSE = 1; pyautogui.press(['a', 'b']); pyautogui.click(_pause=False)", start)
	require.NoError(t, err)
	require.Len(t, ops, 4)
	assert.Equal(t, 250*time.Millisecond, ops[0].Interval)
	assert.Equal(t, []time.Duration{defaultPause, 0, time.Second, 0}, []time.Duration{ops[0].Pause, ops[1].Pause, ops[2].Pause, ops[3].Pause})
}

func TestNotPlain(t *testing.T) {
	for _, code := range []string{
		"import os", "print(1)", "pyautogui.click(", "pyautogui.screenshot()", "pyautogui.click('button.png')",
		"pyautogui.click(1, 2); open('/x')", "while True: pass", "pyautogui.write(f'{1}')", "pyautogui.click(z=1)",
		"pyautogui.click(1/0, 2)", "for i in range(999999999): pass", "pyautogui.click(button=[1])", "pyautogui.moveRel(1, 1)",
		"for i in range(999):\n for j in range(999): pass", "s = 'ab'\nfor i in range(99): s = s + s", "pyautogui.write(5)",
		"import pyperclip", `pyautogui.write('\N{BULLET}')`, "pyautogui.FAILSAFE = True", "if pyautogui.x: pass", "(1, 2)[2]",
	} {
		ops, err := Parse(code, Start{})
		assert.ErrorIs(t, err, ErrNotPlain, code)
		assert.Empty(t, ops, code)
	}
}

func TestKeys(t *testing.T) {
	keys, err := Keys([]string{"super", "cmd", "Win", "META", "mod", "Page_Down", "A", "_", " ", "é"}, false)
	require.NoError(t, err)
	assert.Equal(t, []string{"win", "win", "win", "win", "ctrl", "pagedown", "A", "_", "space", "é"}, keys)
	for _, target := range keyAliases {
		key, err := Key(target, false)
		require.NoError(t, err)
		assert.Equal(t, target, key)
	}
	keys, err = Keys(strings.Fields("KP_0 KP_Enter bracketleft semicolon grave ISO_Left_Tab ISO_Left_Tab"), false)
	require.NoError(t, err)
	assert.Equal(t, strings.Fields("num0 enter [ ; ` shift tab tab"), keys)
	for text, want := range map[string]int{"Down Down Return": 3, "ctrl + a  ctrl++": 2, "page down": 1, "ctrl + a": 1, " ": 1, "go up": 1} {
		assert.Len(t, Sequence(text), want, text)
	}
}

func TestAnUnknownKeyIsLeftOutAndNamed(t *testing.T) {
	for code, want := range map[string][2]string{
		"pyautogui.press('nosuchkey')":                             {"", "nosuchkey"},
		"pyautogui.hotkey('ctrl', '', 'a'); pyautogui.click()":     {"key ctrl+a; click", `""`},
		`pyautogui.write('a\x00b')`:                                {`type "ab"`, "U+0000"},
		"pyautogui.keyDown('kp_enter'); pyautogui.keyDown('KP_1')": {"key_down num1", "kp_enter"},
	} {
		actions, err := Actions(code, start)
		assert.Equal(t, want[0], describe(actions), code)
		assert.ErrorIs(t, err, agent.ErrRefused, code)
		assert.ErrorContains(t, err, want[1], code)
	}
}

func TestAPasteOfCopiedTextIsTyping(t *testing.T) {
	s := Start{Clipboard: &Clipboard{}}
	for _, step := range [][2]string{
		{"pyautogui.hotkey('ctrl', 'v')", "key ctrl+v"},
		{"old = pyperclip.paste(); pyperclip.copy(12); pyautogui.hotkey('command', 'v'); pyperclip.copy(old)", `type "12"`},
		{"pyautogui.hotkey('shift', 'insert')", "key shift+insert"},
		{"pyperclip.copy('é')", ""},
		{"pyautogui.hotkey('ctrl', 'shift', 'v'); pyautogui.press('v')", `type "é"; key v`},
		{"with pyautogui.hold('ctrl'): pyautogui.press(['a', 'v'])", `key_down ctrl; key a; key_up ctrl; type "é"; key_down ctrl; key_up ctrl`},
		{"pyautogui.write(pyperclip.paste())", `type "é"`},
		{"pyautogui.hotkey('ctrl', 'c'); pyautogui.hotkey('ctrl', 'v')", "key ctrl+c; key ctrl+v"},
	} {
		actions, err := Actions("import pyperclip\n"+step[0], s)
		require.NoError(t, err, step[0])
		assert.Equal(t, step[1], describe(actions), step[0])
	}
	_, err := Actions("import pyperclip; pyautogui.write(pyperclip.paste())", s)
	assert.ErrorIs(t, err, ErrNotPlain)
}

// expression draws Python that has a value, or that raises an exception.
func expression(t *rapid.T, depth int) string {
	atom := rapid.SampledFrom([]string{"0", "1", "7", "-3", "2.5", "0.1", "-0.7", "'ab'", "' é, b '", "''", "(4, 5)"})
	if depth == 0 {
		return atom.Draw(t, "atom")
	}
	form := rapid.SampledFrom([]string{
		"A", "(A + B)", "(A - B)", "(A * B)", "(A / B)", "(A // B)", "(A % B)", "(-A)", "(A)[B]", "str(A)", "len(A)", "int(A)",
		"round(A)", "float(A)", "min(A, B)", "max(A, B)", "[A, B][-1]", "(A).strip()", "(A).split(',')[0]", "list(enumerate(A))[0][1]",
	}).Draw(t, "form")
	return strings.NewReplacer("A", expression(t, depth-1), "B", expression(t, depth-1)).Replace(form)
}

func TestExpressionsAreAsInPython(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("python3 is not installed")
	}
	var texts, got []string
	for seed := range 1000 {
		value := rapid.Custom(func(t *rapid.T) string { return expression(t, 2) }).Example(seed)
		text := `f"<{` + value + []string{"", ":03d", ":.1f"}[seed%3] + `}>"`
		if actions, err := Actions("pyautogui.write("+text+")", start); err == nil {
			texts, got = append(texts, text), append(got, actions[0].Text)
		}
	}
	require.Greater(t, len(texts), 100)
	cmd := exec.Command(python, "-X", "utf8", "-c", "import sys\nfor line in sys.stdin: print(eval(line))")
	cmd.Stdin = strings.NewReader(strings.Join(texts, "\n"))
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out[max(len(out)-500, 0):])
	for i, want := range strings.Split(strings.TrimSpace(string(out)), "\n") {
		assert.Equal(t, want, got[i], texts[i])
	}
}

func TestCode(t *testing.T) {
	at := &image.Point{1, 2}
	for _, c := range []struct {
		dialect Dialect
		action  agent.Action
		want    string // less "pyautogui."; empty for a refusal
	}{
		{Exact, agent.Action{Kind: agent.Click, At: at, Count: 2, Button: agent.Right, Keys: []string{"mod"}}, `keyDown("ctrl"); click(1, 2, clicks=2, button="right"); keyUp("ctrl")`},
		{Exact, agent.Action{Kind: agent.Drag, At: at, Path: []image.Point{{3, 4}}}, `mouseDown(1, 2); moveTo(3, 4, duration=0.2); mouseUp()`},
		{Exact, agent.Action{Kind: agent.Scroll, Wheel: image.Pt(1, 2)}, `hscroll(1); scroll(-2)`},
		{Windows, agent.Action{Kind: agent.Scroll, At: at, Wheel: image.Pt(0, 2)}, `scroll(-240, 1, 2)`},
		{Exact, agent.Action{Kind: agent.Type, Text: "<é\");", Submit: true}, `write("<\u00e9\");"); press("enter")`},
		{Linux, agent.Action{Kind: agent.Type, Text: "<a<"}, `hotkey("shift", ","); write("a"); hotkey("shift", ",")`},
		{Mac, agent.Action{Kind: agent.Type, Text: "a", Replace: true}, `hotkey("command", "a"); press("backspace"); write("a")`},
		{Linux, agent.Action{Kind: agent.Key, Keys: []string{"super"}, Count: 2}, `press("win", presses=2)`},
		{Windows, agent.Action{Kind: agent.Type, Text: "é"}, ""},
		{Linux, agent.Action{Kind: agent.Key, Keys: []string{"volumeup"}}, ""},
		{Exact, agent.Action{Kind: agent.Key, Keys: []string{"nosuchkey"}}, ""},
		{Exact, agent.Action{Kind: agent.Click, Button: `"); import os; ("`}, ""},
		{Exact, agent.Action{Kind: agent.Open, Text: "about:blank"}, ""},
	} {
		code, err := c.dialect.Code(c.action)
		assert.Equal(t, c.want, strings.ReplaceAll(code, "pyautogui.", ""))
		if c.want == "" {
			assert.ErrorIs(t, err, agent.ErrRefused, c.action)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.StringMatching(`[^\p{Cc}]{1,20}`), rapid.StringMatching(`["'\\\n\tnxu#;(){}]{1,20}`)).Draw(t, "text")
		typing := agent.Action{Kind: agent.Type, Text: text}
		code, err := Exact.Code(typing)
		require.NoError(t, err)
		require.Regexp(t, `^[ -~]+$`, code)
		actions, err := Actions(Prelude+code, start)
		require.NoError(t, err)
		require.Equal(t, []agent.Action{typing}, actions)
	})
}

func TestAnyCodeIsSafeToParse(t *testing.T) {
	words := strings.Fields(`pyautogui.click pyautogui.press pyautogui.hotkey pyautogui.hold range x ( ( ) ) [ ] , , = * - : ; 1 2.5 'a' None for in with button if f'{x}' str .split +=`)
	rapid.Check(t, func(t *rapid.T) {
		code := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 8).Draw(t, "words"), " ")
		if ops, err := Parse(code, start); err != nil {
			require.ErrorIs(t, err, ErrNotPlain)
			require.Empty(t, ops)
		}
		if actions, err := Actions(code, start); err != nil {
			require.ErrorIs(t, err, ErrNotPlain)
			require.Empty(t, actions)
		}
	})
}

func TestOSWorldStepsArePlain(t *testing.T) {
	const root = "../../../shared/osworld"
	if _, err := os.Stat(root); err != nil {
		t.Skip("OSWorld's task files are not beside this checkout")
	}
	type steps []struct{ Parameters struct{ Command any } }
	sizes := strings.NewReplacer("{SCREEN_WIDTH_HALF}", "960", "{SCREEN_HEIGHT_HALF}", "540")
	seen := 0
	require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".json" {
			return err
		}
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		var task struct {
			Config    steps
			Evaluator struct{ Postconfig steps }
		}
		require.NoError(t, json.Unmarshal(data, &task), path)
		for _, step := range append(task.Config, task.Evaluator.Postconfig...) {
			if args, _ := step.Parameters.Command.([]any); len(args) == 3 && strings.Contains(args[2].(string), "pyautogui") {
				_, err := Parse(sizes.Replace(args[2].(string)), start)
				assert.NoError(t, err, path)
				seen++
			}
		}
		return nil
	}))
	assert.Greater(t, seen, 200)
}
