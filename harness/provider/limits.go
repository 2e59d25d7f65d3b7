package provider

import "cmp"

// Limits bound what a sandbox or a container may use, in bytes. A zero field takes its
// default.
type Limits struct {
	// Memory is for all its processes together. The default is 4 GiB, as in OSWorld's VM.
	Memory int64
	// Storage is for each of its writable file systems, which are held in the host's
	// memory. The default is 2 GiB.
	Storage int64
}

// OrDefault returns the limits with each zero field set to its default.
func (l Limits) OrDefault() Limits {
	return Limits{Memory: cmp.Or(l.Memory, 4<<30), Storage: cmp.Or(l.Storage, 2<<30)}
}

// SharedMemory is the size of /dev/shm.
func (l Limits) SharedMemory() int64 { return l.Memory / 4 }
