package desktop

import "strconv"

const supervisorRole = "supervisor"

// SavedHomeDir may hold a copy of [Home], which the session starts from. A container's
// home folder is a file system of limited size, and hides the one in the image.
const SavedHomeDir = "/opt/bench"

// SupervisedArgs returns the arguments that make the guest the machine's first process.
// It runs the session of [SessionArgs] under package supervisor, with so many bytes of memory.
func SupervisedArgs(memory int64, session []string) []string {
	return append([]string{guestArg, supervisorRole, strconv.FormatInt(memory, 10)}, session...)
}
