package setting

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/docker/go-units"

	"bench/harness/provider"
	"bench/harness/provider/egress"
	"bench/tasks/cache"
)

// minMemory is the least in which a desktop starts.
const minMemory = 512 << 20

// MachineConfig returns the providers' part of options, which must be complete.
func MachineConfig(options any) (provider.Config, error) {
	c := Fill[provider.Config](options)
	c.CacheDir = cmp.Or(c.CacheDir, cache.DefaultDir())
	c.Progress = cmp.Or(c.Progress, io.Discard)
	if len(c.AllowNet) > 0 {
		c.AllowNet = strings.Split(strings.Join(c.AllowNet, ","), ",") // each value may be a list
	}
	if c.Memory != "" {
		size, err := units.RAMInBytes(c.Memory)
		if err != nil || size < minMemory {
			return c, fmt.Errorf("--memory %q: want a size of 512M or more, such as 8G", c.Memory)
		}
		c.Limits.Memory = size
	}
	_, err := egress.New(c.AllowNet, c.Proxy)
	return c, err
}

// SpareMemory returns the bytes that a value of --spare-memory stands for.
func SpareMemory(text string) (int64, error) {
	size, err := units.RAMInBytes(cmp.Or(text, "0"))
	if err != nil || size != 0 && size < minMemory {
		return 0, fmt.Errorf("--spare-memory %q: want 0, or a size of 512M or more, such as 2G", text)
	}
	return size, nil
}
