// Package needs works out what a task takes to run, and whether a provider has it.
//
// It is not a public package.
package needs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strings"

	"bench/harness/provider"
	"bench/osworld/evaluate"
	"bench/osworld/machine"
	"bench/osworld/setup"
	"bench/tasks"
	"bench/tasks/solutions"
)

// Needs are what a task takes to run.
type Needs struct {
	machine.Needs
	// System is the one that the task was written for.
	System string
	// Desktop is set if a bare browser will not do.
	Desktop bool
	// AdHoc is set for a goal with no task, which has no setup.
	AdHoc bool
}

// Official reports whether t is one of OSWorld's.
func Official(t *tasks.Task) bool {
	return t.Source == tasks.OSWorld || t.Source == tasks.OSWorldWindows
}

// Published is [Official], less a task that may be a user's own: one that was added to a copy of
// OSWorld, edited there, or sent in its format. Each published task has a verdict.
func Published(t *tasks.Task) bool {
	return Official(t) && solutions.VerdictOf(t.Name, t.Hash).Kind != ""
}

// Of checks a task and works out its needs. What is wrong is an error in our own or a
// user's task, and is Missing in one of OSWorld's.
func Of(t *tasks.Task, metrics evaluate.Custom) (Needs, error) {
	if Official(t) {
		return complete(t, declaredByOSWorld(t, metrics)), nil
	}
	known := tasks.Names{Steps: setup.Names(), Getters: evaluate.GetterNames(), Metrics: metrics.Names()}
	if err := t.Validate(known); err != nil {
		return Needs{}, err
	}
	declared, err := metrics.Needs(t)
	if err != nil {
		return Needs{}, fmt.Errorf("%s: %w", t.Path, err)
	}
	return complete(t, declared), nil
}

// Faulty returns the needs of a task whose file has that fault.
func Faulty(fault string) machine.Needs {
	return machine.Needs{Missing: []string{"its file: " + fault}}
}

func declaredByOSWorld(t *tasks.Task, metrics evaluate.Custom) (n machine.Needs) {
	if t.Fault != "" {
		return Faulty(t.Fault)
	}
	defer func() {
		if cause := recover(); cause != nil {
			n = Faulty(fmt.Sprint("a bug in bench: ", cause))
		}
	}()
	n, err := metrics.Needs(t)
	if err != nil {
		return Faulty(err.Error())
	}
	for _, name := range n.Downloads {
		if IsURL(name) {
			continue
		}
		if _, err := fs.Stat(t.Files, path.Clean(name)); err != nil {
			n.Add(Faulty(fmt.Sprintf("%q is not among OSWorld's examples", name)))
		}
	}
	return n
}

// complete adds what the task's source and its "bench" key ask for.
func complete(t *tasks.Task, declared machine.Needs) Needs {
	n := Needs{Needs: declared, System: machine.SystemLinux, Desktop: Official(t), AdHoc: t.Source == ""}
	if t.Source == tasks.OSWorldWindows {
		n.System = machine.SystemWindows
	}
	if t.Bench.Site != "" || t.Bench.Start != "" {
		n.Add(machine.Needs{Abilities: []machine.Ability{machine.CanSite}})
	}
	for _, need := range t.Bench.Needs {
		switch need {
		case "web":
			n.Web = true
		case "macos":
			n.System = machine.SystemMac
		case "desktop":
			n.Desktop = true
		case "ocr":
			n.Add(machine.Needs{HostPrograms: []string{"tesseract"}})
		default:
			n.Desktop = true
			n.Add(machine.Needs{Programs: []string{need}})
		}
	}
	return n
}

// WantsApplication reports whether t has a site and no folder for it, so that it needs --site.
func WantsApplication(t *tasks.Task) bool {
	adHoc := t.Source == "" // its Start is any address
	return t.Bench.Site == "" && t.Bench.Start != "" && !adHoc
}

// OfAll is [Of] for each task. Its error names every bad one.
func OfAll(list []*tasks.Task, metrics evaluate.Custom) ([]Needs, error) {
	var all []Needs
	var errs []error
	for _, t := range list {
		n, err := Of(t, metrics)
		all, errs = append(all, n), append(errs, err)
	}
	return all, errors.Join(errs...)
}

// unscorable says why no machine could run the task from this host, or "".
func (n Needs) unscorable() string {
	if len(n.Missing) > 0 {
		return "bench cannot run or score " + strings.Join(n.Missing, ", ")
	}
	for _, program := range n.HostPrograms {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Sprintf("needs %s on this host; bench doctor says how to install it", program)
		}
	}
	return ""
}

// unsupported says why a provider's kind of machine cannot run the task, or "".
func (n Needs) unsupported(name string, offer provider.Offer) string {
	switch {
	case n.System == machine.SystemMac && offer.System != machine.SystemMac:
		return "written for macOS: use --provider macos on a Mac"
	case offer.Own && !n.AdHoc && (offer.System != machine.SystemMac || !offer.Desktop):
		return "no task is set up on your own computer: use another --provider, or give the goal to bench do"
	case offer.Own && !n.AdHoc && n.System != machine.SystemMac:
		return "not written for macOS, so it may not run on your own computer: use another --provider"
	case n.System == machine.SystemWindows && offer.System != "" && offer.System != n.System:
		return "written for Windows: use --provider attach with a Windows guest server"
	case n.Desktop && !offer.Desktop:
		return "needs a whole desktop: use --provider sandbox or container"
	}
	for _, ability := range n.Abilities {
		if !slices.Contains(offer.Abilities, ability) {
			return fmt.Sprintf("needs %s, which %s does not offer: use --provider sandbox or container", ability, name)
		}
	}
	return ""
}

// Unmet says why the provider of that name cannot run the task from this host, and
// what would let it; or "". The error is a failure to find out.
func (n Needs) Unmet(name string, offer provider.Offer) (string, error) {
	if why := cmp.Or(n.unscorable(), n.unsupported(name, offer)); why != "" || offer.Lacks == nil {
		return why, nil
	}
	for _, program := range slices.Concat(n.Programs, n.Packages) {
		if why, err := offer.Lacks(program); why != "" || err != nil {
			return why, err
		}
	}
	return "", nil
}

// Online reports whether a machine of that offer must reach the web. One whose programs are
// known has the task's packages already, or cannot run it.
func (n Needs) Online(offer provider.Offer) bool {
	return n.Web || len(n.Packages) > 0 && offer.Lacks == nil
}

// URLs returns the files that the host downloads for the task.
func (n Needs) URLs() []string {
	return slices.DeleteFunc(slices.Clone(n.Downloads), func(name string) bool { return !IsURL(name) })
}

// IsURL tells a download from a file beside the task.
func IsURL(name string) bool {
	return strings.HasPrefix(name, "https://") || strings.HasPrefix(name, "http://")
}
