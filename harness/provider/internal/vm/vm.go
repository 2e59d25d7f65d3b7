// Package vm holds the code that the qemu and docker providers share.
package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"bench/harness/provider"
	"bench/harness/provider/booted"
	"bench/harness/provider/desktop"
	"bench/harness/provider/internal/host"
	"bench/osworld/machine"
)

// DefaultCores is how many a VM has, as in OSWorld.
const DefaultCores = 4

// Memory returns the size of the VM's memory as QEMU spells it.
func Memory(c provider.Config) string {
	size := c.Limits.OrDefault().Memory
	if size%(1<<30) == 0 {
		return fmt.Sprint(size>>30, "G")
	}
	return fmt.Sprint(size>>20, "M")
}

// Ports are those of the VM that the host may need.
var Ports = []int{machine.ServerPort, machine.DevToolsPort, machine.VLCPort, desktop.ServePort}

// An Accel is a way to run the VM's processor.
type Accel string

// The values of --accel.
const (
	KVM Accel = "kvm"
	TCG Accel = "tcg" // emulation
)

// KVMDevice is the path of the KVM device.
const KVMDevice = "/dev/kvm"

// ChooseAccel returns what --accel or BENCH_ACCEL asks for, if this host has it.
// Emulation is too slow to be a silent fallback.
func ChooseAccel(c provider.Config) (Accel, error) {
	accel := Accel(cmp.Or(c.Accel, os.Getenv("BENCH_ACCEL"), string(KVM)))
	if accel == TCG {
		return TCG, nil
	} else if accel != KVM {
		return "", fmt.Errorf("--accel (or BENCH_ACCEL) is %q, and may be kvm or tcg", accel)
	}
	const others = "run OSWorld's VM on a Linux machine with --host ssh://user@host, or emulate it, slowly, with --accel tcg"
	switch system, arch := host.Platform(); {
	case system == "darwin":
		return "", errors.New("a Mac has no KVM: use --provider container, browser or macos here; or " + others)
	case arch != "amd64":
		return "", fmt.Errorf("KVM on %s cannot run an x86 disk: use --provider sandbox, container or browser here; or %s", arch, others)
	case syscall.Access(KVMDevice, 0) != nil:
		return "", fmt.Errorf("this host has no %s: use --provider sandbox, container or browser here; or %s", KVMDevice, others)
	}
	return KVM, nil
}

// Offer is the offer of a back end that can boot the disk.
func Offer(c provider.Config) (provider.Offer, error) {
	offer := provider.Offer{Abilities: booted.Abilities(), Desktop: true, Download: toDownload(c)}
	// A VM fills its memory, and seldom keeps more than half of its default cores busy.
	offer.Capacity = host.Capacity(provider.Config{Cores: cmp.Or(c.Cores, DefaultCores/2), Limits: c.Limits.OrDefault()})
	if c.Disk == "" {
		offer.System = machine.SystemLinux
	}
	return offer, checkSource(c)
}

// Finding turns the outcome of one check into a line of bench doctor.
func Finding(name, detail string, err error) provider.Finding {
	if err != nil {
		return provider.Finding{Name: name, Detail: err.Error()}
	}
	return provider.Finding{Name: name, OK: true, Detail: detail}
}

// scale lengthens, for emulation, a timeout that is enough under KVM.
func (a Accel) scale(d time.Duration) time.Duration {
	if a == TCG {
		return 10 * d
	}
	return d
}

// Limit returns a context for the whole of a boot, or of a restore.
func (a Accel) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := a.scale(6*time.Minute + sessionLimit)
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("not ready within %s", limit))
}

// Failure explains a VM that did not come up.
func (a Accel) Failure(err error, console fmt.Stringer) error {
	hint := "KVM can exist and still not work, as inside another VM: try --accel tcg"
	if a == TCG {
		hint = "emulation may be too slow for this disk: try --accel kvm"
	}
	return fmt.Errorf("the VM did not come up: %w; its console ends:\n%s\n%s", err, console, hint)
}
