// Package tasks loads, validates and selects tasks in OSWorld's format.
package tasks

import (
	"encoding/json"
	"io/fs"
)

// SiteOrigin is where every machine finds a task's site. A task writes {SITE}.
const SiteOrigin = "http://site.localhost:8400"

// A Source is where a task comes from.
type Source string

// The sources.
const (
	Builtin        Source = "builtin"
	OSWorld        Source = "osworld"
	OSWorldWindows Source = "osworld-windows"
	File           Source = "file"
)

// A Task is one job for an agent, with its setup and its evaluator.
type Task struct {
	// Name identifies the task in rows: "chrome/do-not-track", "<domain>/<id>",
	// or "windows/<domain>/<id>".
	Name   string
	ID     string
	Domain string
	Source Source
	// Path is the task's file, for messages.
	Path string
	// Hash covers everything that affects the score: the file, without its solutions and
	// gap, and its site.
	Hash string
	// OSWorldCommit is the version of OSWorld that a [Library] took the task from,
	// where that is known.
	OSWorldCommit string

	Instruction string
	Config      []Step
	Evaluator   Evaluator
	// Proxy asks for an outbound proxy.
	Proxy bool
	Bench Bench

	// Files is the folder beside the task's file.
	Files fs.FS
	// Raw is the file's JSON.
	Raw json.RawMessage
}

// A Step is a setup step.
type Step struct {
	Type       string          `json:"type"`
	Parameters json.RawMessage `json:"parameters"`
}

// An Evaluator says how a task is scored.
type Evaluator struct {
	// Infeasible tasks have no checks: giving up is the right answer.
	Infeasible bool
	Postconfig []Step
	Checks     []Check
	// List is set when the task gives its checks as a list, even of one.
	List bool
	// Any is OSWorld's "or": the best check counts, not all of them.
	Any bool
}

// A Check applies the metric Func to what its getters fetch.
type Check struct {
	Func     string
	Result   Getter
	Expected *Getter // nil for a metric of one argument
	Options  json.RawMessage
}

// A Getter fetches a value. Config is its whole JSON object.
type Getter struct {
	Type   string
	Config json.RawMessage
}

// Bench is the task's optional "bench" key.
type Bench struct {
	// Site is a folder of Files, served at [SiteOrigin] and opened at Start. A task
	// with a Start and no Site is for a running application, which --site names.
	Site  string `json:"site,omitempty"`
	Start string `json:"start,omitempty"`
	// Reset is a path of that application, to POST before each episode.
	Reset string `json:"reset,omitempty"`
	// Solution must score 1, and NearMiss less.
	Solution []Move `json:"solution,omitempty"`
	NearMiss []Move `json:"near_miss,omitempty"`
	Gap      *Gap   `json:"gap,omitempty"`
	// Facts and Secrets are values that the agent may type.
	Facts   map[string]string `json:"facts,omitempty"`
	Secrets map[string]string `json:"secrets,omitempty"`
	// Needs holds "web", "macos", "desktop" (more than a bare browser), "ocr", or
	// the name of a program.
	Needs []string `json:"needs,omitempty"`
	// Policy is a safety policy, as in a policy file.
	Policy json.RawMessage `json:"policy,omitempty"`
}

// A Gap declares a known failure.
type Gap struct {
	// For names the classifier or agent that fails. Empty means any.
	For string `json:"for,omitempty"`
	Why string `json:"why"`
}

// A Move is a step of a reference solution. It has exactly one verb; Into goes
// with Type and Select, and Submit with Type.
type Move struct {
	Click       *Target `json:"click,omitempty"`
	DoubleClick *Target `json:"double_click,omitempty"`
	RightClick  *Target `json:"right_click,omitempty"`
	Type        *string `json:"type,omitempty"`
	Select      *string `json:"select,omitempty"`
	Key         string  `json:"key,omitempty"`
	Open        string  `json:"open,omitempty"`
	Scroll      string  `json:"scroll,omitempty"` // "up" or "down"
	Switch      string  `json:"switch,omitempty"` // part of the name of an application or tab
	Fail        bool    `json:"fail,omitempty"`

	Into   *Target `json:"into,omitempty"`
	Submit bool    `json:"submit,omitempty"`
}

// A Target describes one item on the screen.
type Target struct {
	// Name is the item's text: exact, else a unique part; case-insensitive.
	Name string `json:"name"`
	Role string `json:"role,omitempty"`
	// Near is text in the item's row.
	Near string `json:"near,omitempty"`
}
