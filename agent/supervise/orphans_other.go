//go:build !linux

package supervise

import "os"

func executable() (string, error) { return os.Executable() }

// Only Linux lets a process adopt orphans. Elsewhere the command's process group
// is all that can be ended.

func adoptOrphans() {}

func killOrphans() {}
