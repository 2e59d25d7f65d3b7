package browser

import (
	"regexp"
	"syscall"
)

// The names of Chrome's processes in an incident.
const (
	chromeName     = "Chrome"
	rendererName   = "Chrome's renderer"
	zygoteName     = "Chrome's zygote"
	gpuName        = "Chrome's GPU process"
	networkName    = "Chrome's network service"
	storageName    = "Chrome's storage service"
	otherChildName = "a helper process of Chrome's"
)

// A member is a live process in the browser's process group.
type member struct {
	pid, parent int
	stopped     bool
	handlers    uint64 // a bit for each signal that it handles, from signal 1
	args        string // the command line, with any separators
}

var (
	processType  = regexp.MustCompile(`--(?:type|utility-sub-type)=([\w.-]+)`)
	processNames = map[string]string{
		"renderer": rendererName, "zygote": zygoteName, "gpu-process": gpuName,
		"network.mojom.NetworkService": networkName, "storage.mojom.StorageService": storageName,
	}
)

// name tells the process's job from its command line.
func (m member) name(browserPID int) string {
	if m.pid == browserPID {
		return chromeName
	}
	for _, match := range processType.FindAllStringSubmatch(m.args, -1) {
		if name, ok := processNames[match[1]]; ok {
			return name
		}
	}
	return otherChildName
}

// quitSignal returns the signal that has told the browser to quit between two scans,
// or 0. Chrome removes that signal's handler as it runs it. A process that is
// exiting loses all its handlers at once.
func quitSignal(before, after member) syscall.Signal {
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
		if before.handlers&^after.handlers == 1<<(signal-1) {
			return signal
		}
	}
	return 0
}

// services returns the names, by PID, of the members that last as long as the
// browser. Chrome restarts some of them in silence, and loses their work.
func services(members []member, browserPID int) map[int]string {
	names := map[int]string{}
	for _, m := range members {
		switch name := m.name(browserPID); name {
		case gpuName, networkName, storageName:
			names[m.pid] = name
		case zygoteName:
			if m.parent == browserPID { // a new renderer has its zygote's command line for a moment
				names[m.pid] = name
			}
		}
	}
	return names
}
