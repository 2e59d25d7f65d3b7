// Package vm holds the code that the qemu and docker providers share.
package vm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"bench/agent/clock"
	"bench/harness/provider"
	"bench/harness/provider/booted"
	"bench/harness/provider/desktop"
	"bench/harness/provider/internal/boot"
	"bench/harness/provider/internal/host"
	"bench/osworld/machine"
)

// The size of the VM, as OSWorld has it.
const (
	Memory = "4G"
	Cores  = 4
)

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
	limit := a.scale(6 * time.Minute)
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

// Await returns once the server gives screenshots, as OSWorld's test of a ready
// machine is, and they have stopped changing: the server starts before the desktop
// is drawn, and the fast pace has no minute's sleep to cover that.
func (a Accel) Await(ctx context.Context, ports machine.Ports) error {
	const stillFor = 3 * time.Second
	var (
		last              []byte
		answered, changed time.Time
	)
	for {
		// A port that is forwarded to a booting machine accepts a connection, and sends nothing.
		try, cancel := context.WithTimeout(ctx, max(a.scale(2*time.Second), 10*time.Second))
		shot, err := boot.Get(try, ports, "/screenshot")
		cancel()
		if err == nil {
			answered = cmp.Or(answered, time.Now())
			if changed.IsZero() || !bytes.Equal(shot, last) {
				last, changed = shot, time.Now()
			}
			if time.Since(changed) >= stillFor || time.Since(answered) >= time.Minute {
				return nil
			}
		}
		if err := clock.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}
