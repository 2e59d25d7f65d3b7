package macos_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/macos/internal/native"
	"bench/macos/macostest"
)

func TestAPressThatIsMadeAndAnsweredWithAnErrorIsNotRepeated(t *testing.T) {
	for _, code := range []native.Code{native.Failure, native.AttributeUnsupported, native.ActionUnsupported} {
		box := macostest.NewCheckbox("Agree")
		box.Answer = code
		on(t, macostest.NewApp("Editor", "Form", box), func(r *fixture) {
			effect, err := r.desktop.Do(r.Context(), agent.Action{Kind: agent.Click, Target: r.node("Agree").Ref})
			require.NoError(r, err)
			assert.Equal(r, agent.Possible, effect, code)
			assert.Equal(r, []string{"AXPress"}, r.Inputs, code)
		})
	}
}

func TestAFieldThatFailsToTakeAValueGetsKeys(t *testing.T) {
	app, field := editor()
	app.Focus, field.Answer = nil, native.Failure
	on(t, app, func(r *fixture) {
		r.do(agent.Action{Kind: agent.Type, Target: r.node("Name").Ref, Text: "Ada", Replace: true})
		assert.Equal(r, "Ada", field.Value())
	})
}

func TestARepeatedShortcutEndsWithItsApplication(t *testing.T) {
	app, _ := editor()
	on(t, app, func(r *fixture) {
		r.Apps[1].OnKey = func(key string) bool { return assert.Fail(r, "the application behind heard "+key) }
		app.OnKey = func(key string) bool {
			if key == "cmd+q" {
				r.Quit(app.PID)
			}
			return true
		}
		effect, err := r.desktop.Do(r.Context(), agent.Action{Kind: agent.Key, Keys: []string{"mod", "q"}, Count: 2})
		assert.ErrorContains(r, err, "Editor is no longer in front")
		assert.Equal(r, agent.Possible, effect)
	})
}

func TestTheTopWindowIsNotTakenForTheOneWithTheKeyboard(t *testing.T) {
	app, _ := editor()
	on(t, app, func(r *fixture) {
		r.NoFocusedApplication = true
		r.look()
		r.Start(&macostest.App{Name: "Finder"}) // as after a click on the wallpaper
		r.refuse(agent.Action{Kind: agent.Key, Keys: []string{"mod", "backspace"}}, "no longer in front")
		assert.Empty(r, r.look().App)
		r.do(agent.Action{Kind: agent.Activate, Text: "Editor"})
		assert.Same(r, app, r.Apps[0])
	})
}

func TestKeysHaveAKeyboardsFlagsAndLeaveNoneOn(t *testing.T) {
	for name, want := range map[string]uint64{
		"left": native.Function | native.Keypad, "f11": native.Function, "pageup": native.Function, "*": native.Shift, "f": 0, "enter": 0,
	} {
		app, _ := editor()
		on(t, app, func(r *fixture) {
			r.do(agent.Action{Kind: agent.Key, Keys: []string{name}})
			assert.Equal(r, want, r.Events[0].Flags, name)
			assert.Zero(r, r.Flags, name)
		})
	}
}

func TestTheLayoutIsReadWithoutTheSessionsModifiers(t *testing.T) {
	app, _ := editor()
	on(t, app, func(r *fixture) {
		r.Flags = native.Shift
		r.do(agent.Action{Kind: agent.Key, Keys: []string{"mod", "1"}})
		assert.Equal(r, macostest.Event{Type: native.KeyDown, Key: 0x12, Flags: native.Command}, r.Events[1])
	})
}

func TestTheUsersInstanceOfATasksApplicationGetsNoInput(t *testing.T) {
	users, _ := editor()
	on(t, users, func(r *fixture) {
		own, field := editor()
		r.Installed["Editor"] = func([]string) *macostest.App { return own }
		require.NoError(r, r.desktop.Launch(r.Context(), "mark", "Editor", nil, nil))
		r.look()
		r.refuse(agent.Action{Kind: agent.Activate, Text: "Editor"}, "no window")
		r.do(agent.Action{Kind: agent.Type, Text: "mine"})
		assert.Equal(r, "mine", field.Value())

		r.Quit(own.PID)
		r.refuse(agent.Action{Kind: agent.Type, Target: r.node("Name").Ref, Text: "Butter", Replace: true}, "the user's own")
		r.do(agent.Action{Kind: agent.Activate, Text: "Terminal"})
	})
}
