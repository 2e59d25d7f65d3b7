package setting

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"bench/agent/loop"
	"bench/harness/internal/variant"
	"bench/harness/provider/catalog"
)

// All returns the settings, in the order of the help.
var All = sync.OnceValue(func() []Setting {
	return []Setting{
		{Flag: "agent", Field: "Agent", Group: Agent, Default: "loop", Once: true, Store: ByAgent,
			Help: list(variant.AgentUsage())},
		{Flag: "agent-arg", Field: "AgentArgs", Group: Agent, Store: ByAgent,
			Help: "a setting of the --agent, as `name=value`: for a Python class, an argument of its constructor"},
		{Flag: "python", Field: "Python", Group: Agent, Local: true,
			Help: "the `interpreter` of a Python agent (default python3)"},
		{Flag: "action-space", Field: "ActionSpace", Group: Agent, Store: ByAgent,
			Choices: []string{"pyautogui", "computer_13", "claude_computer_use"},
			Help:    "what a Python or exec agent is asked to write: pyautogui (default), computer_13 or claude_computer_use"},
		{Flag: "observation-type", Field: "ObservationType", Group: Agent, Store: ByAgent,
			Choices: []string{"screenshot", "a11y_tree", "screenshot_a11y_tree", "som"},
			Help:    "screenshot, a11y_tree, screenshot_a11y_tree or som, for a Python or exec agent (default: the agent's own)"},
		{Flag: "classifier", Field: "Classifiers", Group: Agent, Store: ByAgent,
			Help: "what picks the loop's actions (default solution): " + list(variant.ClassifierUsage()) + "; several, each with an optional NAME=, are compared"},
		{Flag: "writer", Field: "Writer", Group: Agent, Store: ByAgent,
			Help: "the model that writes the loop's text and reviews its work: " + list(variant.WriterUsage())},
		{Flag: "min-confidence", Field: "MinConfidence", Group: Agent, Store: ByAgent,
			Help: fmt.Sprintf("the `confidence`, from 0 to 1, under which the loop stops instead of making a move (default %v)", loop.DefaultGate)},

		{Flag: "seed", Field: "Seed", Group: Spending, Store: InFlags,
			Help: "the seed of anything random"},
		{Flag: "max-cost", Field: "MaxCost", Group: Spending, Local: true,
			Help: "stop once the run has cost this many `dollars`"},
		{Flag: "price", Field: "Prices", Group: Spending, Store: OwnKey,
			Help: "a model's dollars for a million tokens: `MODEL=INPUT,OUTPUT`[,CACHE_READ[,CACHE_WRITE]]"},

		{Flag: "repeat", Field: "Repeat", Group: Schedule, Default: 1, Local: true, Store: OwnKey,
			Help: "attempts at each task, each on a fresh machine"},
		{Flag: "jobs", Shorthand: "j", Field: "Jobs", Group: Schedule, Default: 1, Auto: true, Local: true,
			Help: "the `number` of episodes at one time, or auto"},
		{Flag: "spare-memory", Field: "SpareMemory", Group: Schedule, Env: "BENCH_SPARE_MEMORY", Local: true,
			Help: "the `size` of memory for machines that start before their episodes; 0 for none (or BENCH_SPARE_MEMORY; default: a quarter of what is free)"},
		{Flag: "shard", Field: "Shard", Group: Schedule, Local: true, Store: OwnKey,
			Help: "run only part `I/N` of the tasks"},

		{Flag: "ocr", Field: "OCR", Group: Screen, Default: "auto", Choices: []string{"auto", "always", "off"}, Store: ByAgent,
			Help: "auto reads what the accessibility tree leaves out; always; off"},
		{Flag: "policy", Field: "Policy", Group: Screen, Store: InFlags,
			Help: "a safety policy's `file`, or default"},

		{Flag: "max-steps", Field: "MaxSteps", Group: Episode, Default: 50, Store: InFlags,
			Help: "the agent's steps in an episode"},
		{Flag: "timeout", Field: "Timeout", Group: Episode, Default: 30 * time.Minute, Store: InFlags,
			Help: "the agent's time in an episode, as 90s"},
		{Flag: "label", Field: "Label", Group: Episode, Local: true, Store: OwnKey,
			Help: "a name for the run"},
		{Flag: "out", Field: "Out", Group: Episode, Local: true,
			Help: "the run `folder`; the same command resumes it (default runs/<time>-<label>)"},

		{Flag: "site", Field: "Site", Group: Site, Once: true, Local: true, Store: InFlags,
			Help: "the `URL` of your running web application, which the machine gets as the task's site"},

		{Flag: "metric", Field: "Metrics", Group: Metric, Local: true, Store: InFlags,
			Help: "a metric of your own, as `NAME=COMMAND`: it reads {\"result\", \"expected\", \"options\"} and prints {\"score\", \"reason\"}"},
		{Flag: "metric-timeout", Field: "MetricTimeout", Group: Metric, Default: time.Minute, Local: true,
			Help: "the time that a --metric gets for one check"},

		{Flag: "provider", Field: "Provider", Group: Machine, Default: "auto", Store: InFlags,
			Help: "where the machines come from: auto, " + strings.Join(catalog.Names(), ", ")},
		{Flag: "tier", Field: "Tier", Group: Machine, Choices: []string{"local", "model", "live"}, Store: InFlags,
			Help: "local, model or live (default: from the agent, and what the tasks need)"},
		{Flag: "pace", Field: "Pace", Group: Machine, Default: "fast", Choices: []string{"fast", "official"}, Store: InFlags,
			Help: "fast waits for events; official uses OSWorld's routes and sleeps"},
		{Flag: "url", Field: "URL", Group: Machine, Once: true, Local: true,
			Help: "what to attach to: a guest server; vnc://[:PASSWORD@]HOST:PORT; for the browser provider, a running Chrome's DevTools address or DevToolsActivePort file"},
		{Flag: "profile", Field: "Profile", Group: Machine, Once: true, Local: true,
			Help: "a `folder` in which the browser provider keeps its sign-ins; it is made if need be"},
		{Flag: "image", Field: "Image", Group: Machine, Store: InFlags,
			Help: "the Docker image of the container or docker provider"},
		{Flag: "disk", Field: "Disk", Group: Machine, Local: true, Store: InFlags,
			Help: "a qcow2 `file` for the docker or qemu provider, instead of OSWorld's download"},
		{Flag: "accel", Field: "Accel", Group: Machine, Env: "BENCH_ACCEL", Choices: []string{"kvm", "tcg"}, Local: true,
			Help: "kvm or tcg, for a virtual machine (or BENCH_ACCEL)"},
		{Flag: "memory", Field: "Memory", Group: Machine,
			Help: "the `size` of each machine's memory, as 8G (default 4G)"},
		{Flag: "cores", Field: "Cores", Group: Machine,
			Help: "processor cores for each machine (default: 4 for a virtual machine, else all)"},
		{Flag: "guest-binary", Field: "GuestBinary", Group: Machine, Local: true,
			Help: "the `file` of bench built for the guest's system and processor"},
		{Flag: "headed", Field: "Headed", Group: Machine, Local: true,
			Help: "show the browser provider's window"},
		{Flag: "act", Field: "Act", Group: Machine, Local: true,
			Help: "allow input: on your own computer, for bench do on any, and for bench doctor's self-test"},
		{Flag: "proxy", Field: "Proxy", Group: Machine, Local: true, Store: InFlags,
			Help: "the `URL` of an outbound proxy, for the tasks that ask for one"},
		{Flag: "allow-net", Field: "AllowNet", Group: Machine, Store: InFlags,
			Help: "private hosts or `ranges` that a machine may reach in the live tier"},

		{Flag: "host", Field: "Host", Group: Host, Once: true, Local: true,
			Help: "run the provider on another Linux machine: ssh://user@host"},
		{Flag: "ssh-key", Field: "SSHKey", Group: Host, Local: true,
			Help: "the private key `file` for --host"},
		{Flag: "known-hosts", Field: "KnownHosts", Group: Host, Local: true,
			Help: "the known_hosts `file` for --host"},
	}
})

// list joins alternatives: "a, b or c".
func list(items []string) string {
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " or " + items[last]
}
