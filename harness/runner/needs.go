package runner

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"bench/harness/provider"
	"bench/osworld/evaluate"
	"bench/osworld/machine"
	"bench/osworld/setup"
	"bench/tasks"
)

// Needs are what a task takes to run.
type Needs struct {
	machine.Needs
	// System is the one that the task was written for.
	System string
	// Desktop is set if a bare browser will not do.
	Desktop bool
}

// NeedsOf checks a task and works out its needs. A name that does not exist is an
// error in our own or a user's task, and is Missing in one of OSWorld's.
func NeedsOf(t *tasks.Task) (Needs, error) {
	official := t.Source == tasks.OSWorld || t.Source == tasks.OSWorldWindows
	if !official {
		known := tasks.Names{Steps: setup.Names(), Getters: evaluate.GetterNames(), Metrics: evaluate.MetricNames()}
		if err := t.Validate(known); err != nil {
			return Needs{}, err
		}
	}
	declared, err := evaluate.Needs(t)
	if err != nil {
		return Needs{}, fmt.Errorf("%s: %w", t.Path, err)
	}
	n := Needs{Needs: declared, System: machine.SystemLinux, Desktop: official}
	if t.Source == tasks.OSWorldWindows {
		n.System = machine.SystemWindows
	}
	if t.Bench.Site != "" {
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
	return n, nil
}

func needsOfAll(list []*tasks.Task) (map[*tasks.Task]Needs, error) {
	all := map[*tasks.Task]Needs{}
	var errs []error
	for _, t := range list {
		n, err := NeedsOf(t)
		all[t], errs = n, append(errs, err)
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

// unmet says why a provider's machines cannot run the task, or "".
func (n Needs) unmet(name string, offer provider.Offer) string {
	switch {
	case n.System == machine.SystemMac && offer.System != machine.SystemMac:
		return "written for macOS: use --provider macos on a Mac"
	case offer.Own && n.System != machine.SystemMac:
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
	for _, program := range n.Programs {
		if offer.Lacks != nil {
			// A failed check is no reason to skip: the episode meets the same fault, as an error.
			if why, err := offer.Lacks(program); err == nil && why != "" {
				return why
			}
		}
	}
	return ""
}
