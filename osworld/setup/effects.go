package setup

import (
	"regexp"
	"slices"
	"strings"

	"bench/osworld/internal/param"
	"bench/osworld/internal/shell"
	"bench/tasks"
)

// forcedKill matches the options with which pkill may leave no time to save.
var forcedKill = regexp.MustCompile(`^-(9|(SIG)?KILL|-signal.*|s)$`)

// Quits reports whether steps ask a program to quit, in a way that lets it save its files.
func Quits(steps []tasks.Step, program string) bool {
	return program != "" && anyCall(steps, func(args []string) bool {
		return (args[0] == "pkill" || args[0] == "killall") && slices.Contains(args, program) &&
			!slices.ContainsFunc(args, forcedKill.MatchString)
	})
}

// SendsInput reports whether steps press keys, click or close a window, and so may
// leave a program with work to do.
func SendsInput(steps []tasks.Step) bool {
	return slices.ContainsFunc(steps, func(s tasks.Step) bool { return s.Type == "close_window" }) ||
		anyCall(steps, func(args []string) bool {
			return args[0] == "xdotool" || strings.Contains(args[len(args)-1], "pyautogui")
		})
}

func anyCall(steps []tasks.Step, match func(args []string) bool) bool {
	return slices.ContainsFunc(steps, func(s tasks.Step) bool {
		var p shell.Params
		if param.Decode(s.Parameters, &p) != nil {
			return false // not a command
		}
		command, _ := p.Parse() // a bad one makes no calls
		return slices.ContainsFunc(shell.Calls(command), match)
	})
}

// Outputs returns the names of the files that steps save in the episode's folder.
func Outputs(steps []tasks.Step) (names []string) {
	for _, s := range steps {
		var p executeParams
		if param.Decode(s.Parameters, &p) == nil {
			names = append(names, p.Stdout, p.Stderr)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// CanRunEarly reports whether steps leave nothing in the episode's folder, and nothing in
// the machine that depends on the time at which they ran.
func CanRunEarly(steps []tasks.Step) bool {
	return len(Outputs(steps)) == 0 && !slices.ContainsFunc(steps, func(s tasks.Step) bool { return s.Type == "update_browse_history" })
}
