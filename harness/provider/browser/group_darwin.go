package browser

import "golang.org/x/sys/unix"

// The states of a process, from sys/proc.h.
const (
	stateStopped = 4
	stateZombie  = 5
)

// listGroup returns the live processes of a process group.
func listGroup(pgid int) ([]member, error) {
	procs, err := unix.SysctlKinfoProcSlice("kern.proc.pgrp", pgid)
	var members []member
	for _, p := range procs {
		if p.Proc.P_stat == stateZombie {
			continue
		}
		pid := int(p.Proc.P_pid)
		args, _ := unix.SysctlRaw("kern.procargs2", pid) // empty for a process that has just exited
		members = append(members, member{
			pid: pid, parent: int(p.Eproc.Ppid), stopped: p.Proc.P_stat == stateStopped, handlers: uint64(p.Proc.P_sigcatch), args: string(args),
		})
	}
	return members, err
}

// oomKills returns 0: macOS has no such counter.
func oomKills() int { return 0 }
