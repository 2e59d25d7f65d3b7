// Package qemu runs OSWorld's disk on bare QEMU. A run boots it once, and takes a
// snapshot of the ready guest; each episode is a copy of that snapshot.
//
// The snapshot is three files: the guest's memory, its devices' state, and what it
// wrote to the disk while booting. A copy maps the memory privately and writes to an
// overlay of its own, so it starts without reading either, and changes neither.
//
// It is not a public package.
package qemu

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"bench/harness/provider"
	"bench/harness/provider/booted"
	"bench/harness/provider/internal/host"
	"bench/harness/provider/internal/vm"
)

// Kind is --provider qemu.
var Kind = provider.Kind{Offer: offer, Open: booted.Opener(Open), Doctor: doctor, Clean: clean}

const (
	emulator = "qemu-system-x86_64"
	install  = "run scripts/setup vm, or install QEMU and OVMF"
)

// A hostSupport is the accelerator and firmware that the VM runs with.
type hostSupport struct {
	accel    vm.Accel
	firmware string
}

func findHostSupport(c provider.Config) (k hostSupport, err error) {
	if k.accel, err = chooseAccel(c); err != nil {
		return k, err
	}
	k.firmware, err = findFirmware()
	return k, err
}

func chooseAccel(c provider.Config) (vm.Accel, error) {
	const readWrite = 6
	accel, err := vm.ChooseAccel(c)
	if accel == vm.KVM && syscall.Access(vm.KVMDevice, readWrite) != nil {
		return "", fmt.Errorf("you may not use %s: run sudo usermod -aG kvm $USER and log in again, or use --accel tcg", vm.KVMDevice)
	}
	return accel, err
}

// findFirmware returns the UEFI firmware, if QEMU is there too. OSWorld's disk has
// no loader for a BIOS.
func findFirmware() (string, error) {
	_, errImg := exec.LookPath("qemu-img")
	program, err := exec.LookPath(emulator)
	if err != nil || errImg != nil {
		return "", fmt.Errorf("%s or qemu-img is not installed; %s", emulator, install)
	}
	for _, path := range []string{
		"/usr/share/OVMF/OVMF_CODE_4M.fd", "/usr/share/OVMF/OVMF_CODE.fd", // Debian, Ubuntu
		"/usr/share/edk2/ovmf/OVMF_CODE.fd", "/usr/share/edk2/x64/OVMF_CODE.4m.fd", // Fedora, Arch
		filepath.Join(filepath.Dir(program), "../share/qemu/edk2-x86_64-code.fd"), // QEMU's own
	} {
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", errors.New("the UEFI firmware is not installed; " + install)
}

func offer(_ context.Context, c provider.Config) (provider.Offer, error) {
	if _, err := findHostSupport(c); err != nil {
		return provider.Offer{}, err
	}
	return vm.Offer(c)
}

func doctor(_ context.Context, c provider.Config) []provider.Finding {
	accel, errAccel := chooseAccel(c)
	firmware, errFirmware := findFirmware()
	return []provider.Finding{vm.Finding("accelerator", string(accel), errAccel), vm.Finding("QEMU", firmware, errFirmware), vm.DiskFinding(c)}
}

// newFolder makes the folder of this run's snapshot, named after its owner process.
func newFolder(c provider.Config) (string, error) {
	parent := host.CacheDir(c, "snapshots")
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, host.Owner()+".")
}

// clean removes the snapshots of dead runs. Their VMs ended with them.
func clean(_ context.Context, c provider.Config) (removed []string, err error) {
	parent := host.CacheDir(c, "snapshots")
	entries, err := os.ReadDir(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if owner, _, _ := strings.Cut(entry.Name(), "."); host.Dead(owner) {
			path := filepath.Join(parent, entry.Name())
			if failed := os.RemoveAll(path); failed != nil {
				err = errors.Join(err, failed)
			} else {
				removed = append(removed, path)
			}
		}
	}
	return removed, err
}
