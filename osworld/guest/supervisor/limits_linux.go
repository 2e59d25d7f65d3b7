package supervisor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/docker/go-units"
	"golang.org/x/sys/unix"

	"bench/osworld/guest/internal/procs"
	"bench/osworld/machine"
)

const (
	pollInterval = 250 * time.Millisecond
	// fullMargin is the free space below which a file system counts as full.
	fullMargin = 1 << 20
)

// usage is what the machine's processes had used at the last poll.
type usage struct {
	agentMemory int64
	kernelKills int
	// agentRan is set if a process of the agent's has run since that poll.
	agentRan bool
	// disks are by device.
	disks map[uint64]*disk
}

// A disk is the file system of a folder.
type disk struct {
	// used is in bytes, and agentUsed is how much it grew while the agent's processes ran.
	used, agentUsed int64
	full            bool
}

func (s *supervisor) poll() {
	for range time.Tick(pollInterval) {
		s.check()
		s.endFreezes()
	}
}

// check measures the use of memory and disk, and enforces the limit on memory.
func (s *supervisor) check() {
	kills, all := procs.OutOfMemoryKills(), procs.All()
	consumers := make([]procs.Status, len(all))
	for i, p := range all {
		consumers[i], _ = procs.ReadStatus(p.PID)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if kills > s.usage.kernelKills { // the victim may not have been seen yet
		time.AfterFunc(causeWindow, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.usage.kernelKills = max(s.usage.kernelKills, kills)
		})
	}
	for _, now := range all {
		p := s.threads[now.PID]
		if p == nil {
			continue
		}
		p.agent = p.agent || now.InTerminal && s.acted
		s.usage.agentRan = s.usage.agentRan || p.agent && p.cpu != now.CPU
		p.cpu = now.CPU
	}
	s.limitMemory(consumers)
	for _, folder := range s.Folders {
		s.checkDisk(folder)
	}
	s.usage.agentRan = false
}

// memoryCause blames the agent for a lack of memory if its own processes held more than
// half of the limit. Otherwise the cause is the fallback.
func (s *supervisor) memoryCause(fallback machine.Cause) machine.Cause {
	switch {
	case s.usage.agentMemory > s.Memory/2:
		return machine.ByAgent
	case s.acted && !s.tracing:
		return machine.Ambiguous
	}
	return fallback
}

// limitMemory kills the largest processes until the rest are within the limit. It needs
// no cgroup, which an ordinary user may not be able to make.
func (s *supervisor) limitMemory(consumers []procs.Status) {
	consumers = slices.DeleteFunc(consumers, func(c procs.Status) bool { return c.PID <= 1 || c.Dying() })
	excess := -s.Memory
	s.usage.agentMemory = 0
	for _, c := range consumers {
		excess += c.Memory
		if p := s.threads[c.PID]; p != nil && p.agent {
			s.usage.agentMemory += c.Memory
		}
	}
	if excess <= 0 {
		return
	}
	cause := s.memoryCause(machine.ByRig)
	what := fmt.Sprintf("was killed by SIGKILL because the machine ran out of memory (the limit is %s)", units.BytesSize(float64(s.Memory)))
	slices.SortFunc(consumers, func(a, b procs.Status) int { return cmp.Compare(b.Memory, a.Memory) })
	for _, c := range consumers {
		p := s.threads[c.PID]
		if p == nil {
			p = &process{pid: c.PID, name: c.Name}
		}
		if excess > 0 && (p.agent || cause != machine.ByAgent) {
			s.kill(p)
			s.record(p.incident(what, cause))
			excess -= c.Memory
		}
	}
}

// checkDisk records the moment at which a folder's file system becomes full.
func (s *supervisor) checkDisk(folder string) {
	var fs unix.Statfs_t
	var stat unix.Stat_t
	if unix.Statfs(folder, &fs) != nil || unix.Stat(folder, &stat) != nil {
		return
	}
	used := int64(fs.Blocks-fs.Bfree) * fs.Bsize
	d := s.usage.disks[stat.Dev]
	if d == nil {
		d = &disk{}
		s.usage.disks[stat.Dev] = d
	}
	if s.usage.agentRan {
		d.agentUsed += max(used-d.used, 0)
	}
	d.used, d.agentUsed = used, min(d.agentUsed, used)
	wasFull := d.full
	d.full = int64(fs.Bavail)*fs.Bsize < fullMargin
	if d.full && !wasFull {
		cause := s.diskCause(d)
		s.record(machine.Incident{
			Program: "the file system of " + folder,
			What:    fmt.Sprintf("became full (the limit is %s)", units.BytesSize(float64(int64(fs.Blocks)*fs.Bsize))),
			Cause:   cause, Fatal: cause == machine.ByAgent, // scoring may need to write a file
		})
	}
}

// diskCause decides who filled a disk.
func (s *supervisor) diskCause(d *disk) machine.Cause {
	if d.agentUsed > d.used/2 {
		return machine.ByAgent
	}
	var written int64
	for p := range s.processes() {
		if !p.session {
			written += procs.Written(p.pid)
		}
	}
	if s.acted && (written > d.used/2 || !s.tracing) { // an application may have been told to
		return machine.Ambiguous
	}
	return machine.ByRig
}
