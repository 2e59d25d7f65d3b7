package setting

import (
	"cmp"
	"io"
	"strings"

	"bench/harness/provider"
	"bench/harness/provider/egress"
	"bench/tasks/cache"
)

// MachineConfig returns the providers' part of options, which must be complete.
func MachineConfig(options any) (provider.Config, error) {
	c := Fill[provider.Config](options)
	c.CacheDir = cmp.Or(c.CacheDir, cache.DefaultDir())
	c.Progress = cmp.Or(c.Progress, io.Discard)
	if len(c.AllowNet) > 0 {
		c.AllowNet = strings.Split(strings.Join(c.AllowNet, ","), ",") // each value may be a list
	}
	_, err := egress.New(c.AllowNet, c.Proxy)
	return c, err
}
