// Package foreign runs other people's agents: a Python class written for OSWorld,
// any program that speaks a small protocol, the vendors' computer-use models, and
// open vision models.
//
// It is not a public package.
package foreign

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/shlex"

	"bench/agent"
	"bench/agent/backends"
	"bench/agent/foreign/internal/computer"
	"bench/agent/foreign/internal/geminitool"
	"bench/agent/foreign/internal/stdio"
	"bench/agent/internal/service"
	"bench/agent/internal/table"
	"bench/agent/probe"
	"bench/agent/safety"
)

// Options are an agent's settings. Each has the meaning of the flag of that name.
type Options struct {
	// AgentArgs are of the form name=value.
	AgentArgs                    []string
	Python                       string
	ActionSpace, ObservationType string
	// Approve, if set, asks a person about a vendor's safety checks.
	Approve func(context.Context, safety.Request) (bool, error)
}

// An Agent can run any number of episodes, also at the same time.
type Agent struct {
	agent.Agent
	// Name is the spec without its folders, addresses and options, for a row.
	Name string
	// Flags are the settings that affect a result. They hold no key and no local folder.
	Flags map[string]string
	// Keys are those that the agent was given, by name, to be kept out of every record.
	Keys map[string]string
	// Model is the one that bench calls for it. It is nil for a program, which calls its own.
	Model *probe.Model
}

// A request is what the flags ask for.
type request struct {
	Options
	// spec is the value of --agent, and target the part after the agent's name.
	spec, target string
	args         map[string]string
}

// A builder returns the agent for a request, and adds to a's name and flags.
type builder func(a *Agent, r request) (agent.Agent, error)

// agents lists the values of --agent. The harness builds the rows that have no Build.
var agents = table.Table[builder]{
	{Usage: "loop"},
	{Usage: "noop"},
	{Usage: "python:MODULE_OR_FILE:CLASS", Build: program((*Agent).python)},
	{Usage: "exec:COMMAND", Build: program((*Agent).command)},
	{Usage: "anthropic:MODEL[@URL]", Build: anthropicAgent},
	{Usage: "openai:MODEL[@URL]", Build: openAIAgent},
	{Usage: "gemini:MODEL[@URL]", Build: vendorModel(backends.Gemini, geminitool.New)},
	{Usage: "chat:MODEL@URL", Build: openModel},
}

// Usage returns the form of each value of --agent, such as "exec:COMMAND". It includes
// "loop" and "noop", which [Open] leaves to its caller.
func Usage() []string { return agents.Usage() }

// Open returns the agent that the value of --agent names. It checks the spec, and
// that files, programs and keys are there; it starts nothing and sends nothing.
func Open(spec string, o Options) (*Agent, error) {
	kind, target, _ := strings.Cut(spec, ":")
	a := &Agent{Name: kind, Flags: map[string]string{}, Keys: map[string]string{}}
	args, err := a.readArgs(o.AgentArgs)
	if err != nil {
		return nil, err
	}
	row, found := agents.Find(spec)
	switch {
	case !found:
		err = fmt.Errorf("there is no such agent: use %s", agents)
	case row.Build == nil:
		err = errors.New("this agent is built in, and only the harness can start it")
	default:
		a.Agent, err = row.Build(a, request{o, spec, target, args})
	}
	if err == nil && o.Python != "" && kind != "python" {
		err = errors.New("--python is only for python:MODULE_OR_FILE:CLASS; leave it out")
	}
	if err != nil {
		return nil, fmt.Errorf("--agent %s: %w", a.Name, err)
	}
	a.Flags["agent"], a.Flags["action-space"], a.Flags["observation-type"] = a.Name, o.ActionSpace, o.ObservationType
	return a, nil
}

// Probe finds what only starting the agent's program can: a failed import, a
// missing class, a bad argument. It takes about limit at most.
func (a *Agent) Probe(ctx context.Context, maxSteps int, limit time.Duration) error {
	if p, ok := a.Agent.(*stdio.Agent); ok {
		if err := p.Probe(ctx, maxSteps, limit); err != nil {
			return fmt.Errorf("--agent %s does not start: %w", a.Name, err)
		}
	}
	return nil
}

