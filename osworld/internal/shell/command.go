// Package shell reads the commands of tasks: which programs they start, whether
// they need the web, and how to put text into them.
package shell

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"bench/osworld/internal/param"
	"bench/osworld/machine"
)

// Params are the parameters that spell a command.
type Params struct {
	Command param.Texts `json:"command" param:"required"`
	Shell   param.Flag  `json:"shell"`
}

// Parse returns the command that p spells.
func (p Params) Parse() (machine.Command, error) {
	items := p.Command.Items
	switch {
	case len(items) == 0 || strings.TrimSpace(items[0]) == "":
		return machine.Command{}, errors.New(`"command" is empty`)
	case !p.Command.List || bool(p.Shell) && len(items) == 1:
		return machine.Command{Line: items[0], Shell: bool(p.Shell)}, nil
	case bool(p.Shell):
		return machine.Command{}, errors.New(`with "shell", write "command" as one text: a shell would run only the list's first item`)
	}
	return machine.Command{Args: items}, nil
}

// Describe returns the start of a command, quoted, for messages.
func Describe(c machine.Command) string {
	return fmt.Sprintf("%.120q", c.Line+strings.Join(c.Args, " "))
}

// ExecLimit is how long to wait for a command: the guest server gives up on one after
// two minutes, and its answer must still arrive.
const ExecLimit = 135 * time.Second

// IsScript reports whether c starts a file that the task or the agent put in the
// machine, and not an installed program.
func IsScript(c machine.Command) bool {
	calls := Calls(c)
	return !c.Shell && len(calls) > 0 && programName(calls[0][0]) == ""
}

// slow matches a machine's reasons for giving up on a program that did start.
var slow = regexp.MustCompile(`(?i)timed out|decode|not UTF-8`)

// NotStarted returns an error if the outcome of Exec shows that the machine could
// not start c, or one of the programs that c names. A script that c names by a
// path is not one of them: the agent may have moved it.
func NotStarted(c machine.Command, out machine.Output, err error) error {
	if rejected, ok := errors.AsType[*machine.Rejected](err); ok && !slow.MatchString(rejected.Reason) {
		return fmt.Errorf("%s did not start: %w", Describe(c), err)
	}
	programs := Needs(c).Programs
	for _, match := range notFound.FindAllStringSubmatch(out.Stderr, -1) {
		if program := programName(match[1] + match[2]); slices.Contains(programs, program) {
			return fmt.Errorf("%s needs %s, which the machine lacks: install it there, or use another provider", Describe(c), program)
		}
	}
	if out.Code != 0 && strings.Contains(out.Stderr, "No module named 'pyautogui'") {
		return fmt.Errorf("%s needs pyautogui, which the machine's Python lacks", Describe(c))
	}
	return nil
}

// notFound matches the complaints of sh, bash, sudo and cmd.exe.
var notFound = regexp.MustCompile(`(?m)(\S+): (?:command )?not found$|^'(.+)' is not recognized as an`)
