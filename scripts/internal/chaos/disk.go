//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	diskSize = 256 << 20
	// largestDisk is the size of a guest's home folder.
	largestDisk = 2 << 30
	fillerName  = "filler"
)

// mountDisk makes dir a small file system of its own.
func mountDisk(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if err := unix.Mount("chaos", dir, "tmpfs", 0, fmt.Sprint("size=", diskSize)); err != nil {
		return fmt.Errorf("mounting a tmpfs on %s: %w", dir, err)
	}
	return nil
}

// fillDisk takes all the free space of dir's file system. It refuses any but a small tmpfs,
// so that it cannot exhaust the host's disk or memory.
func fillDisk(dir string) error {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return err
	}
	size := disk.Blocks * uint64(disk.Bsize)
	if disk.Type != unix.TMPFS_MAGIC || size == 0 || size > largestDisk {
		return fmt.Errorf("%s is not on a tmpfs of at most %d MiB", dir, largestDisk>>20)
	}
	file, err := os.Create(filepath.Join(dir, fillerName))
	if err != nil {
		return err
	}
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	if errors.Is(err, unix.ENOSPC) {
		return nil
	}
	return err
}

func emptyDisk(dir string) error { return os.RemoveAll(filepath.Join(dir, fillerName)) }
