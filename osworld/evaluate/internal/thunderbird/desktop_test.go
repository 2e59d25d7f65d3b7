package thunderbird

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/evaluate/internal/general"
	"bench/osworld/evaluate/internal/gettertest"
	"bench/osworld/evaluate/internal/system"
	"bench/osworld/internal/rigtest"
)

// Thunderbird has no getter of its own: its tasks read its window's tree, or close
// it and read a file.
func TestWithThunderbird(t *testing.T) {
	b := gettertest.New(t, sandboxtest.Start(t, "thunderbird"), system.Getters, general.Getters)
	const setting = `user_pref("mail.biff.play_sound", false);`
	b.Shell(t, `mkdir mail && echo '`+setting+`' > mail/user.js`)
	b.Step(t, "launch", `"command": ["thunderbird", "--profile", "/home/user/mail"]`)
	rigtest.Await(t, "Thunderbird's window", func() bool {
		tree, _ := b.Try(t, "accessibility_tree", "") // an application that is starting may be slow to answer
		return strings.Contains(fmt.Sprint(tree), `Mozilla Thunderbird"`)
	})
	b.Step(t, "close_window", `"window_name": "Mail.thunderbird", "by_class": true`)
	assert.Empty(t, b.Warnings)

	const prefs = `"path": "/home/user/mail/prefs.js", "dest": "prefs.js"`
	rigtest.Await(t, "the setting to be saved", func() bool {
		return b.Get(t, "vm_file", prefs) != nil && strings.Contains(b.Text(t, "vm_file", prefs), setting)
	})
}
