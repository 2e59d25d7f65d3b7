package episode

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"bench/agent"
	"bench/agent/safety"
	"bench/harness/internal/redact"
	"bench/osworld/machine"
	"bench/tasks"
	"bench/tasks/textfile"
)

// auditFile is the safety policy's log, in an episode's folder.
const auditFile = "audit.jsonl"

// A Policy is a safety policy, with the name that rows give it.
type Policy struct {
	rules safety.Policy
	name  string
}

var defaultPolicy = &Policy{name: "default"}

func parsePolicy(origin string, data []byte) (*Policy, error) {
	p, err := safety.ParsePolicy(data)
	if err != nil {
		return nil, err
	}
	plain, err := json.Marshal(p)
	if string(plain) == "{}" {
		return defaultPolicy, nil
	}
	return &Policy{p, fmt.Sprintf("%s:%.6x", origin, sha256.Sum256(plain))}, err
}

// PolicyOfFlag returns the policy that --policy names, or nil if it is not given.
func PolicyOfFlag(flag string) (*Policy, error) {
	switch flag {
	case "":
		return nil, nil
	case defaultPolicy.name:
		return defaultPolicy, nil
	}
	data, err := textfile.Read(flag)
	if err != nil {
		return nil, fmt.Errorf("--policy: %w; give a JSON file, or default", err)
	}
	p, err := parsePolicy("file", data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return p, nil
}

// PolicyFor returns a task's policy: that of the flag, else the task's own, else the
// default on the user's own computer, and nil on any other.
func PolicyFor(t *tasks.Task, ofFlag *Policy, ownComputer bool) (*Policy, error) {
	var ofTask, fallback *Policy
	if raw := t.Bench.Policy; len(raw) > 0 && string(raw) != "null" {
		var err error
		if ofTask, err = parsePolicy("task", raw); err != nil {
			return nil, fmt.Errorf("%s: bench.policy: %w", t.Path, err)
		}
	}
	if ownComputer {
		fallback = defaultPolicy
	}
	return cmp.Or(ofFlag, ofTask, fallback), nil
}

// String returns the name that rows give the policy.
func (p *Policy) String() string {
	if p == nil {
		return "off"
	}
	return p.name
}

// guard returns the machine's Desktop as an agent may have it.
func (e *Episode) guard() (agent.Desktop, error) {
	e.masked = safety.WithSecrets(e.machine.Desktop(), e.Task.Bench.Secrets)
	if e.Policy == nil {
		return e.masked, nil
	}
	var err error
	if e.audit, err = redact.CreateLog(e.path(auditFile), e.Secrets); err != nil {
		return nil, err
	}
	return safety.Guard(e.masked, safety.Config{
		Policy: e.Policy.rules, Secrets: slices.Collect(maps.Keys(e.Task.Bench.Secrets)),
		Approve: e.Approve, Audit: e.audit, Mac: e.rig.System == machine.SystemMac,
	}), nil
}
