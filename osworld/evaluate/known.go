package evaluate

import (
	"encoding/json"
	"slices"
	"strings"

	"bench/osworld/machine"
	"bench/tasks"
)

// shortID returns the eight digits by which one of OSWorld's tasks is known, or ""
// for a task from elsewhere. A Windows task has the ID of its Ubuntu twin.
func shortID(t *tasks.Task) string {
	id, _, _ := strings.Cut(t.ID, "-")
	if len(id) != 8 || len(t.ID) != 36 {
		return ""
	}
	return id
}

// solvedOnWeb are the tasks whose setup and getters are offline, but whose
// instruction cannot be followed without a live site. They are model-labelled.
var solvedOnWeb = strings.Fields(`
	36037439 3c8f201a 42f4d1c7 48c46dc7 48d05431 4e60007a 68a25bd4 69acbb55 6f4073b8 788b3701 7ff48d5b 873cafdd
	94d95f96 a82b78bb aad10cd7 acb0f96b bba3381f c7c1e4c3 d1acdb87 da52d699 deec51c9 e1fc0df3 eabc805a f8369178`)

// appPrograms gives the program for a word in a task's "related_apps". Editors and
// mail are left out: tasks list them where any other tool would do.
var appPrograms = map[string]string{
	"calc": "libreoffice", "impress": "libreoffice", "writer": "libreoffice",
	"chrome": "google-chrome", "browser": "google-chrome", "gimp": "gimp", "vlc": "vlc",
}

// solutionNeeds returns what the agent needs for one of OSWorld's tasks, beyond what
// its steps and getters show.
func solutionNeeds(t *tasks.Task) machine.Needs {
	needs := machine.Needs{Web: slices.Contains(solvedOnWeb, shortID(t))}
	var file struct {
		Apps []string `json:"related_apps"`
	}
	switch {
	case t.Source == tasks.OSWorldWindows:
		needs.Programs = []string{"explorer.exe"}
	case t.Source == tasks.OSWorld && !t.Evaluator.Infeasible && json.Unmarshal(t.Raw, &file) == nil:
		for word, program := range appPrograms {
			if strings.Contains(strings.ToLower(strings.Join(file.Apps, " ")), word) {
				needs.Programs = append(needs.Programs, program)
			}
		}
	}
	return needs
}

const neverReset = "setup does not establish the opposite state, so a machine may pass untouched"

// Faults of Ubuntu tasks that no single getter or metric can see. They are model-labelled.
var (
	// tooLenient says why a score above 0 may be undeserved.
	tooLenient = map[string]string{
		"26660ad1": "any file that holds the words Ping, Download and Upload passes",
		"28cc3b7e": neverReset,
		"337d318b": "nothing checks that the other invoices were left out of the folder",
		"3c8f201a": "only the size of the file is checked, so an empty one passes",
		"4127319a": "the number may be anywhere in the terminal, even inside a longer one",
		"415ef462": "diff prints nothing when the invoice was never saved, which passes too",
		"57242fad": "the pipe to grep is a plain argument of ls, so test.py in the home folder passes too",
		"5e2d93d8": "the pipe to grep is a plain argument of ls, so the file passes in either of two folders",
		"5ea617a3": "any file of that name passes, not only the one from the trash",
		"82e3c869": "only the first of the four photos is compared, and the archive is not read",
		"937087b6": neverReset,
		"b6781586": neverReset,
		"bedcedc4": "setup resets only one of the two settings that pass, so a machine may pass untouched",
		"dd84e895": "two counts are compared, which are equal too when no mail has been indexed",
		"e0df059f": "any folder of the new name passes, even beside the old one",
		"ef9d12bd": "setup hides the pane by blind key presses, so with other menus a machine passes untouched",
	}
	// tooStrict says why a score below 1 may be undeserved.
	tooStrict = map[string]string{
		"13584542": "postconfig types half a second after asking for a terminal, so a slow machine loses the keys",
		"869de13e": "the output of ls is compared exactly, and its order follows the machine's locale",
		"acb0f96b": "the output of ls is compared exactly with an old listing of a live repository",
	}
)

// knownFault returns the warning, if any, that goes with this score of t.
func knownFault(t *tasks.Task, score float64) string {
	id, fault := shortID(t), ""
	switch {
	case id != "" && t.Evaluator.Infeasible && score > 0:
		fault = "giving up passes, for whatever reason"
	case t.Source == tasks.OSWorldWindows:
	case score > 0 && tooLenient[id] != "":
		fault = tooLenient[id]
	case score < 1:
		fault = tooStrict[id]
	}
	if fault == "" {
		return ""
	}
	return "a known fault of this task in OSWorld: " + fault
}
