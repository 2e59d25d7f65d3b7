package evaluate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"bench/osworld/machine"
)

// evidenceVersion is the version of [Evidence] that this package writes and reads.
const evidenceVersion = 1

// Evidence is what [Collect] took from a machine. With the episode's files, it is all
// that [Judge] needs. Encoding it as JSON and decoding it changes nothing.
type Evidence struct {
	Version int  `json:"version"`
	GaveUp  bool `json:"gave_up"`
	// Clock and Requests are as they were after postconfig. Requests is nil without a site.
	Clock    Clock             `json:"clock"`
	Requests []machine.Request `json:"requests"`
	// Warnings are those of postconfig.
	Warnings []string `json:"warnings,omitempty"`
	// Zero is set if the agent left the machine unable to run postconfig, and says how.
	Zero string `json:"zero,omitempty"`
	// Readings are in the order in which they were taken.
	Readings []Reading `json:"readings,omitempty"`
	// Gold holds the task's own files that the checks used, by the task's names for them.
	Gold map[string]GoldFile `json:"gold,omitempty"`
}

// A Clock holds the times that checks depend on.
type Clock struct {
	// Started and Now are the episode's start and end, by the host's clock and zone.
	Started time.Time `json:"started,omitzero"`
	Now     time.Time `json:"now"`
	// Machine is the machine's local time, written as if it were UTC. It is read
	// only if a getter asks for it.
	Machine time.Time `json:"machine,omitzero"`
}

// A Reading is the outcome of one call of a getter, or of a metric that runs in the machine.
type Reading struct {
	// Spec identifies the call: it is the getter's object in the task, with sorted keys.
	Spec  string `json:"spec"`
	Value value  `json:"value"`
	// Zero says why there is no value, if the agent is the cause. Error does if the rig is.
	Zero  string `json:"zero,omitempty"`
	Error string `json:"error,omitempty"`
	// Files maps the name that the task gave each fetched file to its path among the
	// episode's files. The two differ if the name was taken.
	Files    map[string]string `json:"files,omitempty"`
	Notes    []string          `json:"notes,omitempty"`
	Doubts   []string          `json:"doubts,omitempty"`
	Warnings []string          `json:"warnings,omitempty"`
}

// A GoldFile says where one of the task's own files was.
type GoldFile struct {
	// Path is in the download cache or, if it is relative, among the episode's files.
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// A NotCollectedError is the error of [Judge] for a task that needs something
// which the evidence lacks.
type NotCollectedError struct {
	// What names a getter's value, a file or the machine's clock.
	What string
}

func (e *NotCollectedError) Error() string {
	return fmt.Sprintf("the episode's evidence lacks %s; run the task again to collect it", e.What)
}

// specOf returns a getter's object without white space and with its keys sorted.
// Nested objects keep their order, on which some getters depend.
func specOf(config json.RawMessage) (string, error) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(config, &object); err != nil {
		return "", err
	}
	var spec bytes.Buffer
	encoder := json.NewEncoder(&spec)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(object)
	return strings.TrimSpace(spec.String()), err
}

// validText returns a message as JSON will store it.
func validText(text string) string { return string([]rune(text)) }

func validTexts(texts []string) (valid []string) {
	for _, text := range texts {
		valid = append(valid, validText(text))
	}
	return valid
}
