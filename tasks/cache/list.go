package cache

import (
	"context"
	"errors"
	"fmt"
	"net/url"
)

// maxOutages is how many downloads in a row may find a server down before the rest of
// its files are not tried. Each could take minutes to fail.
const maxOutages = 3

// FetchAll fetches each address, and goes on past failures. It returns an error for each
// file that is still missing, which names its address and the reason.
func (c *Cache) FetchAll(ctx context.Context, addresses []string) (missing []error) {
	outages := map[string]int{} // by host
	for _, address := range addresses {
		if c.Has(address) {
			continue
		}
		var host string
		if u, err := url.Parse(source(address)); err == nil {
			host = u.Host
		}
		var err error
		switch {
		case ctx.Err() != nil:
			err = downloadError(address, context.Cause(ctx))
		case outages[host] == maxOutages:
			err = downloadError(address, fmt.Errorf("not tried, because %s was unavailable for %d files in a row", host, maxOutages))
		default:
			_, err = c.Fetch(ctx, address)
			outages[host]++
			if !errors.As(err, new(*busyError)) && !errors.As(err, new(noReplyError)) {
				outages[host] = 0
			}
		}
		if err != nil {
			missing = append(missing, err)
		}
	}
	return missing
}
