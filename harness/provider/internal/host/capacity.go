package host

import (
	"cmp"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"

	"bench/harness/provider"
)

// desktopMemory is what a sandbox, a container or a browser is counted as, unless --memory is given.
const desktopMemory = 1 << 30

// Capacity returns what this computer has for desktops or browsers. It heeds the limits of
// a container that bench runs in.
func Capacity(c provider.Config) provider.Capacity {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return provider.Capacity{}
	}
	available := memory.Available
	if limit, err := memlimit.FromCgroup(); err == nil {
		available = min(available, limit)
	}
	return provider.Capacity{
		Cores: runtime.GOMAXPROCS(0), Memory: int64(available),
		MachineCores: cmp.Or(c.Cores, 1), MachineMemory: cmp.Or(c.Limits.Memory, desktopMemory),
	}
}
