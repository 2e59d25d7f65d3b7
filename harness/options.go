package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"bench/agent"
	"bench/agent/classify"
	"bench/agent/safety"
	"bench/harness/internal/variant"
	"bench/harness/setting"
	"bench/tasks"
)

// Options are the settings of a run or an [Env]. A field that is named for a flag
// of bench run has that flag's meaning, and its zero value is the flag's default.
type Options struct {
	// Tasks come from [tasks.Library.Select] or [tasks.Load].
	Tasks []*tasks.Task

	// NewAgent returns your own agent, and NewClassifier your own classifier for
	// the loop. Set at most one. It is called once an episode, and Agent or
	// Classifier is then only the name on the rows.
	NewAgent      func() agent.Agent
	NewClassifier func() classify.Classifier

	Agent, Classifier, Writer string
	// Classifiers are several to compare, instead of Classifier.
	Classifiers []string
	OCR, Policy string
	Seed        int64
	// MinConfidence is nil for the default, since 0 lets every move through.
	MinConfidence *float64

	// AgentArgs are the values of --agent-arg.
	AgentArgs                            []string
	Python, ActionSpace, ObservationType string

	Provider, URL, Profile          string
	Tier, Pace                      string
	Image, Disk, Accel, GuestBinary string
	Memory                          string
	Cores                           int
	Headed, Act                     bool
	Proxy                           string
	AllowNet                        []string
	Host, SSHKey, KnownHosts        string

	Site string
	// Metrics are the values of --metric.
	Metrics       []string
	MetricTimeout time.Duration

	Repeat, Jobs, MaxSteps int
	SpareMemory            string
	Timeout                time.Duration
	MaxCost                float64
	// Prices are the values of --price.
	Prices []string

	Label, Shard, Out string

	// CacheDir is where downloads go, instead of BENCH_CACHE or the user's cache.
	CacheDir string
	// Watch asks for machines that a person drives, as bench up does: each is a
	// whole desktop with its screen on [Env.ScreenPort], and no pace sleeps.
	Watch bool

	// Progress, if set, is told of downloads and of images being built.
	Progress io.Writer
	// OnEvent, if set, follows the run. It is called from several goroutines, and
	// must return quickly.
	OnEvent func(Event)
	// Approve, if set, asks a person about an action that needs approval.
	Approve func(context.Context, ApprovalRequest) (bool, error)
	// AskUser, if set, puts the loop's questions to a person.
	AskUser func(ctx context.Context, question string) (string, error)
}

// AutoJobs, as [Options.Jobs], asks for as many as the host's cores and memory allow.
const AutoJobs = setting.Auto

// An ApprovalRequest describes an action that the safety policy holds back: the
// Action and its Target, the App and URL in front, and the Reason.
type ApprovalRequest = safety.Request

// complete fills in the defaults and checks the values.
func (o *Options) complete() error {
	switch {
	case o.NewAgent != nil && o.NewClassifier != nil:
		return errors.New("set NewAgent or NewClassifier, not both")
	case o.Classifier != "" && len(o.Classifiers) > 0:
		return errors.New("set Classifier or Classifiers, not both")
	case o.NewAgent != nil:
		o.Agent = cmp.Or(o.Agent, "custom")
	case o.NewClassifier != nil && len(o.Classifiers) == 0:
		o.Classifier = cmp.Or(o.Classifier, "custom")
	}
	if o.Classifier != "" {
		o.Classifier, o.Classifiers = "", []string{o.Classifier}
	}
	// An empty --allow-net, as an unset shell variable gives, allows nothing.
	o.AllowNet = slices.DeleteFunc(slices.Clone(o.AllowNet), func(value string) bool { return value == "" })
	if o.OnEvent == nil {
		o.OnEvent = func(Event) {}
	}
	_, _, shardErr := o.shard()
	errs := []error{setting.Complete(o), shardErr}
	if o.Label != "" && !variant.ValidName(o.Label) {
		errs = append(errs, fmt.Errorf(`--label %q names files: use letters, digits, ".", "_" and "-"`, o.Label))
	}
	return errors.Join(errs...)
}

// shard returns which of how many parts of the run is to be played, from 1.
func (o *Options) shard() (part, of int, err error) {
	first, second, _ := strings.Cut(cmp.Or(o.Shard, "1/1"), "/")
	part, partErr := strconv.Atoi(first)
	of, ofErr := strconv.Atoi(second)
	if partErr != nil || ofErr != nil || part < 1 || part > of {
		return 0, 0, fmt.Errorf("--shard %q: want I/N with I from 1 to N, such as 2/4", o.Shard)
	}
	return part, of, nil
}