// program is the builder of an agent that runs as the command that argv returns.
func program(argv func(*Agent, request) ([]string, error)) builder {
	return func(a *Agent, r request) (agent.Agent, error) {
		command, err := argv(a, r)
		if err != nil {
			return nil, err
		}
		limits, err := service.ReadLimits(os.Getenv, service.ChatTimeout)
		if err != nil {
			return nil, err
		}
		return &stdio.Agent{Argv: command, Args: r.args, ActionSpace: r.ActionSpace, ObservationType: r.ObservationType, Limits: limits}, nil
	}
}

func (a *Agent) python(r request) ([]string, error) {
	spec, interpreter := r.target, r.Python
	at := strings.LastIndexByte(spec, ':')
	if at <= 0 || at == len(spec)-1 {
		return nil, errors.New("want python:MODULE_OR_FILE:CLASS, such as python:my_agent.py:MyAgent")
	}
	source, class := spec[:at], spec[at+1:]
	a.Name = "python:" + filepath.Base(source) + ":" + class
	if strings.HasSuffix(source, ".py") || strings.ContainsRune(source, filepath.Separator) {
		text, err := os.ReadFile(source)
		if err != nil {
			return nil, fmt.Errorf("%w; give the agent's file, or its module", err)
		}
		a.Flags["agent-source"] = fmt.Sprintf("%.6x", sha256.Sum256(text))
	}
	if interpreter != "" {
		path, err := exec.LookPath(interpreter)
		if err != nil {
			return nil, fmt.Errorf("--python: %w; give an interpreter, such as .venv/bin/python", err)
		}
		return stdio.Python(path, source, class), nil
	}
	for _, name := range []string{"python3", "python"} {
		if path, err := exec.LookPath(name); err == nil {
			return stdio.Python(path, source, class), nil
		}
	}
	return nil, errors.New("there is no python3 on the PATH; install it, or give --python")
}

func (a *Agent) command(r request) ([]string, error) {
	argv, err := shlex.Split(r.target)
	if err != nil || len(argv) == 0 {
		return nil, errors.New(`want exec:COMMAND with its quotes closed, such as "exec:node agent.js"`)
	}
	a.Name = "exec:" + filepath.Base(argv[0])
	if len(argv) > 1 && isFile(argv[1]) { // an interpreter's script
		a.Name += " " + filepath.Base(argv[1])
	}
	a.Flags["agent-command"] = a.showCommand(argv)
	if _, err := exec.LookPath(argv[0]); err != nil {
		return nil, fmt.Errorf("%w; give a program on the PATH, or a path such as ./agent", err)
	}
	return argv, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// vendorModel is the builder of a vendor's computer-use model.
func vendorModel(v backends.Vendor, open func(*service.Endpoint, map[string]string) (*computer.Agent, error)) builder {
	return func(a *Agent, r request) (agent.Agent, error) {
		if r.ActionSpace != "" || r.ObservationType != "" {
			return nil, errors.New("this model has its own actions and sees screenshots; leave out --action-space and --observation-type")
		}
		e, err := v.Endpoint(r.spec, backends.Options{})
		if err != nil {
			return nil, err
		}
		a.Name += ":" + e.Model
		model, err := open(e, r.args)
		if err != nil {
			return nil, err
		}
		model.Approve = r.Approve
		_, a.Flags["agent-url"], _ = strings.Cut(r.spec, e.Model+"@")
		for name, value := range model.Recorded {
			a.Flags["agent-arg."+name] = value
		}
		a.Model = probe.Agent(e, func(e *service.Endpoint) (agent.Agent, error) { return open(e, r.args) })
		return model, nil
	}
}

// openModel is the builder of a vision model behind a chat server.
func openModel(a *Agent, r request) (agent.Agent, error) {
	if !strings.Contains(r.target, "@") {
		return nil, errors.New("name the model and its server, as in chat:qwen3-vl@http://127.0.0.1:8080/v1")
	}
	return chatAgent(a, r)
}
